"""Masks at a smaller size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from noisybench.core.inputs import Images
from noisybench.core.samples import Samples
from noisybench.tasks.segmentation.task import masks_of

Size = tuple[int, int]


def shrunk(sets: Sequence[Samples], side: int) -> list[Samples] | None:
    """With the median image's longer side reduced to `side`, or None if it is no longer than that.

    All images shrink by one factor, so that each keeps its weight in a score, but none to less than `side`.
    """
    factor = side / median(max(image.shape[:2]) for samples in sets for image in samples.inputs.arrays)
    if factor >= 1:
        return None

    def new_size(image: np.ndarray) -> Size:
        height, width = image.shape[:2]
        own_factor = min(1, max(factor, side / max(height, width)))
        return max(1, round(height * own_factor)), max(1, round(width * own_factor))

    return [_resized(samples, list(map(new_size, samples.inputs.arrays))) for samples in sets]


def _resized(samples: Samples, sizes: list[Size]) -> Samples:
    def sampled(labels: np.ndarray) -> np.ndarray:
        return np.concatenate(list(map(sampled_mask, masks_of(samples, labels), sizes)))

    return replace(
        samples,
        inputs=Images(list(map(averaged_image, samples.inputs.arrays, sizes))),
        labels=sampled(samples.labels),
        sources={name: sampled(labels) for name, labels in samples.sources.items()},
    )


def sampled_mask(mask: np.ndarray, size: Size) -> np.ndarray:
    """On an even grid. A vote would erase what is thin, and this gives each label and each error its fair share."""
    centres = [(np.arange(new) + 0.5) * old / new for old, new in zip(mask.shape, size, strict=True)]
    return mask[np.ix_(*(each.astype(int) for each in centres))].ravel()


def averaged_image(image: np.ndarray, size: Size) -> np.ndarray:
    from PIL import Image

    height, width = size
    planes = (Image.fromarray(image[..., channel]) for channel in range(image.shape[2]))
    return np.dstack([np.asarray(plane.resize((width, height), Image.Resampling.BOX)) for plane in planes])
