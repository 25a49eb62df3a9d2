"""A COCO file's categories as classes. In a mask, a class has its position among `names`, with the background first."""

from typing import Any

from noisybench.formats.images.coco.document import Document
from noisybench.formats.images.colour_map import ColourMap, Entry, composed
from noisybench.formats.images.colour_meanings import is_background, is_ignore
from noisybench.formats.images.labelmap import voc_colour
from noisybench.formats.source import MAX_MASK_CLASSES, check_limit


class Categories:
    def __init__(self, document: Document) -> None:
        used = {annotation["category_id"] for annotation in document.annotations}
        # Roboflow lists the project itself, as the supercategory of the classes. It may have a class's name.
        above = {str(each.get("supercategory")) for each in document.categories if each["id"] in used}
        entries = [
            each
            for each in document.categories
            if each["id"] in used or not (each["name"] in above and each.get("supercategory") == "none")
        ]
        names = [composed(str(each["name"])) for each in entries]
        background = next(filter(is_background, names), None)
        are_numbers = all(name.isdecimal() or is_ignore(name) for name in names) and "0" not in names
        self.names = list(dict.fromkeys([background or ("0" if names and are_numbers else "background"), *names]))
        check_limit(document.path, len(self.names), "classes", MAX_MASK_CLASSES)
        self.value_of_id = {each["id"]: self.names.index(name) for each, name in zip(entries, names, strict=True)}
        by_preference = sorted(self.value_of_id, key=lambda each: each not in used)
        self.id_of_value = {self.value_of_id[each]: each for each in reversed(by_preference)}
        """Of several categories with one name, new instances take the first that is in use."""
        self.colours = {
            name: int.from_bytes(each["color"])
            for each, name in zip(entries, names, strict=True)
            if _is_colour(each.get("color"))
        }

    @property
    def are_numbered_in_order(self) -> bool:
        """Masks made from a COCO file have the categories' ids or their positions. Here the two are the same."""
        return len(self.names) == 2 or all(category == value for category, value in self.value_of_id.items())

    def colour_map(self) -> ColourMap:
        return {voc_colour(value): Entry(name, value) for value, name in enumerate(self.names)}


def _is_colour(colour: Any) -> bool:
    return (
        isinstance(colour, list) and len(colour) == 3 and all(type(each) is int and 0 <= each < 256 for each in colour)
    )
