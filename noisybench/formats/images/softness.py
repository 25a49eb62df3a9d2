"""Telling class values from the shades of a soft edge or a photo: a class covers areas, and a shade does not."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from noisybench.formats.images.mask_pixels import MaskPixels, is_grey

FEWEST_SHADES = 6
"""Fewer scattered values may well be small objects."""
LOWEST_SHADE = 32
"""If all scattered values are lower, they are class numbers."""
AREA_SHARE = 0.1
"""A value is scattered if less than this share of its pixels starts a 2×2 block of it."""

Positions = Callable[[MaskPixels], np.ndarray]
"""Gives a mask's grid, with each pixel's position among its values."""


def softest(masks: Sequence[MaskPixels], positions: Positions) -> MaskPixels | None:
    """If most of the set's values are shades, the mask that has most of them."""
    greys = [mask for mask in masks if mask.palette is None or all(map(is_grey, mask.colours))]
    values = {value for mask in greys for value in mask.values}
    if len(values) < FEWEST_SHADES or max(values - {255}) < LOWEST_SHADE:
        return None
    shades = _scattered(greys, positions)
    if len(shades) < FEWEST_SHADES or 2 * len(shades) <= len(values) or max(shades) < LOWEST_SHADE:
        return None
    # Class numbers drawn at random are scattered too, but they have no gaps, and stop short of white.
    if shades == values and max(values) <= len(values) and max(values) not in range(250, 256):
        return None
    return max(greys, key=lambda mask: len(shades.intersection(mask.values)))


def _scattered(masks: Sequence[MaskPixels], positions: Positions) -> set[int]:
    pixels, in_blocks = Counter[int](), Counter[int]()
    for mask in masks:
        at = positions(mask)
        corner = at[:-1, :-1]
        starts_block = (corner == at[1:, :-1]) & (corner == at[:-1, 1:]) & (corner == at[1:, 1:])
        pixels.update(dict(zip(mask.values, mask.counts, strict=True)))
        in_blocks.update(dict(zip(mask.values, np.bincount(corner[starts_block]).tolist(), strict=False)))
    return {value for value, count in pixels.items() if in_blocks[value] < AREA_SHARE * count}
