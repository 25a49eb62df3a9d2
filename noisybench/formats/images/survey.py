"""One pass through a set's masks, which notes the values in each."""

from collections.abc import Callable, Sequence

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.formats.images.mask_pixels import MaskPixels, mask_pixels
from noisybench.formats.images.picture import Picture
from noisybench.formats.images.runs import Runs
from noisybench.formats.source import MAX_MASK_CLASSES, check_limit

KEPT_BYTES = 200_000_000
"""The masks' runs are kept up to this size. Further masks are decoded again each time that they are needed."""


class Survey:
    def __init__(self, name: str, names: Sequence[str], read: Callable[[int], Picture], has_colour_map: bool) -> None:
        self._name, self._names, self._read = name, names, read
        self._index_of: dict[MaskPixels, int] = {}
        self._kept: dict[MaskPixels, Runs] = {}
        found, room = set[int](), KEPT_BYTES
        for index in range(len(names)):
            mask, runs = self._decode(index)
            self._check_colours(mask, has_colour_map)
            found.update(mask.values)
            check_limit(name, len(found), "classes or more", MAX_MASK_CLASSES)
            self._index_of[mask] = index
            if runs.nbytes <= room:
                self._kept[mask] = runs
                room -= runs.nbytes
        self.masks = list(self._index_of)

    def _decode(self, index: int) -> tuple[MaskPixels, Runs]:
        return mask_pixels(self._read(index), self._names[index], f"{self._name}: {self._names[index]}")

    def _check_colours(self, mask: MaskPixels, has_colour_map: bool) -> None:
        where = f"{self._name}: {mask.name}"
        if mask.in_colour and len(mask.values) > MAX_MASK_CLASSES:
            raise UsageError(f"{where} has {len(mask.values):,} colours, as a photo or a blurred mask has")
        if mask.in_colour and not has_colour_map:
            raise UsageError(f"{where} is in colour: say which colour is which class with --colour-map")

    def runs(self, mask: MaskPixels) -> Runs:
        """Of each pixel's position among the mask's values."""
        if mask in self._kept:
            return self._kept[mask]
        again, runs = self._decode(self._index_of[mask])
        if (again.shape, again.values, again.counts) != (mask.shape, mask.values, mask.counts):
            raise UsageError(f"{self._name}: {mask.name} changed while the set was in use: run the command again")
        return runs

    def positions(self, mask: MaskPixels) -> np.ndarray:
        return self.runs(mask).pixels().reshape(mask.shape)
