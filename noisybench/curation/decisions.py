"""Reading a table of changes back, with the decisions that the review page or a person has put in it."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from noisybench.core.errors import UsageError
from noisybench.curation.change_codes import Code
from noisybench.curation.changes import CONTINUED, clipped, in_words
from noisybench.formats.source import quoted

if TYPE_CHECKING:
    import pandas as pd

ACCEPTING = ("accept", "accepted", "a", "yes", "y", "ok", "true", "1", "1.0")
REJECTING = ("reject", "rejected", "r", "no", "n", "false", "0", "0.0")
VERDICTS = {"": None} | dict.fromkeys(ACCEPTING, True) | dict.fromkeys(REJECTING, False)
SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 20
LOST_IN_SAVING = re.compile("[?\ufffd]")
"""What another encoding than UTF-8 leaves of letters beyond ASCII."""

Row = tuple[str, Sequence[str]]
"""Where it stands, and its cells."""


class Decision(NamedTuple):
    """`is_accepted` is None for a change that nobody has decided. `where` names its line."""

    code: Code
    is_accepted: bool | None
    where: str


@dataclass(frozen=True)
class Decisions:
    """A table's changes, each once."""

    name: str
    rows: list[Decision]

    @classmethod
    def read(cls, table: str | Path | pd.DataFrame) -> Decisions:
        if isinstance(table, str | Path):
            name, rows = str(table), _rows_of_file(Path(table))
        else:
            name, rows = "the table of changes", _rows_of_frame(table)
        return cls(name, _each_once(name, _decisions(name, rows)))

    def count(self, verdict: bool | None) -> int:
        return sum(row.is_accepted is verdict for row in self.rows)

    @property
    def are_all_open(self) -> bool:
        return self.count(None) == len(self.rows)


def _rows_of_frame(table: pd.DataFrame) -> Iterator[Row]:
    yield "header", list(map(str, table.columns))
    for label, *cells in table.astype(object).where(table.notna(), "").itertuples(name=None):
        yield f"row {label}", list(map(str, cells))


def _rows_of_file(path: Path) -> Iterator[Row]:
    """From the header on. All that counts in them is ASCII, so any encoding that extends it will do."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            lines = file.readlines()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    start, separator = _find_header(path, lines)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield f"line {line}", cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{path}, line {line}: its quotes do not match ({error})") from None


def _find_header(path: Path, lines: list[str]) -> tuple[int, str]:
    """The index of its line, and the separator."""
    for index, line in enumerate(islice(lines, HEADER_WITHIN_LINES)):
        for separator in SEPARATORS:
            names = {_column_name(cell) for cell in line.split(separator)}
            if len(names) > 1 and "change" in names:
                return index, separator
    raise _lacks_column(str(path), "change")


def _column_name(cell: str) -> str:
    return cell.strip().strip('"').strip().lower()


def _lacks_column(table: str, column: str) -> UsageError:
    return UsageError(
        f"{table} has no column '{column}': name the changes.csv that `correct` or its review page wrote, "
        "saved as CSV in UTF-8 with its columns kept"
    )


def _decisions(table: str, rows: Iterator[Row]) -> Iterator[Decision]:
    header = [_column_name(cell) for cell in next(rows)[1]]
    for column in ("change", "decision"):
        if column not in header:
            raise _lacks_column(table, column)
        if header.count(column) > 1:
            raise UsageError(f"{table} has several columns '{column}': keep one")
    further = list(takewhile(header.__contains__, (f"change_{number}" for number in count(2))))
    for where, cells in rows:
        row = dict.fromkeys(header, "") | dict(zip(header, map(str.strip, cells), strict=False))
        is_header_again = row["change"].lower() == "change"
        if any(row.values()) and not is_header_again:
            try:
                yield Decision(_code(row, further), _verdict(row["decision"]), where)
            except ValueError as cause:
                raise UsageError(f"{table}, {where}: {cause}") from None


def _verdict(cell: str) -> bool | None:
    if cell.lower() not in VERDICTS:
        raise ValueError(f"the decision is {quoted(cell)}: write accept or reject, or leave it empty")
    return VERDICTS[cell.lower()]


def _code(row: dict[str, str], further: list[str]) -> Code:
    """The other columns are only for people, but a label that one of them has edited must not pass unnoticed."""
    try:
        code = Code.parse(row["change"] + "".join(row[name].removeprefix(CONTINUED) for name in further))
    except ValueError as cause:
        raise ValueError(f"its 'change' {cause}") from None
    for column, labels in (("before", code.edit.before), ("after", code.edit.after)):
        written = in_words(labels)
        if column in row and not _may_show(row[column], written):
            raise ValueError(
                f"'{column}' is {quoted(row[column])}, but `correct` wrote {quoted(written)}, and a change can only be "
                f"accepted or rejected: put that back or, if a spreadsheet altered it, delete the column '{column}'"
            )
    return code


def _may_show(cell: str, written: str) -> bool:
    """Whether saving can have made this cell of that text: 007 comes back as 7, true as TRUE, and 1.50 as 1,5."""
    if cell == written or LOST_IN_SAVING.search(cell):
        return True
    if cell.lstrip("'").casefold() in (each.strip().lstrip("'").casefold() for each in (written, clipped(written))):
        return True
    try:
        return float(cell.replace(",", ".")) == float(written)
    except ValueError:
        return False


def _each_once(table: str, decisions: Iterable[Decision]) -> list[Decision]:
    """Tables may have been joined, such as those of two people who each decided a part."""
    by_code: dict[Code, Decision] = {}
    for decision in decisions:
        earlier = by_code.get(decision.code)
        if earlier is None or earlier.is_accepted is None:
            by_code[decision.code] = decision
        elif decision.is_accepted not in (None, earlier.is_accepted):
            raise UsageError(f"{table}, {decision.where}: {earlier.where} has the same change with the other decision")
    return list(by_code.values())
