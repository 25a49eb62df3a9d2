"""Masks, a folder per class, and IDX, as plugins."""

from dataclasses import dataclass
from pathlib import Path

from noisybench.core.errors import UsageError
from noisybench.core.samples import IGNORE
from noisybench.formats.contents import Contents
from noisybench.formats.format import Format
from noisybench.formats.images.classes import IDX_BYTES, Idx, write_class_folders
from noisybench.formats.images.folders import read_folder
from noisybench.formats.images.fresh import write_masks
from noisybench.formats.images.voc import voc_root
from noisybench.formats.location import Location
from noisybench.formats.source import Source, count


@dataclass(frozen=True)
class _FolderFormat(Format):
    """`read_folder` tells masks from a folder per class."""

    def recognises(self, location: Location) -> bool:
        return location.path.is_dir()

    def read(self, location: Location) -> Source:
        if not location.path.is_dir() and not self.recognises(location):
            raise UsageError(f"{location.name} is a file, but the format {self.name} is a folder")
        return read_folder(location.path, location.options, location.images)


@dataclass(frozen=True)
class MasksFormat(_FolderFormat):
    """A folder with an image file for each mask."""

    name = "masks"
    tasks = ("segmentation",)
    holds = frozenset({"names", "colours", "images", "unlabelled"})

    def recognises(self, location: Location) -> bool:
        return location.path.is_dir() or bool(voc_root(location.path))

    def write(self, contents: Contents, out: Path) -> None:
        write_masks([contents], out)


@dataclass(frozen=True)
class ClassesFormat(_FolderFormat):
    """A folder of images for each class."""

    name = "classes"
    tasks = ("classification",)
    holds = frozenset({"names", "images", "unlabelled"})

    def cannot_hold(self, contents: Contents) -> list[str]:
        unlabelled = contents.samples.labels.tolist().count(IGNORE)
        return super().cannot_hold(contents) + [count(unlabelled, "unlabelled image")] * bool(unlabelled)

    def write(self, contents: Contents, out: Path) -> None:
        write_class_folders(contents, out)


@dataclass(frozen=True)
class IdxFormat(Format):
    """MNIST's files of labels and of images."""

    name = "idx"
    tasks = ("classification",)

    def recognises(self, location: Location) -> bool:
        return location.content.startswith(IDX_BYTES)

    def read(self, location: Location) -> Source:
        return Idx(location.path, location.content, location.images)
