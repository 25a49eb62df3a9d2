"""A COCO file's annotations and categories, as changed instances come in."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

from noisybench.formats.images.coco.categories import Categories
from noisybench.formats.images.coco.document import Document, Entry
from noisybench.formats.images.coco.instances import Instance
from noisybench.formats.images.coco.shapes import fields_of, kind_of, pixels_of


class Revision:
    def __init__(self, document: Document, categories: Categories) -> None:
        self.document, self.categories = document, categories
        self.annotations: list[Entry | None] = list(document.annotations)
        """None stands for one that is removed."""
        self.id_of_value = dict(categories.id_of_value)
        self.new_names: dict[int, str] = {}
        self.new_categories: list[Entry] = []
        self.next_id, self.next_category_id = _new_ids(document.annotations), _new_ids(document.categories)

    def new_value(self, name: str) -> int:
        """A mask value for another set's class. It gets a category once an instance has it."""
        value = len(self.categories.names) + len(self.new_names)
        self.new_names[value] = name
        return value

    def take(self, index: int, instances: Iterable[Instance]) -> None:
        """The instances of one image that have changed or are new."""
        for instance in instances:
            if instance.position is None:
                self.annotations.append(self._new(index, instance))
            else:
                self.annotations[instance.position] = self._changed(index, instance, instance.position)

    def _new(self, index: int, instance: Instance) -> Entry:
        document = self.document
        shape = fields_of(instance.pixels, document.sizes[index], document.usual_kind, document.rle_kind)
        ids = {"id": self.next_id(), "image_id": document.images[index]["id"]}
        return {**ids, "category_id": self._category_id(instance.label), **shape, "iscrowd": 0}

    def _changed(self, index: int, instance: Instance, position: int) -> Entry | None:
        annotation, size = dict(self.document.annotations[position]), self.document.sizes[index]
        if not len(instance.pixels) and not any(annotation.get("keypoints") or ()):
            return None
        if instance.label != self.categories.value_of_id[annotation["category_id"]]:
            annotation["category_id"] = self._category_id(instance.label)
        segmentation = annotation["segmentation"]
        if instance.pixels.tobytes() == pixels_of(segmentation, size).tobytes():
            return annotation
        return annotation | fields_of(instance.pixels, size, kind_of(segmentation), self.document.rle_kind)

    def _category_id(self, value: int) -> Any:
        if value not in self.id_of_value:
            self.id_of_value[value] = self.next_category_id()
            category = {"id": self.id_of_value[value], "name": self.new_names[value], "supercategory": ""}
            self.new_categories.append(category)
        return self.id_of_value[value]

    def changed_lists(self) -> dict[str, list[Entry]]:
        lists = {
            "annotations": [each for each in self.annotations if each is not None],
            "categories": self.document.categories + self.new_categories,
        }
        return {name: entries for name, entries in lists.items() if entries != self.document.content[name]}


def _new_ids(entries: Sequence[Entry]) -> Callable[[], int | str]:
    """Numbers above all that are in use. They are texts if the file's ids are."""
    ids = [entry.get("id") for entry in entries]
    numbers = count(max((int(each) for each in map(str, ids) if each.isdecimal()), default=0) + 1)
    are_texts = bool(ids) and all(isinstance(each, str) for each in ids)
    return lambda: str(next(numbers)) if are_texts else next(numbers)
