"""NumPy's .npy files, each with one image or mask."""

import io
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from noisybench.formats.images.picture import Picture

SIGNATURE = rb"\x93NUMPY"
CHANNELS = (1, 3)


@dataclass(frozen=True, eq=False, kw_only=True)
class NpyPicture(Picture):
    stored: np.ndarray

    def encode(self) -> bytes:
        values = np.atleast_3d(self.values)
        if _has_channels_first(self.stored.shape):
            values = np.moveaxis(values, 2, 0)
        elif self.stored.ndim == 2 and values.shape[2] == 1:
            values = values[..., 0]
        stored_type = values.dtype.newbyteorder(self.stored.dtype.byteorder)
        file = io.BytesIO()
        np.save(file, values.astype(stored_type, order="F" if np.isfortran(self.stored) else "C"))
        return file.getvalue()


def _has_channels_first(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3 and shape[0] in CHANNELS and shape[2] not in CHANNELS


def pixel_count(stream: BinaryIO) -> int:
    is_first_version = np.lib.format.read_magic(stream) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    shape, _, stored_type = read_header(stream)
    if stored_type.kind not in "biuf":
        held = "pickled Python objects" if stored_type.hasobject else f"values of the type {stored_type}"
        raise ValueError(f"it holds {held}, which are not read: save a plain array of numbers")
    if _has_channels_first(shape):
        return shape[1] * shape[2]
    if len(shape) == 2 or (len(shape) == 3 and shape[2] in CHANNELS):
        return shape[0] * shape[1]
    raise ValueError(
        f"its shape is {shape}, as a volume, a stack or a one-hot mask has: "
        "save each image or mask as (height, width), or with 1 or 3 channels"
    )


def read(stream: BinaryIO, name: object) -> Picture:
    stored = np.load(stream, allow_pickle=False)
    values = np.moveaxis(stored, 0, 2) if _has_channels_first(stored.shape) else stored
    if values.shape[2:] == (1,):
        values = values[..., 0]
    return NpyPicture(np.ascontiguousarray(values, values.dtype.newbyteorder("=")), stored=stored)
