"""Finding the same samples in two sets."""

import logging
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.errors import UsageError
from noisybench.core.samples import IGNORE, Samples
from noisybench.formats.images.classes import ClassFolders
from noisybench.formats.images.masks import Masks, shapes_of
from noisybench.formats.images.pairing import partners_by_name
from noisybench.formats.images.pixels import harmonised, size_of
from noisybench.formats.reading import require_images
from noisybench.formats.source import Source, count, quoted
from noisybench.formats.text.respelling import differences, with_respelt
from noisybench.tasks import SEGMENTATION, TAGGING

Partners = list[int | None]
"""For each sample of one set, the index of the same sample in another, or None. No index occurs twice."""

log = logging.getLogger("noisybench")


def match(ours: Source, theirs: Source) -> Partners:
    """Folders of masks pair by name, and other sets by their inputs. Partners have equally many elements."""
    if isinstance(ours, Masks) and isinstance(theirs, Masks) and ours.has_file_names and theirs.has_file_names:
        partners = partners_by_name(ours.names, theirs.names, ours.name, theirs.name)
    elif ours.task == TAGGING:
        partners = match_inputs(ours.samples, theirs.samples)
    elif ours.has_images and theirs.has_images:
        a, b = harmonised([ours.samples.inputs, theirs.samples.inputs])
        partners = match_inputs(replace(ours.samples, inputs=a), replace(theirs.samples, inputs=b))
    else:
        partners = _by_position(ours, theirs)
    if ours.task == SEGMENTATION:
        _check_sizes(ours, theirs, partners)
    return partners


def match_inputs(ours: Samples, theirs: Samples) -> Partners:
    """For each of our samples, the index of theirs with the same words or pixels, or None.

    Repeated inputs pair in their order, and a few tokens may be spelt differently.
    """
    if ours.task != TAGGING:
        return _by_key(map(digest, ours.inputs.arrays), map(digest, theirs.inputs.arrays))
    a, b = ([tuple(samples.inputs[index]) for index in range(len(samples))] for samples in (ours, theirs))
    return with_respelt(a, b, _by_key(a, b))


def labels_from(theirs: Samples, ours: Samples, partners: Partners) -> np.ndarray:
    """Their labels on our elements, with IGNORE for the samples that they lack. Both must have the same classes."""
    labels = np.full_like(ours.labels, IGNORE)
    given = theirs.per_sample(theirs.labels)
    for own, partner in zip(ours.per_sample(labels), partners, strict=True):
        if partner is not None:
            own[:] = given[partner]
    return labels


def _by_key(ours: Iterable[Hashable], theirs: Iterable[Hashable]) -> Partners:
    waiting = defaultdict[Hashable, deque[int]](deque)
    for index, key in enumerate(theirs):
        waiting[key].append(index)
    return [waiting[key].popleft() if waiting.get(key) else None for key in ours]


def _by_position(ours: Source, theirs: Source) -> Partners:
    """For labels without images. In class folders, an image's position changes with its class."""
    in_class_folders = any(isinstance(source, ClassFolders) for source in (ours, theirs))
    if in_class_folders or len(ours) != len(theirs):
        require_images(ours)
        require_images(theirs)
    return list(range(len(ours)))


def _pairs(partners: Partners) -> list[tuple[int, int]]:
    return [(index, partner) for index, partner in enumerate(partners) if partner is not None]


def _check_sizes(ours: Source, theirs: Source, partners: Partners) -> None:
    our_shapes, their_shapes = shapes_of(ours), shapes_of(theirs)
    for index, partner in _pairs(partners):
        a, b = our_shapes[index], their_shapes[partner]
        if a != b:
            cause = f"the mask is {size_of(b)}, not {size_of(a)}"
            raise UsageError(f"{theirs.name}, {theirs.place(partner)}: {cause} as in {ours.name}, {ours.place(index)}")


def announce_respelt(ours: Source, theirs: Source, partners: Partners) -> None:
    """Say how many tokens of the paired sentences differ, and show the first."""
    if ours.task != TAGGING:
        return
    a, b = ours.samples.inputs, theirs.samples.inputs
    respelt = [(index, partner, at) for index, partner in _pairs(partners) for at in differences(a[index], b[partner])]
    if respelt:
        index, partner, at = respelt[0]
        here = f"{quoted(a[index][at])} in {ours.name}, {ours.place(index, at)}"
        there = f"{quoted(b[partner][at])} in {theirs.name}, {theirs.place(partner, at)}"
        log.info(
            "%s spelt differently in otherwise equal sentences: %s is %s", count(len(respelt), "token"), here, there
        )


def first_mismatch(ours: Source, theirs: Source, partners: Partners) -> str | None:
    """Where the sets first differ in their samples. None if they hold the same."""
    spare = sorted(set(range(len(theirs))) - set(partners))
    if None not in partners:
        return _no_partner(theirs, spare[0], ours) if spare else None
    index = partners.index(None)
    previous = partners[index - 1] if index else -1
    if ours.task == TAGGING and previous is not None and previous + 1 in spare:
        return _other_sentence(ours, index, theirs, previous + 1)
    return _no_partner(theirs, spare[0], ours) if spare else _no_partner(ours, index, theirs)


def _no_partner(source: Source, index: int, other: Source) -> str:
    return f"{source.name}: the sample at {source.place(index)} has no partner in {other.name}"


def _other_sentence(ours: Source, index: int, theirs: Source, in_its_place: int) -> str:
    a, b = ours.samples.inputs[index], theirs.samples.inputs[in_its_place]
    at = next(iter(differences(a, b)), 0)
    cause = f"{len(b)} tokens, not {len(a)}" if len(a) != len(b) else f"{quoted(b[at])}, not {quoted(a[at])}"
    here, there = ours.place(index, at), theirs.place(in_its_place, at)
    return f"{theirs.name}, {there}: sentence {in_its_place + 1} has {cause} as in {ours.name}, {here}"
