"""A new COCO file, from masks. Each connected region of a class is an instance."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.samples import IGNORE
from noisybench.formats.contents import Contents
from noisybench.formats.file_bytes import write_bytes
from noisybench.formats.images.coco.document import Entry
from noisybench.formats.images.coco.instances import regions_of
from noisybench.formats.images.coco.shapes import fields_of
from noisybench.formats.images.colour_meanings import is_background
from noisybench.formats.images.fresh import Sample, samples_in
from noisybench.formats.source import format_suffix


def write_coco(parts: Iterable[Contents], out: Path) -> None:
    """One JSON file if `out` is named so, or else a folder with annotations.json and images/."""
    if format_suffix(out) == ".json":
        content = coco_content(parts, _require_file)
    else:
        out.mkdir(exist_ok=True)
        images, out = out / "images", out / "annotations.json"
        content = coco_content(parts, lambda sample: sample.save_image(images))
    write_bytes(out, json.dumps(content).encode() + b"\n")


def _require_file(sample: Sample) -> None:
    if isinstance(sample.image, bytes):
        raise UsageError("the images have no files that COCO could name: name a folder as the output, to hold them")


def coco_content(parts: Iterable[Contents], keep_image: Callable[[Sample], None] = _require_file) -> Entry:
    images: list[Entry] = []
    annotations: list[Entry] = []
    categories: list[Entry] = []
    for part, sample in samples_in(parts):
        classes, (height, width) = part.samples.classes, sample.labels.shape
        ids = _category_ids(classes)
        categories = categories or list(_categories(classes, ids, part.colours))
        keep_image(sample)
        images.append({"id": len(images) + 1, "file_name": str(sample.name), "width": width, "height": height})
        for category, pixels in regions_of(np.array(ids)[sample.labels.T]):
            shape = fields_of(pixels, (height, width), "polygons", "compressed RLE")
            numbers = {"id": len(annotations) + 1, "image_id": len(images), "category_id": category}
            annotations.append({**numbers, **shape, "iscrowd": 0})
        if sample.labels.min() == IGNORE and categories[-1:] != [ignore := _category(ids[IGNORE], "ignore")]:
            categories.append(ignore)
    return {"info": {}, "licenses": [], "categories": categories, "images": images, "annotations": annotations}


def _category_ids(classes: Sequence[str]) -> list[int]:
    """Each class's, and last that of unlabelled pixels. The background's is 0, and has no annotations."""
    are_numbers = all(name.isdecimal() for name in classes)
    background = "0" if are_numbers else next(filter(is_background, classes), None)
    others = [name for name in classes if name != background]
    return [0 if name == background else others.index(name) + 1 for name in classes] + [len(others) + 1]


def _categories(classes: Sequence[str], ids: list[int], colours: Mapping[str, tuple[int, int, int]]) -> Iterator[Entry]:
    for name, number in zip(classes, ids, strict=False):
        # The reader gives these two names to the background by itself.
        if number or name not in ("background", "0"):
            yield _category(number, name) | ({"color": list(colours[name])} if name in colours else {})


def _category(number: int, name: str) -> Entry:
    return {"id": number, "name": name, "supercategory": ""}
