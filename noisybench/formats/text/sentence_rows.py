"""A sentence per row of a CSV or TSV file: its tokens in one cell, and its tags in another."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from noisybench.core.errors import UsageError
from noisybench.formats.contents import Contents
from noisybench.formats.file_bytes import write_bytes
from noisybench.formats.source import BOM, NeedsOption, ReadOptions
from noisybench.formats.text.cells import is_list, items, with_items, words
from noisybench.formats.text.column_names import POS_NAMES, TAG_NAMES, TOKEN_NAMES, by_name, document_column
from noisybench.formats.text.columns import Row, chosen_column, column
from noisybench.formats.text.details import contents_of
from noisybench.formats.text.dialects import CONLL_TABS, CSV, SAMPLE_COLUMNS, TSV, Dialect, stripped
from noisybench.formats.text.notation import is_number, is_tag, parse_names
from noisybench.formats.text.records import SentenceRecords

SAMPLE_LINES = 200


@dataclass(frozen=True)
class Layout:
    """`columns` holds the index of each role's column. `start` is the line of the first sentence."""

    dialect: Dialect
    header: list[str]
    start: int
    columns: dict[str, int]
    lists: set[int]
    """The columns whose cells are like ['a', 'b']. In the others, spaces part the tokens."""

    def rows(self, lines: list[str]) -> Iterator[Row]:
        for number, raw in self.dialect.rows(lines):
            cells = stripped(raw)
            if number >= self.start and any(cells) and cells != self.header:
                yield number, cells

    def record(self, cells: list[str]) -> dict[str, Any]:
        """A row that is too short lacks some roles."""
        record: dict[str, Any] = {}
        for role, index in self.columns.items():
            if index < len(cells):
                split = items if role == "tags" or index in self.lists else words
                record[role] = cells[index] if role == "document" else split(cells[index])
        return record

    def other_fields(self, cells: list[str]) -> dict[str, Any]:
        fields = {}
        for index, cell in enumerate(cells):
            if cell and index not in self.columns.values():
                title = self.header[index] if index < len(self.header) else ""
                is_own = title and self.header.count(title) == 1 and title not in self.columns
                fields[title if is_own else f"column {index + 1}"] = items(cell) if index in self.lists else cell
        return fields

    def fits(self, lines: list[str]) -> bool:
        try:
            records = (self.record(cells) for _, cells in self.rows(lines))
            return all(len(record.get("tokens", ())) == len(record.get("tags", ())) for record in records)
        except csv.Error:
            return False


def find_layout(name: str, lines: list[str], options: ReadOptions) -> Layout | None:
    """None if the file does not have a sentence per row."""
    layouts = [each for dialect in (TSV, CONLL_TABS, *CSV) if (each := _layout(name, lines, dialect, options))]
    # Between tabs, a quotation mark is a token, unless the whole file reads well with quoting.
    if len(layouts) > 1 and not layouts[0].fits(lines):
        return layouts[1]
    return layouts[0] if layouts else None


def _layout(name: str, lines: list[str], dialect: Dialect, options: ReadOptions) -> Layout | None:
    rows = [(number, stripped(cells)) for number, cells in dialect.rows(lines[:SAMPLE_LINES], strict=False)]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    width = min(max((len(cells) for _, cells in rows), default=0), SAMPLE_COLUMNS)
    cells = [column(rows, index) for index in range(width)]
    tag_columns = [index for index in range(width) if _holds_tags(cells[index])]
    if not tag_columns:
        return None
    tags = list(map(items, cells[tag_columns[0]]))
    lists = {index for index in range(width) if 2 * sum(map(is_list, cells[index])) >= len(rows)}
    split = [list(map(items if index in lists else words, cells[index])) for index in range(width)]
    alongside = [index for index in range(width) if index not in tag_columns and _as_long(split[index], tags)]
    if not alongside:
        return None

    first = _first_sentence(tags)
    header = rows[first - 1][1] if first else []

    def find(option: str | None, role: str, names: tuple[str, ...], among: list[int]) -> int | None:
        if option:
            return chosen_column(name, header, width, option, role)
        return by_name([title if index in among else "" for index, title in enumerate(header)], names)

    tag = find(options.tag_column, "tag", TAG_NAMES, tag_columns)
    if tag is None and len(tag_columns) > 1:
        last = str(tag_columns[-1] + 1)
        raise NeedsOption(
            f"{name}: several columns hold tags; choose one, as in --tag-column {last}", "tag_column", last
        )
    token = find(options.token_column, "token", TOKEN_NAMES, alongside)
    most_varied = max(alongside, key=lambda index: len({word for each in split[index] for word in each}))
    columns = {
        "tokens": most_varied if token is None else token,
        "tags": tag_columns[0] if tag is None else tag,
        "POS": None if options.pos_column == "none" else find(options.pos_column, "POS", POS_NAMES, list(range(width))),
        "document": document_column(header),
    }
    return Layout(dialect, header, rows[first][0], {k: v for k, v in columns.items() if v is not None}, lists)


