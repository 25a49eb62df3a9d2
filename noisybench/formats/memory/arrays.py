"""`Samples`, and images with their masks or classes as arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.samples import IGNORE, Samples
from noisybench.formats.contents import Contents
from noisybench.formats.format import ContentsSource, Format
from noisybench.formats.images.classes import classified
from noisybench.formats.images.formats import ClassesFormat, MasksFormat
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.picture import Picture
from noisybench.formats.images.pixels import photo
from noisybench.formats.joining import with_classes
from noisybench.formats.source import Part, ReadOptions, Source, quoted
from noisybench.formats.text.formats import JsonLinesFormat

WRITTEN_AS: tuple[Format, ...] = (JsonLinesFormat(), MasksFormat(), ClassesFormat())
NOT_RGB = ("P", "PA", "CMYK", "YCbCr", "HSV", "LAB")
"""The modes of Pillow whose values would be mistaken for grey, or for red, green and blue."""


class SamplesSource(ContentsSource):
    def __init__(self, name: str, samples: Samples) -> None:
        if not len(samples):
            raise UsageError(f"{name} is empty")
        plain = Samples(samples.task, samples.inputs, samples.labels, samples.classes, sources=samples.sources)
        super().__init__(name, Contents(plain), next(each for each in WRITTEN_AS if each.works_on(samples.task.name)))
        self.description = "samples in memory"

    def data(self, relabelled: Samples) -> Any:
        """Its own classes keep their numbers."""
        classes = tuple(dict.fromkeys([*self.classes, *relabelled.classes]))
        return replace(self.samples, labels=with_classes(relabelled, classes).labels, classes=classes)

    def contents(self) -> Contents:
        return replace(super().contents(), left_out=["the further labellings"] * bool(self.samples.sources))


class ArrayMasks(Masks):
    has_file_names = False

    def __init__(self, name: str, given: Mapping[str, Any], options: ReadOptions) -> None:
        self.name, self.paths, self.given = name, [], given
        self.arrays = [np.asarray(mask) for mask in given["masks"]]
        self.names = [f"mask {index + 1}" for index in range(len(self.arrays))]
        for own_name, array in zip(self.names, self.arrays, strict=True):
            _check_shape(f"{name}: {own_name}", array)
        self.load(None if given.get("images") is None else photos_of(name, given["images"]), options)

    def mask(self, index: int) -> Picture:
        return Picture(self.arrays[index])

    def contents(self) -> Contents:
        return Contents(self.samples, has_images=self.has_images)

    def write_parts(self, parts: Iterable[Part], out: Path) -> None:
        classes, masks = self.classes, self.samples.per_sample(self.samples.labels)
        for indices, relabelled in parts:
            if classes != relabelled.classes:
                classes = relabelled.classes
                masks = self.samples.per_sample(with_classes(self.samples, classes).labels)
            for index, mask in zip(indices.tolist(), relabelled.per_sample(relabelled.labels), strict=True):
                masks[index] = mask
        whole = replace(self.samples, labels=np.concatenate(masks), classes=classes)
        MasksFormat().write(self.contents().with_samples(whole), out)

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        MasksFormat().write(self.contents().take(chosen), out)

    def data(self, relabelled: Samples) -> Any:
        masks = list(self.arrays)
        for index, mask in self.changed_masks([Part(np.arange(len(self)), relabelled)]):
            masks[index] = mask.values
        return {**self.given, "masks": _like(self.given["masks"], masks)}

    def some_data(self, chosen: Sequence[int]) -> Any:
        return _some(self.given, chosen)


class ArrayClasses(SamplesSource):
    def __init__(self, name: str, given: Mapping[str, Any]) -> None:
        self.given = given
        self.cells = [each.item() if hasattr(each, "item") and not np.ndim(each) else each for each in given["classes"]]
        for index, cell in enumerate(self.cells):
            if type(cell) not in (int, str, type(None)):
                raise UsageError(f"{name}: class {index + 1} is {quoted(repr(cell))}, not a name or a whole number")
        self.is_text = any(isinstance(cell, str) for cell in self.cells)
        has_images = given.get("images") is not None
        photos = photos_of(name, given["images"]) if has_images else [np.zeros((1, 1, 1), np.uint8)] * len(self.cells)
        super().__init__(
            name, classified(name, photos, [None if each in (None, IGNORE) else str(each) for each in self.cells])
        )
        self.description, self.has_images = "a class for each image", has_images

    def contents(self) -> Contents:
        return replace(super().contents(), has_images=self.has_images)

    def check_can_hold(self, classes: tuple[str, ...]) -> None:
        for name in classes:
            if not (self.is_text or name.removeprefix("-").isdecimal()):
                raise UsageError(f"{self.name} has no number for the class {quoted(name)}")

    def data(self, relabelled: Samples) -> Any:
        values = [name if self.is_text else int(name) for name in relabelled.classes]
        pairs = zip(self.cells, relabelled.labels.tolist(), strict=True)
        cells = [cell if label == IGNORE else values[label] for cell, label in pairs]
        return {**self.given, "classes": _like(self.given["classes"], cells)}

    def some_data(self, chosen: Sequence[int]) -> Any:
        return _some(self.given, chosen)


def is_arrays(given: Mapping[str, Any]) -> bool:
    return set(given) - {"images"} in ({"masks"}, {"classes"})


def read_arrays(name: str, given: Mapping[str, Any], options: ReadOptions) -> Source:
    if not is_arrays(given):
        raise UsageError(f"{name} must have 'masks' or 'classes', and may have 'images', but it has {list(given)}")
    lengths = {key: len(values) for key, values in given.items() if values is not None}
    if len(set(lengths.values())) > 1:
        raise UsageError(f"{name} has " + " but ".join(f"{length:,} {key}" for key, length in lengths.items()))
    if not any(lengths.values()):
        raise UsageError(f"{name} is empty")
    return ArrayMasks(name, given, options) if "masks" in given else ArrayClasses(name, given)


def photos_of(name: str, images: Iterable[Any]) -> list[np.ndarray]:
    arrays = [np.asarray(each.convert("RGB") if getattr(each, "mode", "") in NOT_RGB else each) for each in images]
    for index, array in enumerate(arrays):
        _check_shape(f"{name}: image {index + 1}", array)
    return [photo(Picture(array)) for array in arrays]


def _check_shape(where: str, array: np.ndarray) -> None:
    if array.dtype.kind not in "buif" or array.ndim not in (2, 3) or array.shape[2:] > (4,) or not array.size:
        wanted = "numbers of shape (height, width) or (height, width, channels)"
        raise UsageError(f"{where} must be {wanted}, but it is {array.dtype} of shape {array.shape}")


def _like(given: Any, values: list[Any]) -> Any:
    """One array if that was given, and else a list."""
    if not isinstance(given, np.ndarray) or given.dtype == object:
        return values
    # A longer name would be cut to the length of the given ones.
    return np.array(values) if given.dtype.kind == "U" else np.array(values, given.dtype)


def _some(given: Mapping[str, Any], chosen: Sequence[int]) -> dict[str, Any]:
    def part(values: Any) -> Any:
        listed = list(values)
        return _like(values, [listed[index] for index in chosen])

    return {key: None if values is None else part(values) for key, values in given.items()}
