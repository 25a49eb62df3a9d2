"""Masks, a folder per class, and IDX, as plugins."""

from dataclasses import dataclass

from noisybench.core.errors import UsageError
from noisybench.formats.format import Format
from noisybench.formats.images.classes import IDX_BYTES, Idx
from noisybench.formats.images.folders import read_folder
from noisybench.formats.location import Location
from noisybench.formats.source import Source


@dataclass(frozen=True)
class _FolderFormat(Format):
    """`read_folder` tells masks from a folder per class."""

    def recognises(self, location: Location) -> bool:
        return location.path.is_dir()

    def read(self, location: Location) -> Source:
        if not location.path.is_dir():
            raise UsageError(f"{location.name} is a file, but the format {self.name} is a folder")
        return read_folder(location.path, location.options, location.images)


@dataclass(frozen=True)
class MasksFormat(_FolderFormat):
    """A folder with an image file for each mask."""

    name = "masks"
    tasks = ("segmentation",)


@dataclass(frozen=True)
class ClassesFormat(_FolderFormat):
    """A folder of images for each class."""

    name = "classes"
    tasks = ("classification",)


@dataclass(frozen=True)
class IdxFormat(Format):
    """MNIST's files of labels and of images."""

    name = "idx"
    tasks = ("classification",)

    def recognises(self, location: Location) -> bool:
        return location.content.startswith(IDX_BYTES)

    def read(self, location: Location) -> Source:
        return Idx(location.path, location.content, location.images)
