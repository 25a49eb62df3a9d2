"""One mask's pixels as whole numbers, and back."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.formats.images.picture import Picture
from noisybench.formats.images.runs import Runs

MISSING = -(2**31)
"""It stands for NaN, and for numbers too far from zero to be classes."""
SHIFTS = np.array([16, 8, 0], dtype=np.int32)
GREY = 0x010101
NO_COLOUR = -1


@dataclass(frozen=True, eq=False)
class MaskPixels:
    """What is known of a mask without keeping its pixels."""

    name: str
    shape: tuple[int, int]
    values: list[int]
    """Those that occur, in order: grey levels, palette indices, or the packed colours of a mask in colour."""
    counts: list[int]
    """How many pixels have each of the values."""
    colours: list[int]
    """How each of the values looks."""
    palette: tuple[int, ...] | None
    in_colour: bool
    stored_type: np.dtype
    nodata: float | None


def mask_pixels(picture: Picture, name: str, where: str) -> tuple[MaskPixels, Runs]:
    """The runs hold each pixel's position among the mask's values: a byte or two, whatever the file's type."""
    if picture.lossy:
        raise UsageError(
            f"{where} has lossy {picture.lossy} compression, which blurs class values: save the original masks as PNG"
        )
    channels = picture.without_alpha()
    has_alpha = np.atleast_3d(picture.values).shape[2] in (2, 4)
    if has_alpha and _varies(picture.values[..., -1:]) and not _varies(channels):
        raise UsageError(f"{where} is drawn in its transparency alone: save that channel as the mask")
    channels = _whole(channels, picture, where)
    in_colour = bool((channels[..., 1:] != channels[..., :1]).any())
    runs = Runs.of(pack(_in_bytes(channels, where)) if in_colour else channels[..., 0])
    values, positions = _distinct(runs.values)
    runs = replace(runs, values=positions)
    palette = None if picture.palette is None else _shared(tuple(pack(picture.full_palette()).tolist()))
    if in_colour:
        colours = values
    elif palette:
        colours = [palette[value] for value in values]
    else:
        colours = [_grey(value * 255 if picture.values.dtype == bool else value) for value in values]
    shape, stored_type = channels.shape[:2], picture.values.dtype
    return MaskPixels(
        name, shape, values, runs.counts(), colours, palette, in_colour, stored_type, picture.nodata
    ), runs


@lru_cache(maxsize=64)
def _shared(palette: tuple[int, ...]) -> tuple[int, ...]:
    """One object for equal palettes, which thousands of masks may have."""
    return palette


def pack(channels: np.ndarray) -> np.ndarray:
    return (channels.astype(np.int32) << SHIFTS).sum(axis=-1, dtype=np.int32)


def is_grey(colour: int) -> bool:
    return colour % GREY == 0


def _grey(value: int) -> int:
    return value * GREY if 0 <= value <= 255 else NO_COLOUR


def _varies(channels: np.ndarray) -> bool:
    return bool((channels != channels[0, 0]).any())


def _whole(values: np.ndarray, picture: Picture, where: str) -> np.ndarray:
    if values.dtype.kind != "f":
        return values.astype(np.uint8) if values.dtype == bool else values
    values = values.astype(np.promote_types(values.dtype, np.float32), copy=False)
    is_known = np.abs(values) < -MISSING
    if picture.missing_value() % 1:
        is_known &= values != picture.missing_value()
    values = np.where(is_known, values, MISSING)
    if (values != values.round()).any():
        raise UsageError(f"{where} holds fractions, not class values: threshold probabilities and soft edges first")
    return values.astype(np.int32)


def _colour_scale(channels: np.ndarray) -> int:
    """A byte's 255 is 65,535 in 16 bits, unless the colours were only cast to that type."""
    return 257 if channels.dtype == np.uint16 and not 0 < channels.max() <= 255 else 1


def _in_bytes(channels: np.ndarray, where: str) -> np.ndarray:
    if channels.dtype == np.uint8:
        return channels
    scaled, remainder = np.divmod(channels, _colour_scale(channels))
    if remainder.any() or scaled.min() < 0 or scaled.max() > 255:
        raise UsageError(f"{where} has colours of 16 bits or more, which a colour map cannot name: save it with 8")
    return scaled


def _distinct(pixels: np.ndarray) -> tuple[list[int], np.ndarray]:
    if pixels.dtype not in (np.uint8, np.uint16):
        values = np.unique(pixels)
        return values.tolist(), np.searchsorted(values, pixels).astype(np.min_scalar_type(len(values)))
    # Counting is much faster than sorting, but only for small values.
    occurs = np.bincount(pixels.ravel()) > 0
    position_of = (np.cumsum(occurs) - 1).astype(np.min_scalar_type(occurs.sum() - 1))
    return np.flatnonzero(occurs).tolist(), position_of[pixels]


def with_values(mask: Picture, where: np.ndarray, values: np.ndarray) -> Picture:
    """A repainted copy. Its type widens only for a value that it cannot hold."""
    pixels = mask.values
    if pixels.dtype.kind != "f" and values.max() > highest_value(pixels.dtype):
        pixels = pixels.astype(np.promote_types(pixels.dtype, np.min_scalar_type(values.max())))
    result = replace(mask, values=pixels.copy())
    result.without_alpha()[where] = values[:, None]
    return result


def highest_value(stored_type: np.dtype) -> int:
    if stored_type.kind == "f":
        return 2 ** np.finfo(stored_type).nmant
    return 1 if stored_type.kind == "b" else np.iinfo(stored_type).max


def with_colours(mask: Picture, where: np.ndarray, colours: np.ndarray) -> Picture:
    """A repainted copy. A palette gains the colours that it lacks, and a grey mask turns to colour if it must."""
    if mask.palette is not None:
        return _with_palette_colours(mask, where, colours)
    pixels = np.atleast_3d(mask.values * np.uint8(255) if mask.values.dtype == bool else mask.values.copy())
    if pixels.shape[2] < 3 and (colours % GREY).any():
        pixels = np.dstack([pixels[..., 0], pixels[..., 0], pixels])
    result = replace(mask, values=pixels if pixels.shape[2] > 1 else pixels[..., 0])
    channels = result.without_alpha()
    channels[where] = _unpack(colours)[:, : channels.shape[2]] * _colour_scale(channels)
    return result


def _unpack(colours: np.ndarray) -> np.ndarray:
    return (colours[:, None] >> SHIFTS) & 255


def _with_palette_colours(mask: Picture, where: np.ndarray, colours: np.ndarray) -> Picture:
    palette = pack(mask.full_palette()).tolist()
    wanted, positions = np.unique(colours, return_inverse=True)
    needed = {palette[index] for index in np.unique(mask.values[~where]).tolist()} | set(wanted.tolist())
    spare = [index for index, colour in enumerate(palette) if colour not in needed]
    for colour in wanted.tolist():
        if colour in palette:
            continue
        if len(palette) < 256:
            palette.append(colour)
        elif spare:
            palette[spare.pop()] = colour
        else:
            raise UsageError("a mask's palette is too full for its new classes: save the masks as RGB")
    indices = np.array([palette.index(colour) for colour in wanted.tolist()])
    extended = replace(mask, palette=_unpack(np.array(palette)).astype(np.uint8))
    return with_values(extended, where, indices[positions])
