"""Image files, with a module for each format. Each module has `pixel_count(stream)` and `read(stream, name)`."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import BinaryIO

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.formats.images.files import netpbm, npy, pillow, png, tiff
from noisybench.formats.images.picture import Picture
from noisybench.formats.source import MAX_IMAGE_PIXELS, check_limit

File = Path | bytes
SIGNATURES = ((png, png.SIGNATURE), (tiff, rb"II[*+]\0|MM\0[*+]"), (netpbm, rb"P[2356]\s"), (npy, npy.SIGNATURE))


@contextmanager
def _opened(file: File, name: object) -> Iterator[tuple[ModuleType, BinaryIO, int]]:
    """The file's format, its content, and its number of pixels, which is within the limit."""
    with pillow.one_line_errors(name), io.BytesIO(file) if isinstance(file, bytes) else file.open("rb") as stream:
        start = stream.read(8)
        module = next((module for module, signature in SIGNATURES if re.match(signature, start)), pillow)
        stream.seek(0)
        pixels = module.pixel_count(stream)
        check_limit(name, pixels, "pixels", MAX_IMAGE_PIXELS)
        if not pixels:
            raise UsageError(f"{name} has no pixels")
        stream.seek(0)
        yield module, stream, pixels


def pixel_count(file: File, name: object = None) -> int:
    """From the header alone."""
    with _opened(file, name or file) as (_, _, pixels):
        return pixels


def read_picture(file: File, name: object = None) -> Picture:
    with _opened(file, name or file) as (module, stream, _):
        return module.read(stream, name or file)


def read_image(path: str | Path) -> np.ndarray:
    """The values that an image file stores, in their own type, turned upright. A palette image gives its indices.

    The shape is (height, width), or (height, width, channels).
    """
    return read_picture(Path(path)).values
