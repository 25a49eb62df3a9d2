"""The scores of masks from counts that add up, for sets that are seen part by part.

They are exactly those of `Segmentation.score`, which needs the whole set at once.
"""

from __future__ import annotations

import numpy as np

from noisybench.core.samples import IGNORE, Samples
from noisybench.core.task import Scores, confusion, precision_and_recall
from noisybench.tasks.segmentation.task import BOUNDARY_SHARE, masks_of


class MaskCounts:
    def __init__(self, classes: tuple[str, ...]) -> None:
        self.classes = classes
        self.confusion = np.zeros((len(classes), len(classes) + 1), dtype=np.int64)
        self.in_both_bands = np.zeros(len(classes), dtype=np.int64)
        self.in_each_band = np.zeros(len(classes), dtype=np.int64)
        """By class, the pixels near a true boundary plus those near a predicted one."""

    def add(self, truth: Samples, predicted: np.ndarray) -> None:
        classes = len(self.classes)
        self.confusion += confusion(truth.labels, predicted, classes)
        for true, found in zip(masks_of(truth), masks_of(truth, predicted), strict=True):
            found = np.where(true == IGNORE, true, found)
            true_band, found_band = _band(true), _band(found)
            self.in_both_bands += np.bincount(true[true_band & found_band & (true == found)], minlength=classes)
            self.in_each_band += np.bincount(true[true_band], minlength=classes)
            self.in_each_band += np.bincount(found[found_band], minlength=classes)

    def scores(self) -> Scores:
        hits, true = self.confusion.diagonal(), self.confusion.sum(axis=1)
        union = true + self.confusion.sum(axis=0)[:-1] - hits
        iou = hits / np.maximum(union, 1)
        return {
            "miou": _mean_iou(hits, union),
            "fw-iou": float(iou @ true / max(true.sum(), 1)),
            "boundary-iou": _mean_iou(self.in_both_bands, self.in_each_band - self.in_both_bands),
            **precision_and_recall(self.confusion),
            **{f"iou-{self.classes[index]}": float(iou[index]) for index in np.flatnonzero(union)},
        }


def _mean_iou(shared: np.ndarray, union: np.ndarray) -> float:
    occurs = union > 0
    return float((shared[occurs] / union[occurs]).mean()) if occurs.any() else 0.0


def _band(mask: np.ndarray) -> np.ndarray:
    """The labelled pixels that are near another label or the image's edge."""
    reach = max(1, round(BOUNDARY_SHARE * np.hypot(*mask.shape)))
    side = 2 * reach + 1
    is_near = np.ones(mask.shape, dtype=bool)
    if side <= min(mask.shape):
        highest, lowest = (_over_squares(extreme, mask, side) for extreme in (np.maximum, np.minimum))
        is_near[reach:-reach, reach:-reach] = highest != lowest
    return is_near & (mask != IGNORE)


def _over_squares(extreme: np.ufunc, grid: np.ndarray, side: int) -> np.ndarray:
    """The extreme value of every square that fits in the grid. Each step doubles the squares' side."""
    covered = 1
    while covered < side:
        step = min(covered, side - covered)
        grid = extreme(grid[:-step], grid[step:])
        grid = extreme(grid[:, :-step], grid[:, step:])
        covered += step
    return grid
