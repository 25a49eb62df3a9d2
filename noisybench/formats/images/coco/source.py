"""A COCO file as a set of masks."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.samples import IGNORE, Samples
from noisybench.formats.contents import Contents, Details
from noisybench.formats.file_bytes import write_bytes
from noisybench.formats.images.class_names import meaning_of_names
from noisybench.formats.images.coco.categories import Categories
from noisybench.formats.images.coco.document import Document, Entry
from noisybench.formats.images.coco.finding import find_images, short_name
from noisybench.formats.images.coco.instances import Instance, fixed_pixels, following, mask_of
from noisybench.formats.images.coco.losses import lost_in_masks
from noisybench.formats.images.coco.revision import Revision
from noisybench.formats.images.coco.shapes import in_box, pixels_of
from noisybench.formats.images.colour_map import ColourMap
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.meanings import Meaning
from noisybench.formats.images.photos import PhotoFiles
from noisybench.formats.images.picture import Picture
from noisybench.formats.location import Location
from noisybench.formats.source import Part, ReadOptions
from noisybench.formats.trees import copy_files, copy_tree
from noisybench.tasks.segmentation.task import masks_of


class Coco(Masks):
    """With a `root`, the user named the folder that holds the file, and a copy is one of that folder."""

    def __init__(self, location: Location, root: Path | None = None) -> None:
        self.name, self.root, self.is_folder = str(root or location.name), root, root is not None
        self.suffixes = () if root else (".json",)
        self.location, self.document = location, Document(location.path, location.text)
        self.categories = Categories(self.document)
        file_names = [str(image["file_name"]) for image in self.document.images]
        short_names = list(map(short_name, file_names))
        self.names = short_names if len(set(short_names)) == len(short_names) else file_names
        self.image_files = find_images(location.path, file_names, location.images)
        # The images may lie beside the file, where an output may go too.
        self.paths = [root or location.path, *self.image_files]
        self.with_overlaps, self.with_boxes = set[int](), set[int]()
        """The indices of the images in which instances of two classes overlap, and that have bare boxes."""
        photos = PhotoFiles([(file, file) for file in self.image_files])
        self.load(photos or None, replace(location.options, colour_map=None))
        self.description += self._remarks()
        # Where the categories are named by numbers, those pair with other masks' values.
        self.has_class_names = not all(name.isdecimal() for name in self.classes)
        if not (self.has_class_names and self.categories.are_numbered_in_order):
            self.numbered_classes = {}

    def _remarks(self) -> str:
        remarks = [
            (self.with_overlaps, "classes overlap: the smaller instance counts, and the overlaps stay as they are"),
            (self.with_boxes, "boxes have no segmentation: the background in them is unlabelled, and stays so"),
        ]
        return "".join(f"; in {len(images):,} of the images, {remark}" for images, remark in remarks if images)

    def own_colour_map(self, options: ReadOptions) -> ColourMap | None:
        return self.categories.colour_map()

    def find_meaning(self, colour_map: ColourMap | None, options: ReadOptions) -> Meaning:
        ignore = options.ignore
        if ignore and re.fullmatch(r"[\d,-]+", ignore) and ignore not in self.categories.names:
            ignore = None  # Mask values are meant for a command's other sets.
        names = dict(enumerate(self.categories.names))
        return meaning_of_names(self, names, ignore, f"COCO, with {len(self.document.annotations):,} annotations")

    @property
    def colours(self) -> dict[str, int]:
        return {name: colour for name, colour in self.categories.colours.items() if name in self.classes}

    def details(self, index: int) -> Details:
        return Details(self.names[index], image=self.image_files[index] if self.has_images else None)

    def pixel_counts(self) -> Iterable[int]:
        return map(prod, self.document.sizes)

    def instances(self, index: int) -> list[Instance]:
        found, size = [], self.document.sizes[index]
        for position in self.document.by_image[index]:
            annotation = self.document.annotations[position]
            try:
                is_box = not annotation.get("segmentation")
                pixels = in_box(annotation.get("bbox"), size) if is_box else pixels_of(annotation["segmentation"], size)
            except (ValueError, OverflowError) as error:
                raise UsageError(f"{self.document.place(position)}: {error}") from None
            found.append(Instance(position, self.categories.value_of_id[annotation["category_id"]], pixels, is_box))
        return found

    def mask(self, index: int) -> Picture:
        instances = self.instances(index)
        mask = mask_of(instances, self.document.sizes[index])
        for instance in instances:
            if instance.is_box and len(instance.pixels):
                self.with_boxes.add(index)
            elif (mask.ravel()[instance.pixels] != instance.label).any():
                self.with_overlaps.add(index)
        return Picture(np.ascontiguousarray(mask.T))

    def check_can_hold(self, classes: tuple[str, ...]) -> None:
        """Another set's class becomes a new category."""

    def part_as_written(self, part: Part) -> Samples:
        relabelled, affected = part.samples, self.with_overlaps | self.with_boxes
        if affected.isdisjoint(part.indices.tolist()):
            return relabelled
        labels = relabelled.labels.copy()
        for index, new in zip(part.indices.tolist(), masks_of(relabelled, labels), strict=True):
            if index in affected:
                instances = self.instances(index)
                fixed = fixed_pixels(instances, mask_of(instances, self.document.sizes[index])).T
                new[fixed] = masks_of(self.without_photos([index], relabelled.classes))[0][fixed]
        return relabelled.with_labels(labels)

    def write_parts(self, parts: Iterable[Part], out: Path) -> None:
        revision, value_of = Revision(self.document, self.categories), dict(self.value_of)
        for indices, relabelled in parts:
            for name in relabelled.classes:
                if name not in value_of:
                    value_of[name] = revision.new_value(name)
            values = np.array([*(value_of[name] for name in relabelled.classes), IGNORE], dtype=np.int16)
            for index, labels in zip(indices.tolist(), masks_of(relabelled), strict=True):
                (before,) = masks_of(self.without_photos([index], relabelled.classes))
                changed = (before != labels) & (labels != IGNORE)
                if changed.any():
                    instances = self.instances(index)
                    old = mask_of(instances, self.document.sizes[index])
                    new = old.copy()
                    new.T[changed] = values[labels[changed]]
                    revision.take(index, following(instances, old, new))
        if self.root:
            copy_tree(self.root, out)
        self._save(revision.changed_lists(), out)

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        """A folder comes with its images of these samples."""
        positions = sorted(position for index in chosen for position in self.document.by_image[index])
        if root := self.root:
            files = [self.image_files[index] for index in chosen] if self.has_images else []
            if all(file.is_relative_to(root) and ".." not in file.relative_to(root).parts for file in files):
                copy_files(root, (file.relative_to(root) for file in files), out)
        images = [self.document.images[index] for index in chosen]
        self._save({"images": images, "annotations": [self.document.annotations[at] for at in positions]}, out)

    def _save(self, lists: dict[str, list[Entry]], out: Path) -> None:
        file = out / self.location.path.relative_to(self.root) if self.root else out
        file.parent.mkdir(parents=True, exist_ok=True)
        encoding = self.location.options.encoding or "utf-8"
        write_bytes(file, self.document.encoded_with(lists, encoding) if lists else self.location.content)

    def contents(self) -> Contents:
        left_out = list(lost_in_masks(self.document, map(self.instances, range(len(self)))))
        return replace(super().contents(), left_out=left_out)
