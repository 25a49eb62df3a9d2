"""Hugging Face datasets of any task, by id or from `save_to_disk`. They are written with `save_to_disk`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.samples import IGNORE, Samples
from noisybench.formats.contents import Contents, Details
from noisybench.formats.hub_table import Table
from noisybench.formats.images import labelmap
from noisybench.formats.images.classes import classified
from noisybench.formats.images.colour_map import ColourMap, from_labelmap
from noisybench.formats.images.files import File, pixel_count, read_picture
from noisybench.formats.images.limits import check_total_pixels
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.picture import Picture
from noisybench.formats.source import Part, ReadOptions, Source
from noisybench.formats.text.cells import with_items
from noisybench.formats.text.column_names import by_name
from noisybench.formats.text.details import contents_of
from noisybench.formats.text.notation import parse_names
from noisybench.formats.text.records import SentenceRecords

KIND = "Hugging Face dataset"
SIGNATURES = {b"\x89PNG": ".png", b"\xff\xd8": ".jpg", b"II*": ".tif", b"MM\0": ".tif"}
FILE_NAME = "file_name"
MASK_NAMES = ("mask", "annotation", "label", "labels", "segmentation", "segmentationmap", "semanticsegmentation")
LABEL_NAMES = (*MASK_NAMES, "class", "finelabel")


class _InTable(Source):
    is_folder = True
    key: str
    """The labels' column."""

    def attach(self, table: Table) -> None:
        self.table, self.name, self.paths = table, table.name, list(table.paths)

    def place(self, sample: int, element: int = 0) -> str:
        return f"row {sample + 1}"

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        self.table.rows.select(chosen).save_to_disk(str(out))

    def some_data(self, chosen: Sequence[int]) -> Any:
        return self.table.rows.select(chosen)

    def contents(self) -> Contents:
        """Of images and their labels."""
        images = next((name for name in self.table.pictures if name != self.key), None)
        records, left_out = self.table.records(without=[self.key, images or ""])
        files = [file for file, _ in self.table.image_files(images)] if images else [None] * len(records)
        details = [_image_details(records[index], file, index + 1) for index, file in enumerate(files)]
        return Contents(self.samples, details, has_images=self.has_images, left_out=left_out)


def _image_details(record: dict[str, Any], image: File | None, number: int) -> Details:
    if isinstance(record.get(FILE_NAME), str):
        return Details(name=record.pop(FILE_NAME), fields=record, image=image)
    # A file is copied under its name, so it needs one with the right ending.
    start = (image.read_bytes() if isinstance(image, Path) else image or b"")[:4]
    suffix = next((suffix for signature, suffix in SIGNATURES.items() if start.startswith(signature)), None)
    return Details(name=f"{number:06}{suffix}", fields=record, image=image) if suffix else Details(fields=record)


class HubText(_InTable, SentenceRecords):
    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.attach(table)
        self.choose_keys(table.rows.with_format(None)[0], options)
        self.key = self.tag_key
        keys = list(filter(None, (self.token_key, self.tag_key, self.pos_key, self.document_key)))
        records = (dict(zip(keys, row, strict=True)) for row in zip(*map(table.column, keys), strict=True))
        names = getattr(getattr(table.rows.features[self.tag_key], "feature", None), "names", ())
        self.load_records(records, KIND, parse_names(options.tag_names) or names)

    def contents(self) -> Contents:
        records, left_out = self.table.records()
        contents = contents_of(self, records)
        vocabulary = contents.samples.inputs.vocabulary
        if vocabulary.pos:
            names = getattr(getattr(self.table.rows.features[self.pos_key], "feature", None), "names", ())
            named = {str(number): name for number, name in enumerate(names)}
            vocabulary = replace(vocabulary, pos=tuple(named.get(tag, tag) for tag in vocabulary.pos))
        samples = replace(contents.samples, inputs=replace(contents.samples.inputs, vocabulary=vocabulary))
        return replace(contents, samples=samples, left_out=left_out)

    def save(self, changes: dict[int, str], out: Path) -> None:
        self._with_tags(changes).save_to_disk(str(out))

    def data(self, relabelled: Samples) -> Any:
        return self._with_tags(self.new_tags(relabelled))

    def _with_tags(self, changes: dict[int, str]) -> Any:
        column = self.table.column(self.tag_key)
        for row, tags in self.by_sentence(changes).items():
            if isinstance(old := column[row], str):
                column[row] = with_items(old, tags)
            else:
                column[row] = [type(tag)(tags.get(position, tag)) for position, tag in enumerate(old)]
        return self.table.with_column(self.tag_key, column)


