"""Segmentation masks, wherever they are stored."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from math import prod
from pathlib import Path

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.errors import UsageError
from noisybench.core.inputs import Images
from noisybench.core.samples import IGNORE, Samples, label_dtype
from noisybench.formats.contents import Contents, Details
from noisybench.formats.images.colour_map import ColourMap, read_colour_map
from noisybench.formats.images.colour_meanings import meaning_under
from noisybench.formats.images.limits import check_fits_in_memory
from noisybench.formats.images.mask_pixels import MaskPixels, highest_value, with_colours, with_values
from noisybench.formats.images.meanings import Meaning, meaning_of_values
from noisybench.formats.images.photos import PhotoFiles
from noisybench.formats.images.picture import Picture
from noisybench.formats.images.pixels import Look, size_of
from noisybench.formats.images.survey import Survey
from noisybench.formats.source import MAX_MASK_CLASSES, Part, ReadOptions, Source, check_limit, quoted
from noisybench.tasks.segmentation.task import SEGMENTATION, masks_of

KEPT_PHOTO_PIXELS = 64_000_000
"""The photos of a larger set are decoded again each time that they are needed."""


class Masks(Source):
    """Reading goes through the masks once, to learn what their values mean. Pixels are loaded when asked for."""

    is_folder = True
    task = SEGMENTATION
    names: list[str]
    has_file_names = True
    """Whether the names can pair these masks with another set's."""

    @abstractmethod
    def mask(self, index: int) -> Picture: ...

    def pixel_counts(self) -> Iterable[int]:
        """Each mask's. A format that has them in headers gives those, so that a set is refused before it is decoded."""
        return (prod(self.mask(index).values.shape[:2]) for index in range(len(self)))

    @abstractmethod
    def write_parts(self, parts: Iterable[Part], out: Path) -> None: ...

    def write(self, relabelled: Samples, out: Path) -> None:
        self.write_parts([Part(np.arange(len(self)), relabelled)], out)

    def part_as_written(self, part: Part) -> Samples:
        return part.samples

    def as_written(self, relabelled: Samples) -> Samples:
        return self.part_as_written(Part(np.arange(len(self)), relabelled))

    def details(self, index: int) -> Details:
        return Details(self.names[index] if self.has_file_names else None)

    def contents(self) -> Contents:
        colours = {name: (colour >> 16, colour >> 8 & 255, colour & 255) for name, colour in self.colours.items()}
        return Contents(self.samples, list(map(self.details, range(len(self)))), colours, self.has_images)

    @property
    def colours(self) -> dict[str, int]:
        """By class, where the masks are read by colour."""
        return self.value_of if self.meaning.by_colour else {}

    def __len__(self) -> int:
        return len(self.names)

    def place(self, sample: int, element: int = 0) -> str:
        return self.names[sample]

    def load(self, photos: Sequence[np.ndarray] | None, options: ReadOptions) -> None:
        self.photos, self.has_images = photos, photos is not None
        if not options.in_parts:
            check_fits_in_memory(self.name, self.pixel_counts(), are_masks=True)
        colour_map = self._read_colour_map(options)
        self.has_class_names = colour_map is not None
        self.survey = Survey(self.name, self.names, self.mask, self.has_class_names)
        self.shapes = [mask.shape for mask in self.survey.masks]
        self.meaning = self.find_meaning(colour_map, options)
        self._note_storage(self.survey.masks)
        self._note_classes(self.survey.masks)
        self._describe()
        own_classes = colour_map.values() if colour_map and not options.colour_map else ()
        self.numbered_classes = {index: name if name in self.classes else None for name, index in own_classes}
        """What the set's own files name each class number. None is for unlabelled."""
        self._check_photo_sizes()
        if not options.in_parts:
            self.samples  # noqa: B018 (A damaged photo is refused now.)

    def _read_colour_map(self, options: ReadOptions) -> ColourMap | None:
        if options.colour_map:
            self.paths.append(Path(options.colour_map))
            colour_map: ColourMap | None = read_colour_map(Path(options.colour_map), options.encoding)
        else:
            colour_map = self.own_colour_map(options)
        check_limit(options.colour_map or self.name, len(colour_map or ()), "colours", MAX_MASK_CLASSES)
        return colour_map

    def own_colour_map(self, options: ReadOptions) -> ColourMap | None:
        """The classes that the set's own files name."""
        return None

    def rename(self, meaning: Meaning, remark: str) -> None:
        """Give the values other names, from another set."""
        self.meaning, self.has_class_names = meaning, True
        self.description += remark
        self._note_classes(self.survey.masks)
        vars(self).pop("samples", None)

    def find_meaning(self, colour_map: ColourMap | None, options: ReadOptions) -> Meaning:
        """What the values that the survey found stand for."""
        masks, positions = self.survey.masks, self.survey.positions
        if colour_map:
            return meaning_under(colour_map, masks, positions, self.name, options.ignore)
        return meaning_of_values(masks, positions, self.name, options.ignore)

    def _note_classes(self, masks: list[MaskPixels]) -> None:
        class_of = self.meaning.class_of
        self.value_of = {name: value for value, name in reversed(class_of.items()) if name}
        self.classes = tuple(dict.fromkeys(name for name in class_of.values() if name))
        self.labelled = np.array([self._count_labelled(mask) for mask in masks])
        """How many pixels of each mask have a class."""
        self.has_labels = bool(self.labelled.any())

    def _describe(self) -> None:
        self.description = self.meaning.description
        pixels = sum(map(prod, self.shapes))
        if ignored := pixels - self.labelled.sum():
            self.description += f" ({ignored / pixels:.1%} of the pixels are ignored)"

    def _classes_in(self, mask: MaskPixels) -> list[str | None]:
        """The class of each of its values."""
        return [self.meaning.class_of[key] for key in (mask.colours if self.meaning.by_colour else mask.values)]

    def _count_labelled(self, mask: MaskPixels) -> int:
        return sum(count for count, name in zip(mask.counts, self._classes_in(mask), strict=True) if name)

    def _note_storage(self, masks: list[MaskPixels]) -> None:
        """What is needed later, to compare sets and to write other sets' classes."""
        # A file of one bit takes a byte when it must.
        self.highest_value = min(
            255 if mask.stored_type.kind == "b" else highest_value(mask.stored_type) for mask in masks
        )
        self.plain_values: set[int] = set()
        """The values of the masks that have no palette."""
        self.palettes: dict[tuple[int, ...], dict[int, str]] = {}
        """For each palette and each index in use, the first mask that uses them."""
        for mask in () if self.meaning.by_colour else masks:
            if mask.palette is None:
                self.plain_values.update(mask.values)
            else:
                users = self.palettes.get(mask.palette, {})
                self.palettes[mask.palette] = dict.fromkeys(mask.values, mask.name) | users

    def _check_photo_sizes(self) -> None:
        """A photo is decoded only if its header raises a doubt."""
        if isinstance(self.photos, PhotoFiles):
            for index, pixels in enumerate(self.photos.pixel_counts()):
                if pixels != prod(self.shapes[index]):
                    self.photo(index)

    def photo(self, index: int) -> np.ndarray:
        assert self.photos is not None
        photo, shape = self.photos[index], self.shapes[index]
        if photo.shape[:2] != shape:
            sizes = f"is {size_of(shape)}, but its image is {size_of(photo.shape)}"
            raise UsageError(f"{self.name}: {self.names[index]} {sizes}")
        return photo

    @cached_property
    def looks_and_keys(self) -> list[tuple[Look, str]]:
        """From one pass through the photos. A key is the photo's digest."""
        if sum(map(prod, self.shapes)) <= KEPT_PHOTO_PIXELS:
            self.photos = list(map(self.photo, range(len(self))))
        return [(Look.of(photo), digest(photo)) for photo in map(self.photo, range(len(self)))]

    @cached_property
    def samples(self) -> Samples:  # type: ignore[override]
        """The whole set."""
        check_fits_in_memory(self.name, map(prod, self.shapes), are_masks=True)
        samples = self.without_photos(range(len(self)), self.classes)
        if not self.has_images:
            return samples
        self.photos = list(map(self.photo, range(len(self))))
        return Samples(SEGMENTATION, Images(self.photos), samples.labels, self.classes)

    def without_photos(self, indices: Sequence[int], classes: tuple[str, ...]) -> Samples:
        """These masks with blank images, under `classes` that include this set's own."""
        label_of = {None: IGNORE} | {name: label for label, name in enumerate(classes)}
        blanks = [np.broadcast_to(np.uint8(0), (*self.shapes[index], 1)) for index in indices]
        labels = np.empty(sum(blank.size for blank in blanks), label_dtype(classes))
        start = 0
        for index, blank in zip(indices, blanks, strict=True):
            mask = self.survey.masks[index]
            table = np.array([label_of[name] for name in self._classes_in(mask)], labels.dtype)
            labels[start : start + blank.size] = self.survey.runs(mask).pixels(table)
            start += blank.size
        return Samples(SEGMENTATION, Images(blanks), labels, classes)

    def value(self, name: str) -> int:
        """A class that only another set has is named by its value."""
        return self.value_of[name] if name in self.value_of else int(name)

    def check_can_hold(self, classes: tuple[str, ...]) -> None:
        takes_new_values = not (self.meaning.is_binary or self.has_class_names)
        for name in classes:
            is_free = name.isdecimal() and int(name) <= self.highest_value and int(name) not in self.meaning.class_of
            if name not in self.value_of and not (takes_new_values and is_free):
                raise UsageError(
                    f"the masks of {self.name} cannot hold the class {quoted(name)}: they are {self.description}"
                )

    def changed_masks(self, parts: Iterable[Part]) -> Iterator[tuple[int, Picture]]:
        """The masks that change, with their own type, palette and tags. An IGNORE changes nothing."""
        for indices, relabelled in parts:
            values = np.array([self.value(name) for name in relabelled.classes])
            for index, new in zip(indices.tolist(), masks_of(relabelled), strict=True):
                (old,) = masks_of(self.without_photos([index], relabelled.classes))
                changed = (old != new) & (new != IGNORE)
                if changed.any():
                    yield index, self._repaint(index, changed, values[new[changed]])

    def repainted(self, parts: Iterable[Part]) -> Iterator[tuple[int, bytes]]:
        """The files of the masks that change."""
        return ((index, mask.encode()) for index, mask in self.changed_masks(parts))

    def _repaint(self, index: int, where: np.ndarray, values: np.ndarray) -> Picture:
        mask = self.mask(index)
        if self.meaning.by_colour:
            return with_colours(mask, where, values)
        if self.meaning.is_binary and mask.values.dtype == bool:
            values = values > 0
        if mask.palette is not None and values.max() > 255:
            raise UsageError(f"{self.name}: {self.names[index]} has a palette, which cannot hold {values.max()}")
        return with_values(mask, where, values)


def shapes_of(source: Source) -> list[tuple[int, int]]:
    """The height and width of each mask."""
    return source.shapes if isinstance(source, Masks) else [image.shape[:2] for image in source.samples.inputs.arrays]
