"""Opening image files."""

from __future__ import annotations

from pathlib import Path
from typing import IO, TYPE_CHECKING

from noisybench.errors import UsageError

if TYPE_CHECKING:
    from PIL.Image import Image


def open_image(path: Path | IO[bytes]) -> Image:
    from PIL import Image

    try:
        with Image.open(path) as image:
            image.load()
            return image
    except OSError as error:
        raise UsageError(f"{path} is not a readable image: {error}") from None
