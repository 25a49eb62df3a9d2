"""Classified images: a folder per class, and IDX files."""

from __future__ import annotations

import math
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import shorten

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.inputs import Images
from noisybench.core.samples import IGNORE, Samples
from noisybench.formats.contents import Contents, Details
from noisybench.formats.file_bytes import read_bytes, write_bytes
from noisybench.formats.images.files import read_picture
from noisybench.formats.images.fresh import Sample, image_of
from noisybench.formats.images.pixels import photo
from noisybench.formats.source import MAX_CLASSES, MAX_IDX_BYTES, Source, check_limit, quoted
from noisybench.formats.trees import copy_files, copy_tree
from noisybench.tasks.classification.task import CLASSIFICATION

FOLDER_NAME = re.compile(r"[^./\\\0][^/\\\0]*")
"""One that starts with a dot would be hidden."""
IDX_BYTES = b"\0\0\x08"


def in_natural_order(names: Sequence[str] | set[str]) -> tuple[str, ...]:
    """Numbers by their value, then words."""
    return tuple(sorted(set(names), key=lambda name: (int(name) if re.fullmatch(r"-?\d+", name) else math.inf, name)))


def classified(where: str, photos: Sequence[np.ndarray], names: Sequence[str | None]) -> Samples:
    """None is an unlabelled image."""
    classes = in_natural_order({name for name in names if name is not None})
    if not classes:
        raise UsageError(f"{where} has no labelled images")
    check_limit(where, len(classes), "classes", MAX_CLASSES)
    index = {None: IGNORE} | {name: number for number, name in enumerate(classes)}
    return Samples(CLASSIFICATION, Images(photos), np.array([index[name] for name in names]), classes)


class ClassFolders(Source):
    is_folder = True

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self.name, self.paths = str(path), [path]
        self.files = list(map(Path, names))
        if loose := [file for file in self.files if len(file.parts) == 1]:
            raise UsageError(f"{path / loose[0]} is in no class's folder")
        photos = [photo(read_picture(path / file)) for file in self.files]
        self.samples = classified(self.name, photos, [file.parts[0] for file in self.files])
        self.description = f"a folder per class: {shorten(', '.join(self.samples.classes), 60)}"

    def place(self, sample: int, element: int = 0) -> str:
        return self.files[sample].as_posix()

    def write(self, relabelled: Samples, out: Path) -> None:
        """A file whose name is taken in its new folder gets its old class in front."""
        root, names = self.paths[0], (relabelled.classes[label] for label in relabelled.labels)
        moved = {file: name for file, name in zip(self.files, names, strict=True) if name != file.parts[0]}
        copy_tree(root, out, leave_out=frozenset(root / file for file in moved))
        for file, name in moved.items():
            target = out.joinpath(name, *file.parts[1:])
            while target.exists():
                target = target.with_name(f"{file.parts[0]}-{target.name}")
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / file, target)

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        copy_files(self.paths[0], [self.files[index] for index in chosen], out)

    def contents(self) -> Contents:
        details = [Details("/".join(file.parts[1:]), image=self.paths[0] / file) for file in self.files]
        return Contents(self.samples, details)


def check_folder_names(classes: Sequence[str]) -> None:
    for name in classes:
        if not FOLDER_NAME.fullmatch(name):
            raise UsageError(f"a folder cannot be named after the class {quoted(name)}: rename it")


def write_class_folders(contents: Contents, out: Path) -> None:
    """A file whose name is taken gets its number in front."""
    if not contents.has_images:
        raise UsageError("classes mean nothing without their images: name those with --images")
    samples = contents.samples
    check_folder_names(samples.classes)
    for index in np.flatnonzero(samples.labels != IGNORE).tolist():
        name, image = image_of(contents, index, index + 1)
        folder = out / samples.classes[samples.labels[index]]
        while (folder / name).exists():
            name = name.with_name(f"{index + 1}-{name.name}")
        Sample(name, samples.labels[index : index + 1], image).save_image(folder)


def read_idx(path: Path, content: bytes | None = None) -> np.ndarray:
    content = read_bytes(path, MAX_IDX_BYTES) if content is None else content
    start = 4 + 4 * (content[3] if len(content) > 3 else 0)
    shape = [int.from_bytes(content[at : at + 4]) for at in range(4, start, 4)]
    if not content.startswith(IDX_BYTES) or len(content) != start + math.prod(shape):
        raise UsageError(f"{path} is not a whole IDX file of bytes")
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)


class Idx(Source):
    """A file of labels. Its images are in the file of the matching name, unless they are given."""

    def __init__(self, path: Path, content: bytes, images: Path | None) -> None:
        labels = read_idx(path, content)
        if labels.ndim != 1:
            raise UsageError(f"{path} holds images: name the IDX file of their labels instead")
        beside = path.with_name(path.name.replace("labels", "images").replace("idx1", "idx3"))
        images = images or (beside if beside != path and beside.is_file() else None)
        self.name, self.header = str(path), content[:8]
        self.paths = [path, images] if images else [path]
        self.has_images = images is not None
        pixels = read_idx(images) if images else np.zeros((len(labels), 1, 1), dtype=np.uint8)
        if len(pixels) != len(labels) or pixels.ndim < 3 or pixels.shape[3:] not in ((), (1,), (3,)):
            raise UsageError(f"{images} does not hold the {len(labels)} images that {path} labels")
        photos = list(pixels if pixels.ndim == 4 else pixels[..., None])
        self.samples = classified(self.name, photos, list(map(str, labels.tolist())))
        self.description = f"IDX labels, with the images of {images}" if images else "IDX labels"

    def place(self, sample: int, element: int = 0) -> str:
        return f"image {sample + 1}"

    def check_can_hold(self, classes: tuple[str, ...]) -> None:
        for name in classes:
            if not name.isdecimal() or int(name) > 255:
                raise UsageError(f"{self.name} is an IDX file, and cannot hold the class '{name}'")

    def write(self, relabelled: Samples, out: Path) -> None:
        write_bytes(out, self.header + np.array(relabelled.classes, dtype=np.uint8)[relabelled.labels].tobytes())

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        """As a folder per class, since IDX labels mean nothing without a second file of their images."""
        details = [Details(f"{index + 1}.png") for index in range(len(self))]
        write_class_folders(replace(self.contents(), details=details).take(chosen), out)
