"""Recognising a format, and bringing several sets to one vocabulary of classes and features."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, product, repeat
from pathlib import Path
from typing import Any

import numpy as np

from noisybench.errors import UsageError, unknown
from noisybench.formats.classes import IDX_BYTES, ClassFolders, Idx, in_natural_order
from noisybench.formats.hub import is_saved_dataset, read_hub
from noisybench.formats.jsonl import JsonLines
from noisybench.formats.masks import IMAGE_FOLDERS, MASK_FOLDERS, MaskFolder, Masks, subfolder
from noisybench.formats.pixels import SUFFIXES, harmonised
from noisybench.formats.source import ReadOptions, Source, decode, read_bytes
from noisybench.formats.table import TokenTable
from noisybench.inputs import Sentences, Vocabulary
from noisybench.samples import IGNORE, Samples, label_dtype
from noisybench.tasks import SEGMENTATION, TAGGING
from noisybench.tasks.tagging import bio_classes, entity_types

FORMATS = ("conll", "csv", "jsonl", "masks", "classes", "idx", "hf")
HUB_ID = re.compile(r"[\w][\w.-]*/[\w-]+(?:\.\d[\w.-]*)?(:[\w.-]+)?(@\w+)?")
JSON_START = re.compile(r'^[ \ufeff]*(\[\s*)?\{\s*"[^"\n]*"\s*:', re.MULTILINE)
LONG_SENTENCE = 200
MIN_SEGMENTED_SIDE = 9
log = logging.getLogger("noisybench")


def read_one(location: str | Path, options: ReadOptions, images: Path | None = None) -> Source:
    """One labelled set, in any format."""
    spec, path, wanted = str(location), Path(location), options.input_format
    if wanted not in (None, *FORMATS):
        raise unknown("input format", str(wanted), FORMATS)
    if images and not images.exists():
        raise UsageError(f"{images} does not exist")
    saved = path if path.exists() else Path(spec.partition("@")[0])
    is_id = not saved.exists() and (spec.startswith("hf:") or (HUB_ID.fullmatch(spec) and not path.parent.exists()))
    if wanted == "hf" or is_id or is_saved_dataset(saved):
        return read_hub(spec, options)
    if path.is_dir():
        named = subfolder(path, MASK_FOLDERS) or subfolder(path, IMAGE_FOLDERS)
        loose = any(file.suffix.lower() in SUFFIXES and file.name[0] != "." for file in path.iterdir())
        if wanted == "masks" or (wanted != "classes" and (named or loose or images)):
            return MaskFolder(path, images, options)
        return ClassFolders(path, certain=wanted == "classes")
    if path.suffix.lower() in SUFFIXES:
        raise UsageError(f"{path} is one image: name the folder that holds the masks")
    content = read_bytes(path)
    if wanted == "idx" or content.startswith(IDX_BYTES):
        return Idx(path, content, images)
    if content.startswith(b"PK\3\4"):
        raise UsageError(f"{path} is a workbook or an archive: save its table as CSV")
    text = decode(path, content, options.encoding)
    if wanted == "jsonl" or (wanted is None and JSON_START.search(text, 0, 1000)):
        return JsonLines(path, text, options)
    return TokenTable(path, text, options)


def read_all(locations: Sequence[str | Path], options: ReadOptions) -> list[Source]:
    """Sets of one task. `options.images` is one folder for all, or one for each."""
    if len(options.images) not in (0, 1, len(locations)):
        raise UsageError(f"give --images once for all sets, or once for each of the {len(locations)}")
    folders = cycle(map(Path, options.images)) if options.images else repeat(None)
    sources = [read_one(location, options, images) for location, images in zip(locations, folders, strict=False)]
    for source in sources:
        if source.samples.task != sources[0].samples.task:
            tasks = f"{sources[0].name} is {sources[0].samples.task.name} data, but {source.name} is"
            raise UsageError(f"{tasks} {source.samples.task.name} data")
    # Whether 255 is the object or unlabelled is decided for each set, and they must not disagree.
    masks = [source for source in sources if isinstance(source, Masks)]
    for binary, void in product((s for s in masks if s.is_binary), (s for s in masks if s.ignores_white)):
        if options.ignore is None:
            raise UsageError(
                f"255 is the object in {binary.name}, but {void.name} has other values too: pass --ignore 255 or none"
            )
    return sources


def announce(sources: Sequence[Source], training: bool = False) -> None:
    """Say what the readers chose. It comes after the checks, so that an error is the only line."""
    for source in sources:
        log.info("%s (%s): %s", source.name, count(len(source.samples), "sample"), source.description)
        if source.samples.task == TAGGING and len(source.samples) == 1 and len(source.samples.labels) > LONG_SENTENCE:
            log.warning(
                "%s has no sentence breaks; if a column marks them, name it with --sentence-column", source.name
            )
    texts = [source.samples.inputs for source in sources if source.samples.task == TAGGING]
    if training and any(each.vocabulary.pos for each in texts) and not _share_pos(texts):
        log.info("POS tags are not used, since not all sets have the same kind")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def require_inputs(sources: Sequence[Source]) -> None:
    for source in sources:
        if not source.has_images:
            raise UsageError(f"{source.name} has labels but no images: name those with --images")
        if source.samples.labels.max() == IGNORE:
            raise UsageError(f"{source.name} has no labels: every value in it is ignored")


def require_trainable(sources: Sequence[Source]) -> None:
    """A U-Net shrinks a tiny image to one pixel, where torch's bf16 convolution gives wrong gradients."""
    require_inputs(sources)
    for source in (source for source in sources if source.samples.task == SEGMENTATION):
        for index, image in enumerate(source.samples.inputs.arrays):
            if max(image.shape[:2]) < MIN_SEGMENTED_SIDE:
                raise UsageError(
                    f"{source.name}, {source.place(index)}: one side must be {MIN_SEGMENTED_SIDE} pixels or more"
                )


