from pathlib import Path
from typing import Any

import numpy as np

from noisybench.digest import digest
from noisybench.errors import UsageError
from noisybench.formats.classes import ClassFolders
from noisybench.formats.masks import MaskFolder, size_of
from noisybench.formats.pairing import pair
from noisybench.formats.reading import announce, read_all, together
from noisybench.formats.source import ReadOptions, Source
from noisybench.samples import IGNORE, Samples
from noisybench.tasks import SEGMENTATION, TAGGING


def score(predicted: str | Path, true: str | Path, **options: Any) -> dict[str, float]:
    """The task's scores of one set's labels against another's, with the numbers of samples and scored elements.

    `options` are those of `ReadOptions`.
    """
    reading = ReadOptions.of(options)
    sources = read_all([predicted, true], reading)
    found, truth = together(sources, reading)
    order = _order(sources, found, truth)
    _check_alike(sources, order, found := found.take(order), truth)
    elements = int(np.count_nonzero(truth.labels != IGNORE))
    if not elements:
        raise UsageError(f"{true} has no labels: every value in it is ignored")
    announce(sources)
    return {"samples": len(truth), "elements": elements, **truth.task.score(truth, found.labels)}


def _order(sources: list[Source], found: Samples, truth: Samples) -> list[int]:
    """For each true sample, the index of its prediction."""
    ours, theirs = sources
    if isinstance(ours, MaskFolder) and isinstance(theirs, MaskFolder):
        pair(ours.names, theirs.names, ours.name, theirs.name)
        return pair(theirs.names, ours.names, theirs.name, ours.name)
    if not any(isinstance(source, ClassFolders) for source in sources) or len(found) != len(truth):
        return list(range(len(found)))
    # An image that changes class changes its place among the files, so images are paired by content.
    first, second = (
        np.argsort([digest(image) for image in each.inputs.arrays], kind="stable") for each in (found, truth)
    )
    return first[np.argsort(second)].tolist()


def _check_alike(sources: list[Source], order: list[int], found: Samples, truth: Samples) -> None:
    ours, theirs = sources
    both_have_inputs = ours.has_images and theirs.has_images
    for index in range(min(len(found), len(truth))):
        a, b, at = found.inputs[index], truth.inputs[index], 0
        if truth.task == TAGGING and a != b:
            at = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), None) or 0
            cause = f"has {len(a)} tokens, not {len(b)}" if len(a) != len(b) else f"has {a[at]!r}, not {b[at]!r}"
            cause = f"sentence {index + 1} {cause}"
        elif truth.task == SEGMENTATION and a.shape[:2] != b.shape[:2]:
            cause = f"the mask is {size_of(a)}, not {size_of(b)}"
        elif truth.task not in (TAGGING, SEGMENTATION) and both_have_inputs and not np.array_equal(a, b):
            cause = "the image is not the same"
        else:
            continue
        raise UsageError(
            f"{ours.name}, {ours.place(order[index], at)}: {cause} as in {theirs.name}, {theirs.place(index, at)}"
        )
    if len(found) != len(truth):
        raise UsageError(f"{ours.name} has {len(found):,} samples, but {theirs.name} has {len(truth):,}")
