"""Samples as a network's inputs: resized once, then cropped, padded and stacked into batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate

import noisybench as nb
from noisybench_plugins.backbones.neural.backbone import Recipe
from noisybench_plugins.backbones.neural.device import device

BRIGHTNESS = 0.3
"""Augmentation scales an image's brightness by up to e to the power of plus or minus this."""


@dataclass(slots=True)
class Example:
    """An (H, W, channels) image, and a corrector's (h, w, classes) context. For a classifier h = w = 1."""

    image: np.ndarray
    context: np.ndarray | None = None


def resize(array: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """An (H, W, channels) array at another size, smoothly."""
    if array.shape[:2] == tuple(size):
        return array
    planes = torch.tensor(array).permute(2, 0, 1)[None]
    return interpolate(planes, tuple(size), mode="bilinear", antialias=True)[0].permute(1, 2, 0).numpy()


def resize_labels(mask: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """Nearest neighbour, so that no new label appears."""
    if mask.shape == tuple(size):
        return mask
    picks = [((np.arange(new) + 0.5) * old / new).astype(int) for old, new in zip(mask.shape, size, strict=True)]
    return mask[np.ix_(*picks)]


def prepare(samples: nb.Samples, longest: int, side: int) -> list[Example]:
    """A classifier's images become squares. Others keep their proportions, and only ever shrink."""

    def working_size(image: np.ndarray) -> Sequence[int]:
        scale = min(1, longest / max(image.shape[:2]))
        return [max(1, round(length * scale)) for length in image.shape[:2]]

    square = samples.task == nb.CLASSIFICATION
    return [Example(resize(each, (side, side) if square else working_size(each))) for each in samples.inputs.arrays]


def grids(samples: nb.Samples, flat: np.ndarray) -> list[np.ndarray]:
    """An array over the elements as one (h, w, ...) array per sample."""
    if samples.task == nb.CLASSIFICATION:
        return list(flat[:, None, None])
    parts = zip(samples.per_sample(flat), samples.inputs.arrays, strict=True)
    return [part.reshape(*image.shape[:2], *flat.shape[1:]) for part, image in parts]


def stack(arrays: Sequence[np.ndarray], **padding: Any) -> torch.Tensor:
    """One tensor on the device. Smaller arrays are padded below and to the right, by `np.pad`."""
    shapes = {array.shape for array in arrays}
    if len(shapes) > 1:
        full = np.max(list(shapes), axis=0)
        arrays = [np.pad(array, [(0, gap) for gap in full - array.shape], **padding) for array in arrays]
    return torch.from_numpy(np.array(arrays)).to(device())


def collate(examples: Sequence[Example]) -> list[torch.Tensor]:
    """A network's arguments, channels last in memory. Blank padding would skew the batch norms, so it mirrors."""
    parts = [[example.image for example in examples], [e.context for e in examples if e.context is not None]]
    return [stack(part, mode="symmetric").permute(0, 3, 1, 2).float() for part in parts if part]


def _draws(weights: np.ndarray, batch: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Endless batches of indices. Each pass shows a sample as often as its relative weight says."""
    bounds = np.cumsum(weights, dtype=np.float64) * len(weights) / weights.sum(dtype=np.float64)
    pending = np.empty(0, dtype=np.intp)
    while True:
        while len(pending) < batch:
            chosen = np.searchsorted(bounds[:-1], np.arange(len(weights)) + rng.random())
            pending = np.concatenate([pending, rng.permutation(chosen)])
        yield pending[:batch]
        pending = pending[batch:]


def _random_view(shape: Sequence[int], recipe: Recipe, rng: np.random.Generator) -> tuple[slice, slice]:
    """A random crop, mirrored half of the time."""
    height, width = (min(length, recipe.crop or length) for length in shape)
    top, left = rng.integers(shape[0] - height + 1), rng.integers(shape[1] - width + 1)
    if recipe.augment and rng.random() < 0.5:
        return slice(top, top + height), slice(left + width - 1, left - 1 if left else None, -1)
    return slice(top, top + height), slice(left, left + width)


def batches(
    samples: nb.Samples, examples: list[Example], targets: np.ndarray, recipe: Recipe, seed: int
) -> Iterator[tuple[list[torch.Tensor], torch.Tensor]]:
    """Endless (network arguments, targets)."""
    rng = np.random.default_rng(seed)
    masks = grids(samples, targets)
    dense = samples.task == nb.SEGMENTATION
    if dense:
        masks = [resize_labels(mask, each.image.shape[:2]) for mask, each in zip(masks, examples, strict=True)]
    for indices in _draws(samples.sample_weights, recipe.batch, rng):
        chosen, wanted = [examples[i] for i in indices], [masks[i] for i in indices]
        if dense:
            views = [_random_view(mask.shape, recipe, rng) for mask in wanted]
            wanted = [mask[view] for mask, view in zip(wanted, views, strict=True)]
            chosen = [
                Example(each.image[view], None if each.context is None else each.context[view])
                for each, view in zip(chosen, views, strict=True)
            ]
        arguments = collate(chosen)
        if recipe.augment:
            gains = np.exp(rng.uniform(-BRIGHTNESS, BRIGHTNESS, (len(indices), 1, 1, 1)))
            arguments[0] *= torch.tensor(gains, dtype=torch.float32, device=device())
        yield arguments, stack(wanted, constant_values=nb.IGNORE).long()