class HubMasks(_InTable, Masks):
    has_file_names = False

    def __init__(self, table: Table, key: str, options: ReadOptions) -> None:
        self.attach(table)
        self.key, self.files = key, table.image_files(key)
        self.names = [self.place(row) for row in range(len(self.files))]
        check_total_pixels(self.name, self.files, are_masks=True)
        images = next((name for name in table.pictures if name != key), None)
        self.load(table.photos(images) if images else None, options)
        self.description += f", in '{key}' of a {KIND}"

    def mask(self, index: int) -> Picture:
        return read_picture(*self.files[index])

    def own_colour_map(self, options: ReadOptions) -> ColourMap | None:
        """`convert` puts a label map in the dataset's description."""
        lines = self.table.rows.info.description.splitlines()
        return from_labelmap(Path(self.name), lines) if lines[:1] == [labelmap.HEADER] else None

    def contents(self) -> Contents:
        return replace(super().contents(), colours=Masks.contents(self).colours)

    def pixel_counts(self) -> Iterable[int]:
        return (pixel_count(*file) for file in self.files)

    def write_parts(self, parts: Iterable[Part], out: Path) -> None:
        self._with_masks(parts).save_to_disk(str(out))

    def data(self, relabelled: Samples) -> Any:
        return self._with_masks([Part(np.arange(len(self)), relabelled)])

    def _with_masks(self, parts: Iterable[Part]) -> Any:
        cells = self.table.column(self.key)
        for index, content in self.repainted(parts):
            cells[index] = {**cells[index], "bytes": content}
        return self.table.with_column(self.key, cells)


class HubClasses(_InTable):
    def __init__(self, table: Table, key: str) -> None:
        self.attach(table)
        self.key, self.cells = key, table.column(key)
        for row, cell in enumerate(self.cells):
            if type(cell) not in (int, str, type(None)):
                raise UsageError(f"{self.name}, {self.place(row)}: '{key}' is {cell!r}, not one class's name or number")
        self.numbered = list(getattr(table.rows.features[key], "names", ()))
        self.is_text = any(isinstance(cell, str) for cell in self.cells)
        self.samples = classified(self.name, table.photos(table.pictures[0]), list(map(self._class_of, self.cells)))
        self.description = f"{KIND}, images in '{table.pictures[0]}', classes in '{key}'"

    def _class_of(self, cell: Any) -> str | None:
        if cell is None or cell == IGNORE:
            return None
        return self.numbered[cell] if self.numbered else str(cell)

    def _cell_of(self, name: str) -> int | str:
        if self.numbered:
            return self.numbered.index(name)
        return name if self.is_text else int(name)

    def check_can_hold(self, classes: tuple[str, ...]) -> None:
        for name in classes:
            try:
                self._cell_of(name)
            except ValueError:
                raise UsageError(f"{self.name} has no number for the class '{name}'") from None

    def write(self, relabelled: Samples, out: Path) -> None:
        self.data(relabelled).save_to_disk(str(out))

    def data(self, relabelled: Samples) -> Any:
        values = list(map(self._cell_of, relabelled.classes))
        pairs = zip(self.cells, relabelled.labels.tolist(), strict=True)
        return self.table.with_column(self.key, [cell if label == IGNORE else values[label] for cell, label in pairs])


def read_table(table: Table, options: ReadOptions) -> Source:
    if not table.pictures:
        return HubText(table, options)
    names = table.rows.column_names
    if (index := by_name(names, [options.tag_column] if options.tag_column else LABEL_NAMES)) is None:
        raise UsageError(f"{table.name}: say which of {', '.join(names)} holds the labels, with --tag-column")
    return HubMasks(table, names[index], options) if names[index] in table.pictures else HubClasses(table, names[index])
