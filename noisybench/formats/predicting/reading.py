"""From what `predict` is given to something that its model can label."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from noisybench.core.errors import UsageError, unknown
from noisybench.core.samples import Samples
from noisybench.formats.built_in import BUILT_IN
from noisybench.formats.contents import Details
from noisybench.formats.format import Format
from noisybench.formats.hub_loading import is_dataset
from noisybench.formats.images.coco.finding import coco_files
from noisybench.formats.images.layout import has_mask_folder, mask_and_image_folders, photos_beside_masks
from noisybench.formats.images.listing import ARRAY_SUFFIX, SUFFIXES, image_names
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.nnunet import is_nnunet
from noisybench.formats.images.photos import PhotoFiles
from noisybench.formats.images.voc import voc_root
from noisybench.formats.location import Location
from noisybench.formats.memory import is_a
from noisybench.formats.memory.arrays import photos_of
from noisybench.formats.predicting.base import ModelInput
from noisybench.formats.predicting.card import ModelCard
from noisybench.formats.predicting.photos import Photos, PhotosToClassify, PhotosToSegment
from noisybench.formats.predicting.records import from_records, is_labelled, is_strings
from noisybench.formats.predicting.sentences import Tokens
from noisybench.formats.predicting.text_files import OWN_FORMATS, read_untagged
from noisybench.formats.predicting.texts import Text, Texts
from noisybench.formats.reading import Data, is_path, read_all, require_images
from noisybench.formats.source import ReadOptions, Source, quoted
from noisybench.tasks import SEGMENTATION, TAGGING

IMAGES = "images"
"""The value of --input-format for images that have no labels."""
SECOND_CHANNEL = re.compile(r"_0001(\.\w+)$")
IN_MEMORY = "the data"


def read_texts(card: ModelCard, text: str | Sequence[str]) -> Texts:
    if card.task != TAGGING:
        raise UsageError(f"the model is for {card.task.name}, and cannot label text")
    # Going through a dict or a DataFrame would give the names of its fields.
    has_fields = isinstance(text, Mapping) or is_a(text, "pandas", "DataFrame")
    texts = [text] if isinstance(text, str) or has_fields or not isinstance(text, Iterable) else list(text)
    if not is_strings(texts):
        raise UsageError("text= takes a string, or a list of strings: pass a list of records or a DataFrame as data")
    return Texts(card, "the text", [Text({"text": each}) for each in texts])


def read_input(card: ModelCard, data: Data, options: ReadOptions, formats: Sequence[Format]) -> ModelInput:
    """A string is always a path."""
    own = options.for_set(0, 1)
    known = [*(OWN_FORMATS if card.task == TAGGING else [IMAGES]), *(each.name for each in formats)]
    if own.input_format not in (None, *known):
        raise unknown("input format", own.input_format, known)
    if not is_path(data):
        found = _untagged_data(card, data, own) if card.task == TAGGING else _arrays(card, data)
    elif not _exists(str(data)):
        hint = "; in Python, a string to label is passed as text=" * (card.task == TAGGING and isinstance(data, str))
        raise UsageError(f"cannot read {quoted(str(data))}: it does not exist{hint}")
    elif is_dataset(str(data)):
        found = None
    else:
        found = _unlabelled_files(card, Location(str(data), own), formats)
    if found is not None:
        return found
    (source,) = read_all([data], options, formats)
    if source.task != card.task:
        raise UsageError(f"{source.name} is {source.task.name} data, but the model is for {card.task.name}")
    return Tokens.of_source(card, source) if card.task == TAGGING else _photos_of_source(card, source)


def _exists(name: str) -> bool:
    try:
        return bool(name) and (is_dataset(name) or Path(name).exists())
    except OSError:  # A text that was meant to be labelled is too long for a file's name.
        return False


def _unlabelled_files(card: ModelCard, location: Location, formats: Sequence[Format]) -> ModelInput | None:
    """None for a set that the usual readers take."""
    plugins = [each for each in formats if each not in BUILT_IN]
    if location.options.input_format is None and any(each.recognises(location) for each in plugins):
        return None
    if card.task != TAGGING:
        return _image_files(card, location)
    if location.suffix in SUFFIXES:
        raise UsageError(f"{location.name} is an image, but the model tags text")
    return read_untagged(card, location)


def _untagged_data(card: ModelCard, data: Any, options: ReadOptions) -> ModelInput | None:
    if is_a(data, "pandas", "DataFrame"):
        rows = data.astype(object).where(data.notna(), None).to_dict("records")  # JSON has no NaN.
        data = [{str(key): _plain(value) for key, value in row.items()} for row in rows]
    elif is_a(data, "datasets", "Dataset"):
        data = data.to_list()
    if options.tag_column or options.input_format not in (None, *OWN_FORMATS) or not isinstance(data, list | tuple):
        return None
    if data and is_strings(data):
        raise UsageError("a list of strings may be texts or one sentence's tokens: pass text=[...], or [[...]]")
    return None if is_labelled(data, options) else from_records(card, IN_MEMORY, data, options)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


def _photos(card: ModelCard, name: str, photos: Sequence[np.ndarray], details: Sequence[Details], paths: Any) -> Photos:
    return (PhotosToSegment if card.task == SEGMENTATION else PhotosToClassify)(card, name, photos, details, paths)


def _arrays(card: ModelCard, data: Any) -> Photos | None:
    """One image, or several in a list, in one array, or under the key "images"."""
    if isinstance(data, Mapping):
        if set(data) != {IMAGES}:
            return None
        data = data[IMAGES] if _is_one_image(data[IMAGES]) else list(data[IMAGES])
    images = [data] if _is_one_image(data) else data
    if isinstance(data, Samples) or not isinstance(images, list | tuple | np.ndarray):
        return None
    if not len(images):
        raise UsageError(f"{IN_MEMORY} is empty")
    if any(map(is_path, images)):
        raise UsageError("a list of paths is not read: name one file or their folder, or pass the images themselves")
    return _photos(card, IN_MEMORY, photos_of(IN_MEMORY, map(_upright, images)), [Details()] * len(images), [])


def _is_one_image(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return data.ndim < 3 or (data.ndim == 3 and data.shape[2] <= 4)
    return is_a(data, "PIL.Image", "Image")


def _upright(image: Any) -> Any:
    """A photo that Pillow has opened gets the labels that its file would."""
    if not is_a(image, "PIL.Image", "Image"):
        return image
    from PIL import ImageOps

    return ImageOps.exif_transpose(image)


def _image_files(card: ModelCard, location: Location) -> Photos | None:
    """A folder per class is taken as plain images, since that needs no more memory than a part."""
    path, said = location.path, location.options.input_format
    if said not in (None, IMAGES, "classes") or location.images:
        return None
    if not path.is_dir():
        if path.suffix.lower() not in (*SUFFIXES, ARRAY_SUFFIX):
            return None
        folder, names = path.parent, [path.name]
    elif said is None and _has_masks(card, path):
        return None
    else:
        folder, names = path, image_names(path)
    if not names:
        raise UsageError(f"{path} has no images, and the model is for {card.task.name}")
    listed = set(names)
    if said is None and card.style and card.style.channels > 1:
        for name in filter(SECOND_CHANNEL.search, names):
            if SECOND_CHANNEL.sub(r"_0000\1", name) in listed and not any("_0004." in each for each in names):
                raise UsageError(
                    f"{folder / name} may be one channel of an image, as nnU-Net has them: "
                    f"join the channels, or pass --input-format {IMAGES}"
                )
    files = PhotoFiles([(folder / name, folder / name) for name in names])
    return _photos(card, location.name, files, [Details(name, image=folder / name) for name in names], [path])


def _has_masks(card: ModelCard, folder: Path) -> bool:
    if card.task != SEGMENTATION:
        return False
    if voc_root(folder) or is_nnunet(folder) or coco_files(folder):
        return True
    has_masks = has_mask_folder(folder) and mask_and_image_folders(folder)[0]
    return bool(has_masks or photos_beside_masks(image_names(folder)))


def _photos_of_source(card: ModelCard, source: Source) -> Photos:
    require_images(source)
    if isinstance(source, Masks):
        assert source.photos is not None
        photos, details = source.photos, list(map(source.details, range(len(source))))
    else:
        photos, details = source.samples.inputs.arrays, list(source.contents().details)
    found = _photos(card, source.name, photos, details, source.paths)
    found.source, found.description = source, source.description
    return found
