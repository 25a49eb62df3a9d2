"""Bringing photos of any kind to one kind of array."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noisybench.core.inputs import Images
from noisybench.formats.images.picture import Picture

LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)


def photo(picture: Picture) -> np.ndarray:
    """(height, width, 1 or 3). Images of more than 8 bits keep their range until `harmonised` sees them all."""
    if picture.palette is not None:
        return picture.full_palette().take(picture.values, axis=0)
    values = picture.without_alpha()
    white = 1 if values.dtype == bool else picture.white
    if white and white < 255:
        values = np.linspace(0, 255, white + 1).round().astype(np.uint8).take(values, mode="clip")
    if picture.zero_is_white and values.dtype.kind == "u":
        values = ~values
    if values.dtype != np.uint8:
        # A missing value such as -9999 would take up the whole scale.
        values = np.where(np.isfinite(values) & (values != picture.missing_value()), values, 0)
    return np.ascontiguousarray(values)


def size_of(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}×{shape[0]}"


class Look(NamedTuple):
    """What a `Style` must know of a photo. Only one of more than 8 bits has `extremes`."""

    channels: int
    extremes: tuple[float, float] | None

    @classmethod
    def of(cls, array: np.ndarray) -> Look:
        return cls(array.shape[2], None if array.dtype == np.uint8 else (float(array.min()), float(array.max())))


@dataclass(frozen=True)
class Style:
    """8 bits, with one scale for all deep images. Colour is kept only if every set has it."""

    low: float
    scale: float
    channels: int

    @classmethod
    def of(cls, sets: Sequence[Sequence[Look]]) -> Style:
        extremes = [value for looks in sets for look in looks for value in look.extremes or ()]
        low, high = min([0.0, *extremes]), max(extremes, default=1)
        has_colour = all(any(look.channels == 3 for look in looks) for looks in sets)
        return cls(low, 255 / (high - low or 1), 3 if has_colour else 1)

    def suits(self, look: Look) -> bool:
        """Whether such a photo needs no converting."""
        return look == Look(self.channels, None)

    def convert(self, array: np.ndarray) -> np.ndarray:
        if array.dtype != np.uint8:
            array = ((array.astype(np.float32) - self.low) * self.scale).round().astype(np.uint8)
        if array.shape[2] == self.channels:
            return array
        return np.repeat(array, 3, axis=2) if self.channels == 3 else (array @ LUMA).round().astype(np.uint8)[..., None]


def harmonised(sets: Sequence[Images]) -> list[Images]:
    style = Style.of([list(map(Look.of, images.arrays)) for images in sets])
    return [Images(list(map(style.convert, images.arrays))) for images in sets]
