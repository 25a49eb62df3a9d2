"""A COCO segmentation as pixels, and back.

COCO numbers an image's pixels down each column in turn. An instance's pixels are an ascending array of such numbers,
so that it takes memory and time by its own area, and not by the image's.
"""

from typing import Any, Literal

import numpy as np

Size = tuple[int, int]
"""Height and width."""
Kind = Literal["polygons", "plain RLE", "compressed RLE"]
NO_PIXELS = np.zeros(0, dtype=np.int32)
FARTHEST = 10
"""A polygon may reach this many times the image's size beyond it."""


def kind_of(segmentation: Any) -> Kind:
    if not isinstance(segmentation, dict):
        return "polygons"
    return "plain RLE" if isinstance(segmentation.get("counts"), list) else "compressed RLE"


def pixels_of(segmentation: Any, size: Size) -> np.ndarray:
    """Raises ValueError, with the cause, if it is not a segmentation of an image of this size."""
    if not segmentation:
        return NO_PIXELS
    if isinstance(segmentation, list):
        return _in_polygons(segmentation, size)
    if not isinstance(segmentation, dict) or not isinstance(counts := segmentation.get("counts"), str | list):
        raise ValueError("its segmentation is neither a list of polygons nor RLE")
    if segmentation.get("size") != list(size):
        raise ValueError(f"its RLE has the size {segmentation.get('size')}, but its image has {list(size)}")
    runs = _uncompressed(counts.encode()) if isinstance(counts, str) else _numbers(counts, "its RLE")
    if runs.sum() != size[0] * size[1] or (runs < 0).any() or (runs % 1).any():
        raise ValueError(f"its RLE is damaged: the runs do not add up to the image's {size[0] * size[1]:,} pixels")
    return _in_runs(runs.astype(np.int64))


def _numbers(values: Any, what: str) -> np.ndarray:
    if not isinstance(values, list) or not set(map(type, values)) <= {int, float}:
        raise ValueError(f"{what} is not a flat list of numbers")
    numbers = np.array(values, dtype=np.float64)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{what} has NaN or infinity")
    return numbers


def _in_polygons(polygons: list[Any], size: Size) -> np.ndarray:
    from pycocotools import mask

    # Some tools leave out the outer list.
    polygons = polygons if isinstance(polygons[0], list) else [polygons]
    for polygon in polygons:
        coordinates = _numbers(polygon, "a polygon")
        if len(coordinates) % 2:
            raise ValueError("a polygon has an x without its y")
        if np.abs(coordinates).max(initial=0) > FARTHEST * max(size):
            raise ValueError("a polygon reaches far outside its image")
    # A line has no pixels, and pycocotools would take its four numbers for a box.
    areas = [polygon for polygon in polygons if len(polygon) >= 6]
    return _in_runs(_uncompressed(mask.merge(mask.frPyObjects(areas, *size))["counts"])) if areas else NO_PIXELS


def _uncompressed(text: bytes) -> np.ndarray:
    """The lengths of the runs. pycocotools gives only whole images, and fills a damaged one with stray memory.

    A character holds five bits of a signed number, the lowest first, and a sixth bit if another follows.
    From the fourth on, a number is the difference to the run two before it.
    """
    codes = np.frombuffer(text, np.uint8).astype(np.int64) - 48
    if not len(codes) or codes.min() < 0 or codes.max() > 63 or codes[-1] & 32:
        raise ValueError("its RLE is damaged, or not in COCO's encoding")
    lasts = np.flatnonzero(codes < 32)
    lengths = np.diff(lasts, prepend=-1)
    firsts = lasts - lengths + 1
    places = np.arange(len(codes)) - np.repeat(firsts, lengths)
    runs = np.add.reduceat((codes & 31) << (5 * places), firsts)
    runs -= (codes[lasts] >> 4) << (5 * lengths)
    for start in (1, 2):
        runs[start::2] = runs[start::2].cumsum()
    return runs


def _in_runs(runs: np.ndarray) -> np.ndarray:
    """The runs lie outside and inside by turns."""
    inside = runs[1::2]
    skipped = runs[::2].cumsum()[: len(inside)]
    return (np.arange(inside.sum()) + np.repeat(skipped, inside)).astype(np.int32)


def in_box(box: Any, size: Size) -> np.ndarray:
    """The pixels of `[x, y, width, height]`."""
    if not box:
        return NO_PIXELS
    if len(numbers := _numbers(box, "its bbox")) != 4:
        raise ValueError("its bbox is not [x, y, width, height]")
    left, top, width, height = numbers.tolist()
    right, bottom = left + width, top + height
    return _in_polygons([[left, top, right, top, right, bottom, left, bottom]], size)


def fields_of(pixels: np.ndarray, size: Size, kind: Kind, rle_kind: Kind) -> dict[str, Any]:
    """An annotation's `segmentation`, `area` and `bbox`. Where polygons would miss a pixel, it has RLE."""
    if not len(pixels):
        return {"segmentation": [], "area": 0, "bbox": [0, 0, 0, 0]}
    x, y = np.divmod(pixels, size[0])
    left, top = int(x.min()), int(y.min())
    box = [left, top, int(x.max()) + 1 - left, int(y.max()) + 1 - top]
    segmentation: Any = _outlines(x, y, box) if kind == "polygons" else None
    if not segmentation or not np.array_equal(_in_polygons(segmentation, size), pixels):
        segmentation = _rle(pixels, size, rle_kind if kind == "polygons" else kind)
    return {"segmentation": segmentation, "area": len(pixels), "bbox": box}


def _outlines(x: np.ndarray, y: np.ndarray, box: list[int]) -> list[list[float]]:
    """Polygons that pass halfway between the pixels inside and those outside."""
    from skimage.measure import find_contours

    left, top, width, height = box
    with_margin = np.zeros((width + 2, height + 2))
    with_margin[x - left + 1, y - top + 1] = 1
    polygons = []
    for contour in find_contours(with_margin, 0.5, fully_connected="high"):
        steps = np.diff(contour, axis=0)
        corners = contour[:-1][(steps != np.roll(steps, 1, axis=0)).any(axis=1)]
        # The margin adds one, and a pixel's centre lies half a pixel from its number.
        polygons.append((corners + np.array([left, top]) - 0.5).ravel().tolist())
    return polygons


def _rle(pixels: np.ndarray, size: Size, kind: Kind) -> dict[str, Any]:
    from pycocotools import mask

    breaks = np.flatnonzero(np.diff(pixels) > 1)
    starts, ends = pixels[np.r_[0, breaks + 1]], pixels[np.r_[breaks, -1]] + 1
    runs = np.diff(np.r_[0, np.column_stack([starts, ends]).ravel(), size[0] * size[1]])
    plain = {"counts": np.trim_zeros(runs, "b").tolist(), "size": list(size)}
    return plain if kind == "plain RLE" else plain | {"counts": mask.frPyObjects(plain, *size)["counts"].decode()}
