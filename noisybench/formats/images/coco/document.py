"""A COCO file's content, checked."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from noisybench.core.errors import UsageError
from noisybench.formats.images.coco.shapes import Kind, Size, kind_of
from noisybench.formats.source import BOM, MAX_IMAGE_PIXELS, check_limit, quoted

Entry = dict[str, Any]
LOOK = re.compile(r'\ufeff?\s*\{[\s\S]*?"images"\s*:\s*\[')
KEYS = ('"file_name"', '"categories"', '"category_id"', '"image_id"')
"""A COCO file has at least one of them."""
OTHER_TASKS = (
    ("segments_info", "is COCO's panoptic format", "name its file of instances, or export the set as COCO instances"),
    ("caption", "holds COCO's captions", "name its file of instances"),
)


def looks_like_coco(text: str) -> bool:
    """The keys may come in any order, so the whole text is searched."""
    is_one_object = not re.match(r"\ufeff?\s*\{[^\n]*\}\s*\n\s*\{", text)
    return any(key in text for key in KEYS) and is_one_object and bool(LOOK.match(text))


def _is_within_one_pixel(polygons: Any) -> bool:
    if isinstance(polygons, list):
        return all(map(_is_within_one_pixel, polygons))
    return isinstance(polygons, int | float) and polygons <= 1


class Document:
    def __init__(self, path: Path, text: str) -> None:
        self.path, self.text = path, text
        self.content = self._parsed()
        self.images = self._entries("images", "id", "file_name", "width", "height")
        self._refuse_other_tasks()
        self.categories = self._entries("categories", "id", "name")
        self.annotations = self._entries("annotations", "image_id", "category_id")
        if not self.images:
            raise UsageError(f"{path} lists no images")
        self.sizes = [self._size(image) for image in self.images]
        self._positions("images", "file_name")
        image_at, category_at = self._positions("images", "id"), self._positions("categories", "id")
        self.by_image: list[list[int]] = [[] for _ in self.images]
        """The positions of each image's annotations."""
        for position, annotation in enumerate(self.annotations):
            for key, known, where in (("image_id", image_at, "images"), ("category_id", category_at, "categories")):
                if annotation[key] not in known:
                    raise UsageError(f"{self.place(position)}: its {key} {annotation[key]!r} is not among the {where}")
            self.by_image[image_at[annotation["image_id"]]].append(position)
        self.kinds = Counter(kind_of(each["segmentation"]) for each in self.annotations if each.get("segmentation"))
        self._refuse_without_shapes()

    def _refuse_without_shapes(self) -> None:
        if self.annotations and not self.kinds:
            what = "keypoints" if any("keypoints" in each for each in self.annotations) else "boxes"
            raise UsageError(f"{self.path} has only {what}, and no segmentations: export polygons or masks")
        if self.kinds and all(_is_within_one_pixel(each.get("segmentation") or []) for each in self.annotations):
            raise UsageError(f"{self.path} has polygons in shares of the image, from 0 to 1: COCO counts in pixels")

    def _parsed(self) -> Entry:
        try:
            content = json.loads(self.text.removeprefix(BOM))
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{self.path} is not valid JSON: {error}") from None
        if not isinstance(content, dict):
            raise UsageError(f"{self.path} is not a COCO file, which is one object with images and annotations")
        return content

    def _refuse_other_tasks(self) -> None:
        for key, cause, step in OTHER_TASKS:
            if any(key in each for each in self._entries("annotations") if "segmentation" not in each):
                raise UsageError(f"{self.path} {cause}, which is not read: {step}")

    def _entries(self, name: str, *keys: str) -> list[Entry]:
        entries = self.content.get(name)
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise UsageError(f"{self.path} has no list of objects under '{name}', which a COCO file needs")
        for number, entry in enumerate(entries, start=1):
            for key in keys:
                if type(entry.get(key)) not in (int, float, str) or entry[key] == "":
                    raise UsageError(f"{self.path}: entry {number} of '{name}' needs a number or a text as its '{key}'")
        return entries

    def _positions(self, name: str, key: str) -> dict[Any, int]:
        positions: dict[Any, int] = {}
        for position, entry in enumerate(self.content[name]):
            if positions.setdefault(entry[key], position) != position:
                raise UsageError(f"{self.path}: two {name} have the {key} {entry[key]!r}")
        return positions

    def _size(self, image: Entry) -> Size:
        where, sides = f"{self.path}: {quoted(str(image['file_name']))}", (image["height"], image["width"])
        if not all(re.fullmatch(r"[1-9]\d*(\.0)?", str(side)) for side in sides):
            raise UsageError(f"{where} has the width {sides[1]!r} and the height {sides[0]!r}, which are no size")
        height, width = (int(str(side).removesuffix(".0")) for side in sides)
        check_limit(where, height * width, "pixels", MAX_IMAGE_PIXELS)
        return height, width

    def place(self, position: int) -> str:
        annotation = self.annotations[position]
        return f"{self.path}, annotation " + (f"{annotation['id']!r}" if "id" in annotation else f"no. {position + 1}")

    @property
    def usual_kind(self) -> Kind:
        return max(self.kinds, key=self.kinds.__getitem__, default="polygons")

    @property
    def rle_kind(self) -> Kind:
        return "plain RLE" if self.kinds["plain RLE"] > self.kinds["compressed RLE"] else "compressed RLE"

    def encoded_with(self, lists: dict[str, list[Entry]], encoding: str) -> bytes:
        """The file with other entries in these lists, spaced as it was."""
        indented = re.match(r"\ufeff?\s*\{(\r?\n)([ \t]*)", self.text)
        colon = ": " if re.match(r"[^:]*: ", self.text) else ":"
        text = json.dumps(
            self.content | lists,
            indent=indented[2] if indented else None,
            separators=(", " if colon == ": " and not indented else ",", colon),
            ensure_ascii=self.text.removeprefix(BOM).isascii(),
        )
        if indented:
            text = text.replace("\n", indented[1])
        before, after = self.text[: self.text.index("{")], self.text[len(self.text.rstrip()) :]
        try:
            return (before + text + after).encode(encoding)
        except UnicodeError:
            return (before + json.dumps(self.content | lists) + after).encode(encoding)
