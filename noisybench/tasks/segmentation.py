"""Segmentation: one class per pixel."""

from dataclasses import dataclass

import numpy as np

from noisybench.inputs import Images
from noisybench.samples import IGNORE, Samples
from noisybench.tasks.base import Scores, Task, confusion

BOUNDARY_SHARE = 0.02
"""The width of a boundary band as a share of the image's diagonal, as in Cheng et al. (2021)."""


def masks_of(samples: Samples, labels: np.ndarray | None = None) -> list[np.ndarray]:
    """The samples' labels, or another flat array over their pixels, as one 2-D view per image."""
    flat = samples.per_sample(samples.labels if labels is None else labels)
    return [mask.reshape(image.shape[:2]) for mask, image in zip(flat, samples.inputs.arrays, strict=True)]


def _near_boundary(mask: np.ndarray) -> np.ndarray:
    """The pixels within one band of another label or of the image's edge."""
    from scipy.ndimage import maximum_filter, minimum_filter

    size = 2 * max(1, round(BOUNDARY_SHARE * np.hypot(*mask.shape))) + 1
    return maximum_filter(mask, size) != minimum_filter(mask, size, mode="constant", cval=IGNORE - 1)


def _boundary_iou(truth: Samples, predicted: np.ndarray) -> float:
    classes = len(truth.classes)
    shared, total = np.zeros(classes), np.zeros(classes)
    for true, found in zip(masks_of(truth), masks_of(truth, predicted), strict=True):
        found = np.where(true == IGNORE, true, found)
        true_band, found_band = (_near_boundary(mask) & (mask != IGNORE) for mask in (true, found))
        shared += np.bincount(true[true_band & found_band & (true == found)], minlength=classes)
        total += np.bincount(np.concatenate([true[true_band], found[found_band]]), minlength=classes)
    return _mean(shared[total > 0] / (total - shared)[total > 0])


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else 0.0


@dataclass(frozen=True)
class Segmentation(Task):
    name = "segmentation"
    metrics = ("miou", "fw-iou", "boundary-iou")

    def sizes(self, inputs: Images) -> np.ndarray:
        return np.array([image.shape[0] * image.shape[1] for image in inputs.arrays], dtype=np.int64)

    def score(self, truth: Samples, predicted: np.ndarray) -> Scores:
        counts = confusion(truth.labels, predicted, len(truth.classes))
        true = counts.sum(axis=1)
        union = true + counts.sum(axis=0)[:-1] - counts.diagonal()
        iou = counts.diagonal() / np.maximum(union, 1)
        return {
            "miou": _mean(iou[union > 0]),
            "fw-iou": float(iou @ true / max(true.sum(), 1)),
            "boundary-iou": _boundary_iou(truth, predicted),
            **{f"iou-{truth.classes[index]}": float(iou[index]) for index in np.flatnonzero(union)},
        }


SEGMENTATION = Segmentation()