def _classes(sets: Sequence[Samples], options: ReadOptions) -> tuple[str, ...]:
    if sets[0].task == TAGGING:
        names = {name.casefold(): name for samples in reversed(sets) for name in entity_types(samples.classes)}
        return bio_classes(names[key] for key in sorted(names))
    found = [name for samples in sets for name in samples.classes]
    classes = tuple(dict.fromkeys(found)) if options.colour_map else in_natural_order(found)
    if options.background is None or sets[0].task != SEGMENTATION:
        return classes
    # In masks of only 0 and 255, the value 255 has become class 1.
    background = "1" if options.background == "255" and set(classes) <= {"0", "1"} else options.background
    if background not in classes:
        raise unknown("background class", background, classes)
    return (background, *(name for name in classes if name != background))


def with_classes(samples: Samples, classes: tuple[str, ...]) -> Samples:
    """The same labels under other classes. Entity types match whatever their letter case."""
    if samples.classes == classes:
        return samples
    key = str.casefold if samples.task == TAGGING else str
    index = {key(name): number for number, name in enumerate(classes)}
    table = np.array([*(index[key(name)] for name in samples.classes), IGNORE], dtype=label_dtype(classes))
    return replace(samples, labels=table[samples.labels], classes=classes)


def _share_pos(sets: Sequence[Sentences]) -> bool:
    """Whether all sets have POS tags, and from the same tag set."""
    tag_sets = [set(each.vocabulary.pos or ()) for each in sets]
    return all(2 * len(tags & tag_sets[0]) > min(len(tags), len(tag_sets[0])) > 1 for tags in tag_sets)


def _one_vocabulary(sets: Sequence[Sentences]) -> list[Sentences]:
    if len(sets) == 1:
        return list(sets)
    if not _share_pos(sets):
        sets = [replace(each, vocabulary=Vocabulary(each.vocabulary.words, None)) for each in sets]
    joined, bounds = Sentences.concat(sets), np.cumsum([len(each.tokens) for each in sets])
    parts = np.split(joined.tokens, bounds[:-1])
    return [Sentences(joined.vocabulary, tokens.copy(), each.offsets) for tokens, each in zip(parts, sets, strict=True)]


def together(sources: Sequence[Source], options: ReadOptions) -> list[Samples]:
    """The sources' samples with the same classes, and only the features that all have."""
    sets = [source.samples for source in sources]
    classes = _classes(sets, options)
    join = _one_vocabulary if sets[0].task == TAGGING else harmonised
    inputs = join([samples.inputs for samples in sets])
    return [with_classes(replace(samples, inputs=each), classes) for samples, each in zip(sets, inputs, strict=True)]


def read(*locations: str | Path, **options: Any) -> list[Samples]:
    """Labelled sets in any format, with the same classes and features. `options` are those of `ReadOptions`."""
    reading = ReadOptions.of(options)
    sources = read_all(locations, reading)
    require_inputs(sources)
    return together(sources, reading)
