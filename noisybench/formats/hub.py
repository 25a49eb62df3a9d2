"""Hugging Face datasets of any task, by id or from `save_to_disk`. They are written with `save_to_disk`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from noisybench.core.errors import UsageError, unknown
from noisybench.core.samples import IGNORE, Samples
from noisybench.formats.hub_loading import PREFIX, load, location_and_split
from noisybench.formats.images.classes import classified
from noisybench.formats.images.files import File, pixel_count, read_picture
from noisybench.formats.images.limits import check_total_pixels
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.picture import Picture
from noisybench.formats.images.pixels import photo
from noisybench.formats.source import Part, ReadOptions, Source
from noisybench.formats.text.cells import with_items
from noisybench.formats.text.column_names import by_name
from noisybench.formats.text.notation import parse_names
from noisybench.formats.text.records import SentenceRecords

KIND = "Hugging Face dataset"
MASK_NAMES = ("mask", "annotation", "label", "labels", "segmentation", "segmentationmap", "semanticsegmentation")
LABEL_NAMES = (*MASK_NAMES, "class", "finelabel")


class Table:
    """One split. `spec` is a folder or `hf:owner/name[:config]`, with `@split` after it unless that is train."""

    def __init__(self, spec: str) -> None:
        import datasets

        location, split = location_and_split(spec)
        self.paths = [] if location.startswith(PREFIX) else [Path(location)]
        self.whole = load(location)
        self.name, self.split, self.rows = spec, None, self.whole
        if isinstance(self.whole, dict):
            self.split = split or (next(iter(self.whole)) if len(self.whole) == 1 else "train")
            if self.split not in self.whole:
                raise UsageError(f"{location}: {unknown('split', self.split, self.whole)}")
            self.rows = self.whole[self.split]
        elif split:
            raise UsageError(f"{location} has no splits, so leave out @{split}")
        if not len(self.rows):
            raise UsageError(f"{spec} has no rows")
        self.pictures = [name for name, kind in self.rows.features.items() if isinstance(kind, datasets.Image)]

    def column(self, name: str) -> list[Any]:
        """Undecoded: a decoder set to another mode would destroy palette masks."""
        return self.rows.with_format("arrow")[:].column(name).to_pylist()

    def image_files(self, name: str) -> list[tuple[File, str]]:
        """A column's image files, each with its name for messages."""
        files: list[tuple[File, str]] = []
        for row, cell in enumerate(self.column(name), start=1):
            if cell is None:
                raise UsageError(f"{self.name}, row {row}: an image is missing")
            files.append((cell["bytes"] or Path(cell["path"]), f"{self.name}, row {row},"))
        return files

    def photos(self, name: str) -> list[Any]:
        files = self.image_files(name)
        check_total_pixels(self.name, files)
        return [photo(read_picture(*file)) for file in files]

    def save(self, name: str, values: Sequence[Any], out: Path) -> None:
        rows = self.rows.remove_columns(name).add_column(name, values, feature=self.rows.features[name])
        rows = rows.select_columns(self.rows.column_names)
        whole = rows if self.split is None else type(self.whole)({**self.whole, self.split: rows})
        whole.save_to_disk(str(out))


class _InTable(Source):
    is_folder = True

    def attach(self, table: Table) -> None:
        self.table, self.name, self.paths = table, table.name, list(table.paths)

    def place(self, sample: int, element: int = 0) -> str:
        return f"row {sample + 1}"

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        self.table.rows.select(chosen).save_to_disk(str(out))


class HubText(_InTable, SentenceRecords):
    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.attach(table)
        self.choose_keys(table.rows.with_format(None)[0], options)
        keys = list(filter(None, (self.token_key, self.tag_key, self.pos_key, self.document_key)))
        records = (dict(zip(keys, row, strict=True)) for row in zip(*map(table.column, keys), strict=True))
        names = getattr(getattr(table.rows.features[self.tag_key], "feature", None), "names", ())
        self.load_records(records, KIND, parse_names(options.tag_names) or names)

    def save(self, changes: dict[int, str], out: Path) -> None:
        column = self.table.column(self.tag_key)
        for row, tags in self.by_sentence(changes).items():
            if isinstance(old := column[row], str):
                column[row] = with_items(old, tags)
            else:
                column[row] = [type(tag)(tags.get(position, tag)) for position, tag in enumerate(old)]
        self.table.save(self.tag_key, column, out)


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

    def pixel_counts(self) -> Iterable[int]:
        return (pixel_count(*file) for file in self.files)

    def write_parts(self, parts: Iterable[Part], out: Path) -> None:
        cells = self.table.column(self.key)
        for index, content in self.repainted(parts):
            cells[index] = {**cells[index], "bytes": content}
        self.table.save(self.key, cells, out)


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
        values = list(map(self._cell_of, relabelled.classes))
        pairs = zip(self.cells, relabelled.labels.tolist(), strict=True)
        self.table.save(self.key, [cell if label == IGNORE else values[label] for cell, label in pairs], out)


def read_hub(spec: str, options: ReadOptions) -> Source:
    table = Table(spec)
    if not table.pictures:
        return HubText(table, options)
    names = table.rows.column_names
    if (index := by_name(names, [options.tag_column] if options.tag_column else LABEL_NAMES)) is None:
        raise UsageError(f"{spec}: say which of {', '.join(names)} holds the labels, with --tag-column")
    return HubMasks(table, names[index], options) if names[index] in table.pictures else HubClasses(table, names[index])
