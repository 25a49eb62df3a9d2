"""How changes to masks are found, diagnosed and drawn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from noisybench.core.samples import IGNORE, Samples
from noisybench.tasks.pictures import Album, image_sheet
from noisybench.tasks.review import (
    Change,
    Edit,
    ErrorCounts,
    Review,
    Scene,
    Suspect,
    checksum_of,
    edit_names,
    labels_of,
)
from noisybench.tasks.segmentation.changes import changes_of_mask, in_parts, unpacked_pixels
from noisybench.tasks.segmentation.shrinking import shrunk
from noisybench.tasks.segmentation.task import masks_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FOUND_SHARE = 0.1
"""An object counts as found if this share of it has its class."""
SPECK_SHARE = 0.01
"""Errors in a class count for less if it covers under this share of its mask."""


def _expected_iou_loss(labels: np.ndarray, chances: np.ndarray) -> float:
    """A wrong pixel is taken to belong to any other class in the mask or, if there is none, to a missing one."""
    is_labelled = labels != IGNORE
    sizes, wrong = (np.bincount(labels[is_labelled], weights) for weights in (None, chances[is_labelled]))
    sizes, wrong = sizes[sizes > 0], wrong[sizes > 0]
    if len(sizes) < 2:
        sizes, wrong = np.array([sizes.sum(), 0]), np.array([wrong.sum(), 0])
    missed = (wrong.sum() - wrong) / (len(sizes) - 1)
    return float(np.mean((wrong + missed) / (sizes + missed + SPECK_SHARE * len(labels))))


def _suspicion_by_class(labels: np.ndarray, suspicion: np.ndarray, among: np.ndarray, classes: int) -> np.ndarray:
    sums = np.zeros(classes)
    for part in in_parts(len(labels)):
        sums += np.bincount(labels[part][among[part]], suspicion[part][among[part]], minlength=classes)
    return sums


def _found_objects(mask: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pixels of this mask's objects that the other mask has too."""
    from scipy.ndimage import label

    found = np.zeros(mask.shape, dtype=bool)
    for value in np.unique(mask[mask > 0]):
        objects, count = label(mask == value)
        sizes = np.bincount(objects[objects > 0], minlength=count + 1)
        shared = np.bincount(objects[other == value], minlength=count + 1)
        is_found = shared >= FOUND_SHARE * sizes
        found |= (objects > 0) & is_found[objects]
    return found


def _errors_of_mask(given: np.ndarray, true: np.ndarray) -> ErrorCounts:
    wrong = (given != true) & (given != IGNORE) & (true != IGNORE)
    # Where both masks have an object, only its outline can be wrong.
    in_shared_object = np.where(true > 0, _found_objects(true, given), _found_objects(given, true))
    elsewhere = wrong & ~in_shared_object
    return ErrorCounts(
        boundaries=int((wrong & in_shared_object).sum()),
        missing=int((elsewhere & (given == 0)).sum()),
        wrong_class=int((elsewhere & (given > 0) & (true > 0)).sum()),
        spurious=int((elsewhere & (true == 0)).sum()),
    )


class SegmentationReview(Review):
    trial_amount = 100
    enough_gold = "twenty masks or more"

    def changes(self, before: Samples, after: np.ndarray, confidence: np.ndarray) -> Iterator[Change]:
        masks = zip(*map(before.per_sample, (before.labels, after, confidence)), strict=True)
        for sample, (old, new, own_confidence) in enumerate(masks):
            yield from changes_of_mask(sample, old, new, own_confidence, edit_names(before.classes))

    def covered(self, edit: Edit, size: int) -> np.ndarray:
        return unpacked_pixels(edit.pixels, size)

    def checksum(self, samples: Samples, index: int, place: str) -> int:
        """Of the mask's name, its size and its runs of equal labels. The image need not be there."""
        labels = labels_of(samples, index)
        starts = np.concatenate([[0], np.flatnonzero(labels[1:] != labels[:-1]) + 1])
        names = edit_names(samples.classes)[labels[starts]]
        return checksum_of(place, *names, numbers=np.append(starts, samples.inputs[index].shape[:2]))

    def suspects(self, samples: Samples, suspicion: np.ndarray, among: np.ndarray, count: int) -> list[Suspect]:
        """Whole masks, by the mean over their pixels. The label is the class that has most of that suspicion."""
        found = []
        masks = zip(*map(samples.per_sample, (samples.labels, suspicion, among)), strict=True)
        for sample, (labels, own_suspicion, own_among) in enumerate(masks):
            if pixels := np.count_nonzero(own_among):
                by_class = _suspicion_by_class(labels, own_suspicion, own_among, len(samples.classes))
                found.append(Suspect(float(by_class.sum() / pixels), sample, samples.classes[by_class.argmax()]))
        return sorted(found, key=lambda suspect: -suspect.suspicion)[:count]

    def shrunk(self, sets: Sequence[Samples], side: int) -> list[Samples] | None:
        return shrunk(sets, side)

    def expected_loss(self, samples: Samples, chances: np.ndarray) -> np.ndarray:
        """About 1 minus the mask's mean IoU. A count of pixels would overlook small images and small objects."""
        return np.array(list(map(_expected_iou_loss, *map(samples.per_sample, (samples.labels, chances)))))

    def error_counts(self, given: Samples, truth: Samples) -> ErrorCounts:
        by_mask = map(_errors_of_mask, masks_of(given), masks_of(truth))
        return ErrorCounts(*(sum(of_one_kind) for of_one_kind in zip(*by_mask, strict=True)))

    def scenes(self, before: Samples, after: Samples, chosen: Sequence[int], room: int) -> Iterator[Scene]:
        album = Album(len(chosen), room)
        for index in chosen:
            image = before.inputs[index]
            height, width = image.shape[:2]
            old, new = (labels_of(samples, index).reshape(height, width) for samples in (before, after))
            yield {"type": "mask", "fullSize": [width, height], **album.packed(image, before=old, after=new)}

    def sheet(self, versions: dict[str, Samples]) -> Figure:
        return image_sheet(versions)
