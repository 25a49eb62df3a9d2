"""Tagged text as a list of dicts or a DataFrame. It is read as JSON Lines or as CSV."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.samples import Samples
from noisybench.formats.contents import Contents
from noisybench.formats.format import json_objects, written_text
from noisybench.formats.source import Source
from noisybench.formats.text.offsets.source import TextWithSpans
from noisybench.formats.text.table import TokenTable

if TYPE_CHECKING:
    import pandas as pd

ReadText = Callable[[str], Source]
"""Reads a text as if it were a file's."""
Edits = Iterator[tuple[int, Any, Any]]
"""For each cell that changes: its row, its key or column, and its new value."""


class _AsText(Source):
    """`file` is what the data would be as a file."""

    def __init__(self, name: str, file: Source) -> None:
        self.name, self.file, self.paths = name, file, []
        self.follow_file()

    def follow_file(self) -> None:
        """Needed again once its text is cut anew."""
        self.samples, self.description, self.suffixes = self.file.samples, self.file.description, self.file.suffixes

    def place(self, sample: int, element: int = 0) -> str:
        return f"row {sample + 1}"

    def write(self, relabelled: Samples, out: Path) -> None:
        self.file.write(relabelled, out)

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        self.file.write_some(chosen, out)

    def contents(self) -> Contents:
        return self.file.contents()

    def as_written(self, relabelled: Samples) -> Samples:
        return self.file.as_written(relabelled)

    def check_can_hold(self, classes: tuple[str, ...]) -> None:
        self.file.check_can_hold(classes)

    def text_with(self, relabelled: Samples) -> str:
        return written_text(lambda out: self.write(relabelled, out))


class Records(_AsText):
    """A dict for each sentence."""

    def __init__(self, name: str, records: Sequence[Mapping[str, Any]], read_text: ReadText) -> None:
        if not len(records):
            raise UsageError(f"{name} is empty")
        try:
            self.lines = [json.dumps(dict(record), default=_plain) + "\n" for record in records]
        except (TypeError, ValueError) as error:
            raise UsageError(f"{name} cannot be taken as JSON: {error}") from None
        self.records = records
        super().__init__(name, read_text("".join(self.lines)))

    def edits(self, relabelled: Samples) -> Edits:
        for row, (line, new) in enumerate(zip(self.lines, json_objects(self.text_with(relabelled)), strict=True)):
            old = json.loads(line)
            # As text, since NaN differs from itself.
            changed = [key for key in new if key not in old or json.dumps(new[key]) != json.dumps(old[key])]
            yield from ((row, key, new[key]) for key in changed)

    def data(self, relabelled: Samples) -> Any:
        records = [dict(record) for record in self.records]
        for row, key, value in self.edits(relabelled):
            records[row][key] = value
        return records

    def some_data(self, chosen: Sequence[int]) -> Any:
        return [dict(self.records[row]) for row in self.rows_of(chosen)]

    def rows_of(self, chosen: Sequence[int]) -> list[int]:
        """A text with spans may be several samples, and several annotators' rows may be one."""
        return self.file.records_of(chosen) if isinstance(self.file, TextWithSpans) else list(chosen)

    def place(self, sample: int, element: int = 0) -> str:
        return self.file.place(sample, element).replace("line", "row", 1)


class Pairs(Records):
    """A text and a dict for each record, as in spaCy's training data."""

    def __init__(self, name: str, pairs: Sequence[Any], read_text: ReadText) -> None:
        self.pairs = pairs
        super().__init__(name, [{**fields, "text": text} for text, fields in pairs], read_text)

    def data(self, relabelled: Samples) -> Any:
        return [(record.pop("text"), record) for record in super().data(relabelled)]

    def some_data(self, chosen: Sequence[int]) -> Any:
        return [self.pairs[row] for row in self.rows_of(chosen)]


def is_pair(record: Any) -> bool:
    return isinstance(record, tuple | list) and len(record) == 2 and isinstance(record[1], Mapping)


def _plain(value: Any) -> Any:
    """A value that JSON lacks. Only a converted set shows this form: the data that is given back has the value."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


class FrameOfLists(Records):
    """A row for each sentence."""

    def __init__(self, name: str, frame: pd.DataFrame, read_text: ReadText) -> None:
        self.frame = frame
        rows = frame.rename(columns=str).astype(object).where(frame.notna().to_numpy(), None)
        super().__init__(name, rows.to_dict("records"), read_text)

    def data(self, relabelled: Samples) -> Any:
        return _edited(self.frame, self.edits(relabelled), titles=list(map(str, self.frame.columns)))

    def some_data(self, chosen: Sequence[int]) -> Any:
        return self.frame.iloc[self.rows_of(chosen)]


class FrameOfCells(_AsText):
    """A row for each token, or one for each sentence with its tokens and tags as texts."""

    def __init__(self, name: str, frame: pd.DataFrame, read_text: ReadText) -> None:
        self.frame = frame
        # Whole numbers stay so beside a missing one.
        self.text = frame.convert_dtypes().to_csv(index=False, quoting=csv.QUOTE_ALL, lineterminator="\n")
        super().__init__(name, read_text(self.text))
        reader = csv.reader(io.StringIO(self.text, newline=""))
        self.last_lines = [reader.line_num for _ in reader]

    def _rows_of(self, sample: int) -> list[int]:
        if not isinstance(self.file, TokenTable):
            return [sample]
        start, end = self.samples.offsets[sample : sample + 2]
        return (np.searchsorted(self.last_lines, self.file.line_of_token[start:end]) - 1).tolist()

    def place(self, sample: int, element: int = 0) -> str:
        rows = self._rows_of(sample)
        return f"row {rows[min(element, len(rows) - 1)] + 1}"

    def _edits(self, relabelled: Samples) -> Edits:
        before, after = (csv.reader(io.StringIO(text, newline="")) for text in (self.text, self.text_with(relabelled)))
        for row, (old, new) in enumerate(zip(before, after, strict=True), start=-1):
            for column in (index for index in range(len(old)) if old[index] != new[index]):
                is_text = isinstance(self.frame.iat[row, column], str)
                yield row, column, new[column] if is_text else int(new[column])

    def data(self, relabelled: Samples) -> Any:
        return _edited(self.frame, self._edits(relabelled), titles=list(range(self.frame.shape[1])))

    def some_data(self, chosen: Sequence[int]) -> Any:
        rows = [self._rows_of(index) for index in chosen]
        if isinstance(self.file, TokenTable) and not self.file.columns.sentence:
            rows = [own + [own[-1] + 1] * (own[-1] + 1 < len(self.frame)) for own in rows]  # The empty row after it.
        return self.frame.iloc[[row for own in rows for row in own]]


def _edited(frame: pd.DataFrame, edits: Edits, titles: list[Any]) -> pd.DataFrame:
    """`titles` are what the edits call the columns."""
    import pandas as pd

    columns: dict[int, list[Any]] = {}
    for row, title, value in edits:
        if (column := titles.index(title)) not in columns:
            columns[column] = frame.iloc[:, column].tolist()
        columns[column][row] = value
    edited = frame.copy()
    for column, values in columns.items():
        kind = frame.dtypes.iloc[column]
        edited.isetitem(column, pd.Series(values, frame.index, dtype="category" if kind == "category" else kind))
    return edited


def read_frame(name: str, frame: pd.DataFrame, read_text: ReadText) -> Source:
    has_lists = any(isinstance(cell, list | tuple | np.ndarray) for cell in frame.head(1).to_numpy().flat)
    return (FrameOfLists if has_lists else FrameOfCells)(name, frame, read_text)
