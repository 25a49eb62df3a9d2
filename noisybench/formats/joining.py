"""Bringing several sets to one vocabulary of classes and features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from noisybench.core.errors import unknown
from noisybench.core.inputs import Sentences, Vocabulary
from noisybench.core.samples import IGNORE, Samples, label_dtype
from noisybench.formats.images.classes import in_natural_order
from noisybench.formats.images.pixels import harmonised
from noisybench.formats.source import ReadOptions, Source
from noisybench.tasks import SEGMENTATION, TAGGING
from noisybench.tasks.tagging.spans import bio_classes, entity_types


def together(sources: Sequence[Source], options: ReadOptions, classes: tuple[str, ...] = ()) -> list[Samples]:
    """The sources' samples with the same classes, by default their own, and only the features that all have."""
    sets = [source.samples for source in sources]
    classes = classes or joint_classes(sources, options)
    join = _one_vocabulary if sets[0].task == TAGGING else harmonised
    inputs = join([samples.inputs for samples in sets])
    return [with_classes(replace(samples, inputs=each), classes) for samples, each in zip(sets, inputs, strict=True)]


def joint_classes(sources: Sequence[Source], options: ReadOptions) -> tuple[str, ...]:
    if sources[0].task == TAGGING:
        names = {name.casefold(): name for source in reversed(sources) for name in entity_types(source.classes)}
        return bio_classes(names[key] for key in sorted(names))
    found = [name for source in sources for name in source.classes]
    # The first of a mask's named classes is its background.
    are_named = sources[0].task == SEGMENTATION and not all(name.lstrip("-").isdecimal() for name in found)
    classes = tuple(dict.fromkeys(found)) if options.colour_map or are_named else in_natural_order(found)
    if options.background is None or sources[0].task != SEGMENTATION:
        return classes
    # In masks of only 0 and 255, the value 255 has become class 1.
    background = "1" if options.background == "255" and set(classes) <= {"0", "1"} else options.background
    if background not in classes:
        raise unknown("background class", background, classes)
    return (background, *(name for name in classes if name != background))


def with_classes(samples: Samples, classes: tuple[str, ...]) -> Samples:
    """The same labels under other classes. Entity types match whatever their letter case."""
    if samples.classes == classes:
        return samples
    key = str.casefold if samples.task == TAGGING else str
    index = {key(name): number for number, name in enumerate(classes)}
    table = np.array([*(index[key(name)] for name in samples.classes), IGNORE], dtype=label_dtype(classes))
    sources = {name: table[labels] for name, labels in samples.sources.items()}
    return replace(samples, labels=table[samples.labels], classes=classes, sources=sources)


def share_pos(sets: Sequence[Sentences]) -> bool:
    """Whether all sets have POS tags, and from the same tag set."""
    tag_sets = [set(each.vocabulary.pos or ()) for each in sets]
    return all(2 * len(tags & tag_sets[0]) > min(len(tags), len(tag_sets[0])) > 1 for tags in tag_sets)


def _one_vocabulary(sets: Sequence[Sentences]) -> list[Sentences]:
    if len(sets) == 1:
        return list(sets)
    if not share_pos(sets):
        sets = [replace(each, vocabulary=Vocabulary(each.vocabulary.words, None)) for each in sets]
    joined, bounds = Sentences.concat(sets), np.cumsum([len(each.tokens) for each in sets])
    parts = np.split(joined.tokens, bounds[:-1])
    pairs = zip(sets, parts, strict=True)
    return [replace(each, vocabulary=joined.vocabulary, tokens=tokens.copy()) for each, tokens in pairs]
