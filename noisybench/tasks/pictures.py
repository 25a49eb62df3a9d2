"""Drawing images and masks, for both tasks that have them."""

from __future__ import annotations

import base64
import io
import zlib
from math import isqrt
from typing import TYPE_CHECKING, Any

import numpy as np

from noisybench.core.samples import IGNORE, Samples

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LARGEST_SIDE = 400
LEAST_SIDE = 32
USUAL_BYTES_PER_PIXEL = 0.2
WHITE = (1.0, 1.0, 1.0, 1.0)


class Album:
    """Packs so many images for scenes, each with its masks, small enough that all fit into `room` bytes."""

    def __init__(self, images: int, room: int) -> None:
        self.images, self.room = images, room

    def packed(self, image: np.ndarray, **masks: np.ndarray) -> dict[str, Any]:
        """Pictures shrink only down to a least size. If those fill the room, the last images get none."""
        share, self.images = self.room // self.images, self.images - 1
        if self.room <= 0:
            return {}
        side = min(LARGEST_SIDE, max(image.shape[:2]), max(LEAST_SIDE, isqrt(int(share / USUAL_BYTES_PER_PIXEL))))
        while True:
            size = _scaled_size(image, side)
            pictures = {name: _packed_mask(mask, size) for name, mask in masks.items()}
            pictures["image"] = _packed_image(image, size)
            taken = sum(map(len, pictures.values()))
            if taken <= share or side <= LEAST_SIDE:
                self.room -= taken
                return {"size": size, **pictures} if self.room >= 0 else {}
            side = max(LEAST_SIDE, side * 3 // 4)


def _scaled_size(image: np.ndarray, longer_side: int) -> tuple[int, int]:
    height, width = image.shape[:2]
    scale = longer_side / max(height, width)
    return max(1, round(width * scale)), max(1, round(height * scale))


def _packed_image(image: np.ndarray, size: tuple[int, int]) -> str:
    from PIL import Image

    picture, file = Image.fromarray(image[..., 0] if image.shape[2] == 1 else image), io.BytesIO()
    picture.resize(size).convert("RGB").save(file, "WEBP", quality=75, method=1)
    return base64.b64encode(file.getvalue()).decode()


def _packed_mask(mask: np.ndarray, size: tuple[int, int]) -> str:
    """Its labels as 16-bit numbers. They are no picture, since some browsers blur what a script reads from one."""
    rows = ((np.arange(size[1]) + 0.5) * mask.shape[0] / size[1]).astype(np.intp)
    columns = ((np.arange(size[0]) + 0.5) * mask.shape[1] / size[0]).astype(np.intp)
    return base64.b64encode(zlib.compress(mask[np.ix_(rows, columns)].astype("<i2").tobytes())).decode()


def image_sheet(versions: dict[str, Samples]) -> Figure:
    """A row for each image, and a column for each labelling. An image's single class fills its whole square."""
    from matplotlib import colormaps
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    first = next(iter(versions.values()))
    height, width = first.inputs[0].shape[:2]
    figure = Figure(figsize=(2.2 * (len(versions) + 1), 2.2 * height / width * len(first) + 0.7), layout="constrained")
    grid = figure.subplots(len(first), len(versions) + 1, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    colours = colormaps["viridis"](np.linspace(0, 1, len(first.classes)))
    for index, row in enumerate(grid):
        image = first.inputs[index]
        row[0].imshow(image, cmap="gray", interpolation="nearest")
        for axes, samples in zip(row[1:], versions.values(), strict=True):
            labels = np.resize(samples.take([index]).labels, image.shape[:2])
            pixels = np.where(labels[..., None] == IGNORE, WHITE, colours[labels])
            axes.imshow(pixels, interpolation="nearest")
    for axes, name in zip(grid[0], ("input", *versions), strict=True):
        axes.set_title(name, size=10)
    patches = [Patch(color=colour, label=name) for colour, name in zip(colours, first.classes, strict=True)]
    figure.legend(handles=patches, loc="outside lower center", ncols=min(len(patches), 8), frameon=False)
    return figure
