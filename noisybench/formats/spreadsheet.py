"""CSV tables for people to open."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def write_spreadsheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A BOM says that it is UTF-8, and an apostrophe keeps a would-be formula as text.

    Half of an emoji, or a file name's byte that is no UTF-8, is written as its escape.
    """
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.4f}"
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value
