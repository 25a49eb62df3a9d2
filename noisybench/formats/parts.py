"""Taking a set part by part, so that it need not fit in memory. A set that is in memory anyway is one part."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.inputs import Images
from noisybench.core.samples import IGNORE, Samples, concat
from noisybench.formats.images.limits import check_fits_in_memory
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.pixels import Style
from noisybench.formats.joining import joint_classes, together
from noisybench.formats.source import Part, ReadOptions, Source

PART_PIXELS = 2**22


class SetInParts(ABC):
    """A source's samples, with the classes and features that it shares with a command's other sets."""

    source: Source
    classes: tuple[str, ...]
    has_parts: ClassVar[bool] = False
    """Whether its source can be read and written in more than one part."""

    @property
    @abstractmethod
    def sizes(self) -> np.ndarray:
        """How many elements each sample has."""

    @property
    @abstractmethod
    def labelled(self) -> np.ndarray:
        """How many elements of each sample are not IGNORE."""

    @abstractmethod
    def take(self, indices: np.ndarray) -> Samples: ...

    def check_fits(self, indices: np.ndarray) -> None:  # noqa: B027
        """Refuse these samples if they are too many to take at once."""

    def whole(self) -> Samples:
        return self.take(np.arange(len(self)))

    @abstractmethod
    def keys(self) -> list[str]:
        """The digest of each sample's input."""

    def split(self, indices: np.ndarray) -> Iterator[np.ndarray]:
        """The indices in their order, cut so that each part's samples fit in memory with ease."""
        if len(indices):
            yield indices

    def __len__(self) -> int:
        return len(self.source)

    def __iter__(self) -> Iterator[Part]:
        return (Part(indices, self.take(indices)) for indices in self.split(np.arange(len(self))))


@dataclass(eq=False)
class _InMemory(SetInParts):
    source: Source
    samples: Samples

    def __post_init__(self) -> None:
        self.classes = self.samples.classes

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.samples.offsets)

    def take(self, indices: np.ndarray) -> Samples:
        return self.samples if np.array_equal(indices, np.arange(len(self))) else self.samples.take(indices)

    @property
    def labelled(self) -> np.ndarray:
        return np.array(list(map(np.count_nonzero, self.samples.per_sample(self.samples.labels != IGNORE))))

    def keys(self) -> list[str]:
        return [digest(self.samples.inputs[index]) for index in range(len(self))]


@dataclass(eq=False)
class _OnDisk(SetInParts):
    """With no `style`, the samples' images are blank."""

    source: Masks
    classes: tuple[str, ...]
    style: Style | None
    has_parts = True

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.prod(self.source.shapes, axis=1)

    def check_fits(self, indices: np.ndarray) -> None:
        check_fits_in_memory(self.source.name, self.sizes[indices].tolist(), are_masks=True)

    def take(self, indices: np.ndarray) -> Samples:
        self.check_fits(indices)
        samples = self.source.without_photos(indices.tolist(), self.classes)
        if self.style is None:
            return samples
        return replace(samples, inputs=Images([self._photo(index) for index in indices.tolist()]))

    def _photo(self, index: int) -> np.ndarray:
        assert self.style is not None
        return self.style.convert(self.source.photo(index))

    @property
    def labelled(self) -> np.ndarray:
        return self.source.labelled

    def keys(self) -> list[str]:
        assert self.style is not None
        return [
            key if self.style.suits(look) else digest(self._photo(index))
            for index, (look, key) in enumerate(self.source.looks_and_keys)
        ]

    def split(self, indices: np.ndarray) -> Iterator[np.ndarray]:
        ends = np.cumsum(self.sizes[indices])
        part_of = (ends - 1) // PART_PIXELS
        if len(indices):
            yield from np.split(indices, np.flatnonzero(np.diff(part_of)) + 1)


def joined(parts: Iterable[Part]) -> Samples:
    """The whole set again, in its own order."""
    indices, samples = zip(*parts, strict=True)
    return samples[0] if len(samples) == 1 else concat(samples).take(np.argsort(np.concatenate(indices)))


def in_parts(
    sources: Sequence[Source], options: ReadOptions, images: bool = True, classes: tuple[str, ...] = ()
) -> list[SetInParts]:
    """As `together`, but masks stay on disk until they are taken. Without `images`, their photos are never decoded."""
    masks = [source for source in sources if isinstance(source, Masks)]
    if len(masks) < len(sources) or not options.in_parts:
        return [_InMemory(*each) for each in zip(sources, together(sources, options, classes), strict=True)]
    classes, style = classes or joint_classes(sources, options), None
    if images and all(source.has_images for source in masks):
        style = Style.of([[look for look, _ in source.looks_and_keys] for source in masks])
    return [_OnDisk(source, classes, style) for source in masks]
