"""One image's instances as a mask of classes, and how they follow when its pixels change class.

A mask here is transposed, (width, height), so that its flat order is COCO's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from noisybench.core.samples import IGNORE
from noisybench.formats.images.coco.shapes import Size

BACKGROUND = 0
NEIGHBOURS = np.ones((3, 3), dtype=bool)


@dataclass(frozen=True, eq=False)
class Instance:
    position: int | None
    """Among the file's annotations. A new instance has none."""
    label: int
    pixels: np.ndarray
    is_box: bool = False
    """It has no segmentation, and the pixels are those of its box."""


def mask_of(instances: Sequence[Instance], size: Size) -> np.ndarray:
    """A smaller instance lies on top of a larger one. Within a bare box, the background is not known."""
    mask = np.full(size[::-1], BACKGROUND, dtype=np.int16)
    for instance in sorted(instances, key=lambda each: (not each.is_box, -len(each.pixels))):
        mask.ravel()[instance.pixels] = IGNORE if instance.is_box else instance.label
    return mask


def fixed_pixels(instances: Sequence[Instance], mask: np.ndarray) -> np.ndarray:
    """Where the file says more than one class for a pixel can: where classes overlap, and within bare boxes."""
    fixed = np.zeros(mask.shape, dtype=bool)
    for instance in instances:
        shown = mask.ravel()[instance.pixels]
        fixed.ravel()[instance.pixels[shown == IGNORE if instance.is_box else shown != instance.label]] = True
    return fixed


def following(instances: Sequence[Instance], old: np.ndarray, new: np.ndarray) -> list[Instance]:
    """The instances that change, with their new pixels, and then the new instances. Fixed pixels do not change."""
    fixed = fixed_pixels(instances, old)
    new = np.where(fixed, old, new)
    changed = old != new
    before = [each for each in instances if not each.is_box]
    after = [_without_lost(each, changed.ravel(), fixed.ravel(), new.ravel()) for each in before]
    # A pixel that stays is loose too if most of its instance went to another class.
    loose = new > BACKGROUND
    for instance in after:
        loose.ravel()[instance.pixels[new.ravel()[instance.pixels] == instance.label]] = False
    fresh = []
    for label in np.unique(new[loose]).tolist():
        own = [index for index, each in enumerate(after) if each.label == label]
        gains, regions = _shared_out(loose & (new == label), [after[index].pixels for index in own], new == label)
        for index, gained in zip(own, gains, strict=True):
            if len(gained):
                after[index] = replace(after[index], pixels=np.sort(np.concatenate([after[index].pixels, gained])))
        fresh += [Instance(None, label, pixels) for pixels in regions]
    return [now for was, now in zip(before, after, strict=True) if now is not was] + fresh


def _without_lost(instance: Instance, changed: np.ndarray, fixed: np.ndarray, new: np.ndarray) -> Instance:
    """If most of its pixels go to one other class, the instance goes with them."""
    lost = changed[instance.pixels]
    if not lost.any():
        return instance
    labels = new[instance.pixels]
    values, counts = np.unique(labels[lost], return_counts=True)
    taker = int(values[counts.argmax()])
    if taker > BACKGROUND and 2 * counts.max() > len(labels) and not fixed[instance.pixels].any():
        return replace(instance, label=taker, pixels=instance.pixels[labels == taker])
    return replace(instance, pixels=instance.pixels[~lost])


def _shared_out(
    loose: np.ndarray, owned: Sequence[np.ndarray], in_class: np.ndarray
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The loose pixels that each instance gains, and the regions of them that touch no instance.

    A region that touches several is split: each pixel goes to the instance that is nearest through the region.
    """
    from scipy import ndimage
    from skimage.segmentation import watershed

    owners = np.zeros(loose.shape, dtype=np.int32)
    for number, pixels in enumerate(owned, start=1):
        owners.ravel()[pixels[in_class.ravel()[pixels]]] = number
    regions, _ = ndimage.label(loose, NEIGHBOURS)
    count = len(owned)
    for number, box in enumerate(ndimage.find_objects(regions), start=1):
        window = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in box)
        region, near = regions[window] == number, owners[window]
        reach = ndimage.binary_dilation(region, NEIGHBOURS)
        touched = np.unique(near[reach & (near > 0)])
        if len(touched) > 1:
            nearest = watershed(np.zeros(region.shape), near * reach, connectivity=2, mask=region | reach & (near > 0))
            near[region] = nearest[region]
        elif len(touched):
            near[region] = touched[0]
        else:
            near[region] = count = count + 1
    pixels = np.flatnonzero(loose).astype(np.int32)
    by_owner = _grouped(pixels, owners.ravel()[pixels], count)
    return by_owner[: len(owned)], by_owner[len(owned) :]


def regions_of(mask: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """The label and the pixels of each connected region but the background's."""
    from skimage.measure import label

    regions, count = label(mask, connectivity=2, return_num=True)
    pixels = np.flatnonzero(regions).astype(np.int32)
    labels = mask.ravel()
    return [(int(labels[each[0]]), each) for each in _grouped(pixels, regions.ravel()[pixels], count)]


def _grouped(pixels: np.ndarray, numbers: np.ndarray, count: int) -> list[np.ndarray]:
    """The pixels that have the number 1, those that have 2, and so on."""
    ends = np.bincount(numbers, minlength=count + 1).cumsum()
    return np.split(pixels[np.argsort(numbers, kind="stable")], ends[:-1])[1:]
