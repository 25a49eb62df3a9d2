"""Finding a folder's masks and photos by their names."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from noisybench.core.errors import UsageError
from noisybench.formats.images.listing import ARRAY_SUFFIX, JPEG_SUFFIXES, SUFFIXES
from noisybench.formats.images.pairing import pair

IMAGE_FOLDERS = ("images", "image", "imgs", "img", "jpegimages")
MASK_FOLDERS = ("masks", "mask", "labels", "annotations", "segmentationclass")
IMAGE_WORDS = {*IMAGE_FOLDERS, "photo", "photos"}
MASK_WORDS = {*MASK_FOLDERS, "label", "annotation", "ann", "gt", "truth", "groundtruth", "seg", "segmentation"}


def _words(name: str) -> list[str]:
    """imagesTr, train_masks and GroundTruth each have two."""
    return [word.lower() for word in re.findall(r"\d+|[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", name)]


def _other_words(name: str) -> list[str]:
    return [word for word in _words(name) if word not in IMAGE_WORDS and word not in MASK_WORDS]


def mask_and_image_folders(folder: Path) -> tuple[Path | None, Path | None]:
    """The subfolders that are named as such, like masks/ and images/, or labelsTr/ and imagesTr/."""
    subfolders = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))
    by_name = {path.name.lower(): path for path in subfolders}
    usual_masks, usual_images = (
        [by_name[name] for name in names if name in by_name][:1] for names in (MASK_FOLDERS, IMAGE_FOLDERS)
    )
    like_masks = [path for path in subfolders if MASK_WORDS.intersection(_words(path.name))]
    like_images = [
        path for path in subfolders if IMAGE_WORDS.intersection(_words(path.name)) and path not in like_masks
    ]
    # With no images beside it, a folder such as with_mask/ may be a class.
    masks = usual_masks or (like_masks if like_images else [])
    if not masks:
        return None, next(iter(usual_images), None)
    matching = [path for path in like_images if _other_words(path.name) == _other_words(masks[0].name)]
    images = usual_images or matching or (like_images if len(like_images) == 1 and not usual_masks else [])
    if len(masks) > 1:
        with_images = f" with --images {images[0]}" if images else ""
        raise UsageError(f"{folder} has several folders of masks: name one, such as {masks[0]}{with_images}")
    return masks[0], next(iter(images), None)


def has_mask_folder(folder: Path) -> bool:
    """Whether a subfolder that is named as such has images. Those of COCO's panoptic format are no masks of classes."""
    named = (path for path in folder.iterdir() if path.is_dir() and MASK_WORDS.intersection(_words(path.name)))
    files = (file for subfolder in named for file in subfolder.rglob("*") if "panoptic" not in file.parent.name)
    return any(file.suffix.lower() in (*SUFFIXES, ARRAY_SUFFIX) for file in files)


def photos_beside_masks(names: Sequence[str]) -> dict[str, str]:
    """Each mask's photo, if the files are pairs such as a_mask.png and a.png, or a.png and a.jpg."""
    lossless = [name for name in names if PurePosixPath(name).suffix.lower() not in JPEG_SUFFIXES]
    marked = [name for name in lossless if MASK_WORDS.intersection(_words(PurePosixPath(name).stem))]
    masks = marked or lossless
    photos = sorted(set(names) - set(masks))
    if not masks or len(photos) < len(masks):
        return {}
    try:
        partners = pair(list(map(_unmarked, masks)), list(map(_unmarked, photos)), "", "")
    except UsageError:
        return {}
    return {mask: photos[partner] for mask, partner in zip(masks, partners, strict=True)}


def _unmarked(name: str) -> str:
    """It starts with a dash, since case1/mask.png has no other word."""
    path = PurePosixPath(name)
    return f"{path.parent}/-{'-'.join(_other_words(path.stem))}"
