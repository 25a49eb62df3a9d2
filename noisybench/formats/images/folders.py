"""Telling a folder of masks from a folder per class."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path, PurePosixPath
from statistics import fmean

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.formats.images.classes import ClassFolders
from noisybench.formats.images.files import read_picture
from noisybench.formats.images.layout import MASK_FOLDERS, mask_and_image_folders, photos_beside_masks
from noisybench.formats.images.limits import check_total_pixels
from noisybench.formats.images.listing import JPEG_SUFFIXES, image_names
from noisybench.formats.images.mask_folder import MaskFolder
from noisybench.formats.images.nnunet import NnUnetFolder, is_nnunet
from noisybench.formats.images.pairing import pair
from noisybench.formats.images.voc import VocFolder, voc_root
from noisybench.formats.source import ReadOptions, Source

SPLITS = {"train", "training", "val", "valid", "validation", "dev", "test", "testing"}
MOST_MASK_FOLDERS = 8
"""A folder with more subfolders is not searched for one that holds the masks of another."""
MASK_DETAIL, PHOTO_DETAIL = 0.15, 0.3
MOST_MASK_LEVELS = 100
"""The values in all of one mask's channels. A photo has more, even if it is mostly flat."""


def read_folder(path: Path, options: ReadOptions, images: Path | None) -> Source:
    said_classes = options.input_format == "classes"
    if not said_classes and voc_root(path):
        return VocFolder(path, images, options)
    if not said_classes and is_nnunet(path):
        return NnUnetFolder(path, images, options)
    if not said_classes and (
        options.input_format == "masks" or options.colour_map or images or _is_named_as_masks(path)
    ):
        return MaskFolder(path, images, options)
    names = image_names(path)
    check_total_pixels(path, ((path / name,) * 2 for name in names))
    if names and not said_classes:
        _refuse_possible_masks(path, names)
    return ClassFolders(path, names)


def _is_named_as_masks(path: Path) -> bool:
    mask_folder, image_folder = mask_and_image_folders(path)
    if image_folder:
        return True
    names = image_names(path)
    if any("/" not in name for name in names) or (mask_folder and not _is_class(mask_folder, names)):
        return True
    _refuse_splits(path, names)
    return bool(photos_beside_masks(names))


def _is_class(folder: Path, names: list[str]) -> bool:
    """Whether it is a class that is called "mask", as one of faces may be: it has JPEGs, and is not alone."""
    own = [name for name in names if name.startswith(f"{folder.name}/")]
    has_jpegs = any(PurePosixPath(name).suffix.lower() in JPEG_SUFFIXES for name in own)
    return folder.name.lower() == "mask" and has_jpegs and len(own) < len(names)


def _refuse_splits(path: Path, names: list[str]) -> None:
    folders = sorted({name.partition("/")[0] for name in names})
    if folders and all(folder.lower() in SPLITS for folder in folders):
        raise UsageError(f"{path} holds whole splits: name one, such as {path / folders[0]}")


def _refuse_possible_masks(path: Path, names: list[str]) -> None:
    if all(_has_class_numbers(values) or _has_a_few_flat_areas(values) for values in _about_twenty(path, names)):
        raise UsageError(f"{path} could hold masks, or a folder per class: say which with --input-format")
    for file in map(PurePosixPath, names):
        if len(file.parts) > 2 and file.parent.name.lower() in MASK_FOLDERS:
            raise _may_be_masks(path, str(path / file.parent.parent))
    inside = defaultdict(list)
    for name in names:
        folder, _, rest = name.partition("/")
        inside[path / folder].append(rest)
    if len(inside) <= MOST_MASK_FOLDERS:
        detail = {folder: fmean(map(_detail, _about_twenty(folder, files))) for folder, files in inside.items()}
        for masks, photos in permutations(inside, 2):
            look_so = detail[masks] < MASK_DETAIL and detail[photos] > PHOTO_DETAIL
            if look_so and _pair_up(inside[masks], inside[photos]):
                raise _may_be_masks(path, f"{masks} with --images {photos}")


def _may_be_masks(path: Path, advice: str) -> UsageError:
    return UsageError(f"{path} seems to hold masks: name {advice}, or pass --input-format classes")


def _has_class_numbers(values: np.ndarray) -> bool:
    return values.ndim == 2 and bool(((values < 64) | (values == 255)).all())


def _has_a_few_flat_areas(values: np.ndarray) -> bool:
    """As a mask has, also in colours or in spread greys."""
    return _detail(values) < MASK_DETAIL and len(np.unique(values)) <= MOST_MASK_LEVELS


def _detail(values: np.ndarray) -> float:
    """The share of pixels that differ from the one above them."""
    return np.count_nonzero(values[1:] != values[:-1]) / values.size


def _about_twenty(folder: Path, names: list[str]) -> Iterator[np.ndarray]:
    return (read_picture(folder / name).values for name in names[:: len(names) // 20 + 1])


def _pair_up(names: list[str], others: list[str]) -> bool:
    try:
        return bool(pair(names, others, "", ""))
    except UsageError:
        return False
