"""Corruptions of segmentation masks. Class 0 is the background, and an object is a connected region."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import noisybench as nb
from noisybench_plugins.corruptions.checks import check_rate, indices


def _objects(region: np.ndarray) -> Iterator[tuple[tuple[slice, ...], np.ndarray]]:
    """Each connected part's bounding box, and its pixels within that."""
    from scipy import ndimage

    numbered, _ = ndimage.label(region, structure=np.ones((3, 3)))
    for number, box in enumerate(ndimage.find_objects(numbered), start=1):
        yield box, numbered[box] == number


def _core(region: np.ndarray, margin: float, min_pixels: float) -> np.ndarray:
    """The pixels more than `margin` from the region's outline. The image's own edge is no outline."""
    from scipy.ndimage import distance_transform_edt

    if region.all():
        return region
    core = np.zeros_like(region)
    # Object by object, since the whole image for each class would take many times as long.
    for box, part in _objects(region):
        if part.sum() >= min_pixels:
            framed = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in box)
            inner = tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(box, framed, strict=True))
            core[box] |= part & (distance_transform_edt(region[framed])[inner] > margin)
    return core


def _polygon(part: np.ndarray, tolerance: float) -> np.ndarray:
    """The pixels inside a polygon with few corners that follows the part's outline."""
    from skimage.measure import approximate_polygon, find_contours, grid_points_in_poly

    outline = max(find_contours(np.pad(part, 1), 0.5, fully_connected="high"), key=lambda c: np.ptp(c, axis=0).sum())
    return grid_points_in_poly(part.shape, approximate_polygon(outline, tolerance) - 1)


@dataclass(frozen=True)
class ImpreciseMasks(nb.Corruption):
    """Draw each region as a coarse polygon inside it. What it leaves out becomes background.

    The polygon keeps about `margin` from the outline and cuts corners by up to `tolerance`, both shares of
    the image's diagonal and at least a pixel. An object that leaves less than `min_area` of the image to
    draw in is lost.
    """

    name = "imprecise"
    tasks = ("segmentation",)
    margin: float = 0.01
    tolerance: float = 0.01
    min_area: float = 0.001

    def apply(self, samples: nb.Samples, rng: np.random.Generator) -> np.ndarray:
        labels = np.minimum(samples.labels, 0)
        for mask, coarse in zip(nb.masks_of(samples), nb.masks_of(samples, labels), strict=True):
            margin, tolerance = (max(1, share * np.hypot(*mask.shape)) for share in (self.margin, self.tolerance))
            for label in np.unique(mask[mask > 0]):
                region, min_pixels = mask == label, self.min_area * mask.size
                for box, part in _objects(_core(region, margin, min_pixels)):
                    if part.sum() >= min_pixels:
                        coarse[box][_polygon(part, tolerance) & region[box]] = label
        return labels


@dataclass(frozen=True)
class MissingMasks(nb.Corruption):
    """Turn each object of the `classes` (default: all) into background, with probability `rate`."""

    name = "missing"
    tasks = ("segmentation",)
    rate: float = 0.5
    classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_rate(self.rate)

    def apply(self, samples: nb.Samples, rng: np.random.Generator) -> np.ndarray:
        labels = samples.labels.copy()
        for mask in nb.masks_of(samples, labels):
            for label in indices(self.classes, samples.classes) or np.unique(mask[mask > 0]):
                for box, part in _objects(mask == label):
                    if rng.random() < self.rate:
                        mask[box][part] = 0
        return labels


@dataclass(frozen=True)
class MisclassifiedMasks(nb.Corruption):
    """In a share `rate` of the images, label all of `source` (default: the last class) as `target`
    (default: the class before it)."""

    name = "misclassified"
    tasks = ("segmentation",)
    rate: float = 0.5
    source: str | None = None
    target: str | None = None

    def __post_init__(self) -> None:
        check_rate(self.rate)

    def apply(self, samples: nb.Samples, rng: np.random.Generator) -> np.ndarray:
        (source,) = indices([self.source or samples.classes[-1]], samples.classes)
        (target,) = indices([self.target or samples.classes[source - 1]], samples.classes)
        labels = samples.labels.copy()
        masks = samples.per_sample(labels)
        for index in rng.permutation(len(masks))[: round(self.rate * len(masks))]:
            masks[index][masks[index] == source] = target
        return labels