def _holds_tags(cells: list[str]) -> bool:
    """Whether most cells hold several tags. Among bare types such as PER, O is the only sign."""
    split = list(map(items, cells))
    if 2 * sum(len(each) > 1 for each in split) < len(cells):
        return False
    found = [item for each in split if len(each) > 1 for item in each]
    return 2 * sum(is_tag(item) or is_number(item) for item in found) > len(found) or 4 * found.count("O") >= len(found)


def _as_long(tokens: list[list[str]], tags: list[list[str]]) -> bool:
    return 3 * sum(len(a) == len(b) > 1 for a, b in zip(tokens, tags, strict=True)) >= len(tags)


def _first_sentence(tags: list[list[str]]) -> int:
    """The rows above it, a title and a header, have no tag, and no word that the column has again."""
    rows_with = Counter(item for each in tags for item in set(each))
    is_tagged = (any(is_tag(item) or is_number(item) or rows_with[item] > 1 for item in each) for each in tags)
    return next(index for index, tagged in enumerate(is_tagged) if tagged)


class SentenceRows(SentenceRecords):
    token_key, tag_key, pos_key, document_key = "tokens", "tags", "POS", "document"

    def __init__(self, path: Path, text: str, lines: list[str], layout: Layout, options: ReadOptions) -> None:
        self.name, self.paths, self.lines, self.layout = str(path), [path], lines, layout
        self.bom, self.encoding = BOM * text.startswith(BOM), options.encoding or "utf-8"
        self.suffixes = (".tsv", ".csv") if layout.dialect.separator == "\t" else (".csv",)
        self.separators = (
            layout.dialect.separator + "'\"\\" + ("" if layout.columns["tags"] in layout.lists else " ,[]")
        )
        self.line_of: list[int] = []
        try:
            self.load_records(self._records(), "a sentence per row", parse_names(options.tag_names))
        except csv.Error as error:
            raise UsageError(f"{path}, {error}") from None

    def _records(self) -> Iterator[dict[str, Any]]:
        for number, cells in self.layout.rows(self.lines):
            self.line_of.append(number)
            yield self.layout.record(cells)

    def field_name(self, key: str) -> str:
        return f"column {self.layout.columns[key] + 1}"

    def place(self, sample: int, element: int = 0) -> str:
        return f"line {self.line_of[sample]}"

    def save(self, changes: dict[int, str], out: Path) -> None:
        edits = {sample: partial(with_items, new=tags) for sample, tags in self.by_sentence(changes).items()}
        text = self.layout.dialect.edited(self.lines, self.line_of, self.layout.columns["tags"], edits)
        write_bytes(out, (self.bom + text).encode(self.encoding))

    def contents(self) -> Contents:
        layout = self.layout
        records = [layout.other_fields(cells) | layout.record(cells) for _, cells in layout.rows(self.lines)]
        return contents_of(self, records)

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        bounds = [*(number - 1 for number in self.line_of), len(self.lines)]
        rows = [line for index in chosen for line in self.lines[bounds[index] : bounds[index + 1]]]
        write_bytes(out, "".join([self.bom, *self.lines[: bounds[0]], *rows]).encode(self.encoding))
