"""Images to classify or to segment, part by part."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import prod, sqrt
from pathlib import Path
from typing import Any

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.inputs import Images
from noisybench.core.model import Model
from noisybench.core.samples import concat
from noisybench.formats.contents import Contents, Details
from noisybench.formats.format import Format
from noisybench.formats.images import labelmap
from noisybench.formats.images.classes import check_folder_names, write_class_folders
from noisybench.formats.images.coco.format import CocoFormat
from noisybench.formats.images.coco.fresh import write_coco
from noisybench.formats.images.formats import ClassesFormat, MasksFormat
from noisybench.formats.images.fresh import write_masks
from noisybench.formats.images.limits import check_fits_in_memory
from noisybench.formats.images.listing import SUFFIXES
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.photos import PhotoFiles
from noisybench.formats.images.trainable import MAX_PIXELS_TIMES_CLASSES, MAX_TRAINED_PIXELS
from noisybench.formats.joining import with_classes
from noisybench.formats.parts import PART_PIXELS
from noisybench.formats.predicting.base import Guess, Job, ModelInput, Write, asks_for_a_table, guess, rounded
from noisybench.formats.predicting.card import ModelCard
from noisybench.formats.source import Part, Source, quoted
from noisybench.formats.spreadsheet import write_spreadsheet
from noisybench.tasks.segmentation.shrinking import averaged_image, sampled_mask
from noisybench.tasks.segmentation.task import masks_of

PART_IMAGES = 256


def _blank(shapes: Iterable[tuple[int, ...]]) -> Images:
    """Labels come back from another process without the pixels."""
    return Images([np.broadcast_to(np.uint8(0), (*shape[:2], 1)) for shape in shapes])


class Photos(ModelInput):
    """`photos` may decode each on demand."""

    noun = "image"

    def __init__(
        self,
        card: ModelCard,
        name: str,
        photos: Sequence[np.ndarray],
        details: Sequence[Details],
        paths: Sequence[Path],
    ) -> None:
        self.card, self.name, self.photos, self.details, self.paths = card, name, photos, details, list(paths)
        self.description = "images without labels"
        is_lazy = isinstance(photos, PhotoFiles)
        self.sizes = list(photos.pixel_counts() if is_lazy else (prod(each.shape[:2]) for each in photos))  # type: ignore[attr-defined]

    def __len__(self) -> int:
        return len(self.details)

    @staticmethod
    @abstractmethod
    def label(card: ModelCard, images: list[np.ndarray], model: Model) -> Guess: ...

    def parts(self) -> Iterator[range]:
        first, pixels = 0, 0
        for index, size in enumerate(self.sizes):
            if index > first and (pixels + size > PART_PIXELS or index - first == PART_IMAGES):
                yield range(first, index)
                first, pixels = index, 0
            pixels += size
        yield range(first, len(self))

    def jobs(self) -> Iterator[Job]:
        for part in self.parts():
            photos: Sequence[np.ndarray]
            if isinstance(self.photos, PhotoFiles):
                photos = PhotoFiles(self.photos.files[part.start : part.stop])
            else:
                photos = [self.photos[index] for index in part]
            places = [f"{self.name}: {self.details[index].name or f'image {index + 1}'}" for index in part]
            yield partial(_label_photos, type(self), self.card, photos, places)

    def contents(self, guesses: Iterable[Guess], has_images: bool) -> Iterator[Contents]:
        """An image is decoded again only if it is to be written and has no file."""
        for part, found in zip(self.parts(), guesses, strict=True):
            details, samples = self.details[part.start : part.stop], found.samples
            if not has_images:
                details = [replace(each, image=None) for each in details]
            elif any(each.image is None for each in details):
                samples = replace(samples, inputs=Images([self.photos[index] for index in part]))
            yield Contents(samples, details, has_images=has_images)

    def whole(self, guesses: Iterable[Guess]) -> Contents:
        """For a format that is not written part by part."""
        check_fits_in_memory(self.name, self.sizes, are_masks=True)
        samples = concat([each.samples for each in guesses])
        return Contents(
            replace(samples, inputs=Images([self.photos[index] for index in range(len(self))])), self.details
        )

    def written_back(self, source: Source, guesses: Iterable[Guess]) -> Iterator[Part]:
        classes = self.classes_with(source)
        parts = zip(self.parts(), guesses, strict=True)
        return (Part(np.array(part), with_classes(found.samples, classes)) for part, found in parts)

    def classes_with(self, source: Source) -> tuple[str, ...]:
        """Refused if the source cannot spell them."""
        classes = tuple(dict.fromkeys([*source.classes, *self.card.classes]))
        source.check_can_hold(classes)
        return classes

    def relabelled(self, source: Source, guesses: Iterable[Guess]) -> Any:
        labels = np.concatenate([part.samples.labels for part in self.written_back(source, guesses)])
        return replace(source.samples, labels=labels, classes=self.classes_with(source), sources={})


def _label_photos(
    kind: type[Photos], card: ModelCard, photos: Sequence[np.ndarray], places: list[str], model: Model
) -> Guess:
    return kind.label(card, [card.image(photos[index], place) for index, place in enumerate(places)], model)


class PhotosToClassify(Photos):
    @staticmethod
    def label(card: ModelCard, images: list[np.ndarray], model: Model) -> Guess:
        samples, confidence = guess(card.unlabelled(Images(images)), model)
        return Guess(replace(samples, inputs=_blank([(1, 1)] * len(images))), confidence)

    def writer(self, out: Path, named: Format | None, formats: Sequence[Format]) -> Write:
        if asks_for_a_table(out, named):
            return self._write_table
        format, source = self.other_format(out, named, formats), self.source
        if format is None and source:
            self.classes_with(source)
            return lambda guesses, path: source.write(self.relabelled(source, guesses), path)
        if format is None or isinstance(format, ClassesFormat):
            check_folder_names(self.card.classes)
            return self._write_folders
        return lambda guesses, path: format.write(self.whole(guesses), path)

    def data(self, guesses: Iterable[Guess], named: Format | None) -> Any:
        if named:
            return named.data(self.whole(guesses))
        if self.source:
            return self.source.data(self.relabelled(self.source, guesses))
        names, classes, confidence = map(list, zip(*self._rows(guesses), strict=True))
        return {"names": names, "classes": classes, "confidence": confidence}

    def _rows(self, guesses: Iterable[Guess]) -> Iterator[tuple[object, str, float]]:
        for part, (samples, confidence) in zip(self.parts(), guesses, strict=True):
            for index, label, sureness in zip(part, samples.labels.tolist(), rounded(confidence), strict=True):
                yield self.details[index].name or index + 1, samples.classes[label], sureness

    def _write_table(self, guesses: Iterable[Guess], out: Path) -> None:
        write_spreadsheet(out, ["name", "class", "confidence"], self._rows(guesses))

    def _write_folders(self, guesses: Iterable[Guess], out: Path) -> None:
        """An image leaves the class's folder that it was in."""
        for part in self.contents(guesses, has_images=True):
            write_class_folders(replace(part, details=list(map(self._out_of_its_class, part.details))), out)

    def _out_of_its_class(self, details: Details) -> Details:
        folder, _, rest = str(details.name).partition("/")
        return replace(details, name=rest) if rest and folder in self.card.classes else details


class PhotosToSegment(Photos):
    @staticmethod
    def label(card: ModelCard, images: list[np.ndarray], model: Model) -> Guess:
        """A model holds a probability for each pixel and class, so a very large image is labelled at a smaller size."""
        most_pixels = min(MAX_TRAINED_PIXELS, MAX_PIXELS_TIMES_CLASSES // len(card.classes))
        shown = card.unlabelled(Images([_at_most(most_pixels, image) for image in images]))
        masks = [
            mask.ravel() if mask.shape == image.shape[:2] else sampled_mask(mask, image.shape[:2])
            for mask, image in zip(masks_of(shown.with_labels(model.predict(shown))), images, strict=True)
        ]
        blank = _blank(image.shape for image in images)
        return Guess(replace(shown, inputs=blank, labels=np.concatenate(masks)), np.zeros(0))

    def writer(self, out: Path, named: Format | None, formats: Sequence[Format]) -> Write:
        if named is None and out.suffix.lower() in SUFFIXES:
            raise UsageError(f"{out} would be one image, and even one mask goes into a folder: give it no ending")
        format, source = self.other_format(out, named, formats), self.source
        if format is None and source:
            self.classes_with(source)
            if isinstance(source, Masks):
                return lambda guesses, path: source.write_parts(self.written_back(source, guesses), path)
            return lambda guesses, path: source.write(self.relabelled(source, guesses), path)
        self._check_names()
        if isinstance(format, CocoFormat):
            return lambda guesses, path: write_coco(self.contents(guesses, has_images=False), path)
        if format is None or isinstance(format, MasksFormat):
            spelling = self.card.masks
            for name in self.card.classes:
                labelmap.check_spellable(name)
            write = spelling.write if spelling else write_masks
            return lambda guesses, path: write(self.contents(guesses, has_images=False), path)
        return lambda guesses, path: format.write(self.whole(guesses), path)

    def data(self, guesses: Iterable[Guess], named: Format | None) -> Any:
        check_fits_in_memory(self.name, self.sizes, are_masks=True)
        if named:
            return named.data(replace(self.whole(guesses), has_images=False))
        if self.source:
            return self.source.data(self.relabelled(self.source, guesses))
        masks, spelling = [mask for each in guesses for mask in masks_of(each.samples)], self.card.masks
        names = [details.name or number for number, details in enumerate(self.details, start=1)]
        return {"names": names, "masks": list(map(spelling.array if spelling else np.array, masks))}

    def _check_names(self) -> None:
        """A mask is named after its image, without the ending."""
        stems: dict[str, object] = {}
        for name in (details.name for details in self.details if details.name):
            other = stems.setdefault(str(Path(str(name)).with_suffix("")).casefold(), name)
            if other != name:
                raise UsageError(f"{quoted(str(other))} and {quoted(str(name))} would get one mask: rename one")


def _at_most(pixels: int, image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    if height * width <= pixels:
        return image
    factor = sqrt(pixels / (height * width))
    return averaged_image(image, (max(1, int(height * factor)), max(1, int(width * factor))))
