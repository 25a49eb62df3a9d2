"""Files that name the colours of masks. A colour is packed into one number, 0xrrggbb."""

import csv
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from noisybench.core.errors import UsageError
from noisybench.formats.file_bytes import decode, read_bytes
from noisybench.formats.images.labelmap import is_labelmap, read_labelmap
from noisybench.formats.source import BOM, quoted

NUMBER = r"\d++(?:\.\d++)?(?:[eE][+-]?\d+)?\b"
COLOUR = re.compile(rf"#([0-9a-fA-F]{{6}})\b|(?<![\w.])-?{NUMBER}(?:[\s,;]+-?{NUMBER}){{2,}}")
PUNCTUATION = " \t,;:=()[]"
EXAMPLE = "a name and a colour, such as 'road 128 64 128'"
CHANNELS = (("r", "red"), ("g", "green"), ("b", "blue"))
NAME_COLUMNS = ("name", "classname", "labelname", "class", "label", "category")
INDEX_COLUMNS = ("id", "idx", "index", "value", "classid", "labelid", "no")


class Entry(NamedTuple):
    """A class, with the value that masks of indices have for it."""

    name: str
    index_value: int


class _Line(NamedTuple):
    where: str
    colour: int
    name: str
    index_text: str


ColourMap = dict[int, Entry]


def read_colour_map(path: Path, encoding: str | None) -> ColourMap:
    """Classes are numbered from 0 in the order of the lines, unless each line has a number."""
    text = decode(path, read_bytes(path), encoding).lstrip(BOM)
    if is_labelmap(stripped := [line.strip() for line in text.splitlines()]):
        return from_labelmap(path, stripped)
    lines = _lines(path, text)
    if not lines:
        raise UsageError(f"{path} has no line with {EXAMPLE}")
    is_numbered = all(line.index_text.isdecimal() for line in lines)
    entries: ColourMap = {}
    for position, line in enumerate(lines):
        if line.colour in entries:
            raise UsageError(f"{line.where}: the colour is repeated")
        index = int(line.index_text) if is_numbered else position
        # Where only some lines start with a number, it is part of a name such as "2 wheeler".
        name = line.name if is_numbered else f"{line.index_text} {line.name}".strip()
        entries[line.colour] = Entry(composed(name) or str(index), index)
    return entries


def from_labelmap(path: Path, lines: list[str]) -> ColourMap:
    names = read_labelmap(path, lines)
    return {colour: Entry(composed(name), index) for index, (colour, name) in enumerate(names.items())}


def composed(name: str) -> str:
    """An é may be one character or two, and is the same class in either spelling."""
    return unicodedata.normalize("NFC", name)


def _lines(path: Path, text: str) -> list[_Line]:
    if text.lstrip().startswith(("{", "[{", "[\n", "[\r")):
        raise UsageError(f"{path} is JSON, which is not read as a colour map: write lines with {EXAMPLE}")
    lines: list[_Line] = []
    header: list[str] = []
    separator = " "
    for number, line in enumerate(text.splitlines(), start=1):
        where = f"{path}, line {number}"
        if not lines and not header:
            separator = next((mark for mark in "\t;," if mark in line), " ")
            if header := _header(line, separator):
                continue
        if not line.strip(" \t,;") or line.startswith("# "):
            continue
        if header and (cells := _cells(line, separator, header)):
            lines.append(_by_header(cells, where))
        elif match := COLOUR.search(line.replace('"', "")):
            lines.append(_by_content(match, where))
        # Whatever stands above the header, or the first colour, is a title.
        elif lines or header:
            raise UsageError(f"{where}: expected {EXAMPLE}")
    return lines


def _split(line: str, separator: str) -> list[str]:
    spaced = " ".join(line.split()) if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([spaced], delimiter=separator, skipinitialspace=True), [])]


def _header(line: str, separator: str) -> list[str]:
    """The columns' names, if the line names red, green and blue."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in _split(line.lstrip("# "), separator)]
    return names if all(set(spellings) & set(names) for spellings in CHANNELS) else []


def _cells(line: str, separator: str, header: list[str]) -> dict[str, str]:
    """By column. It is empty if the line does not follow the header."""
    cells = _split(line, separator)
    name_column = next((header.index(name) for name in NAME_COLUMNS if name in header), None)
    if separator == " " and name_column is not None and len(cells) > len(header):
        words = slice(name_column, name_column + len(cells) - len(header) + 1)
        cells[words] = [" ".join(cells[words])]
    by_column = dict(zip(header, cells, strict=False))
    return by_column if all(re.fullmatch(NUMBER, _first(by_column, spellings)) for spellings in CHANNELS) else {}


def _first(cells: dict[str, str], columns: tuple[str, ...]) -> str:
    return next((cells[column] for column in columns if column in cells), "")


def _by_header(cells: dict[str, str], where: str) -> _Line:
    colour = _packed([_first(cells, spellings) for spellings in CHANNELS], where)
    words = (cell for cell in cells.values() if cell and not re.fullmatch(NUMBER, cell))
    index = _first(cells, INDEX_COLUMNS)
    return _Line(where, colour, _first(cells, NAME_COLUMNS) or next(words, ""), index if index.isdecimal() else "")


def _by_content(match: re.Match[str], where: str) -> _Line:
    colour = int(match[1], 16) if match[1] else _packed(re.split(r"[\s,;]+", match[0]), where)
    rest = f"{match.string[: match.start()]}\t{match.string[match.end() :]}"
    cells = list(filter(None, (cell.strip(PUNCTUATION) for cell in re.split(r"[,;\t]", rest))))
    first = cells[0] if cells else ""
    if first.isdecimal():
        return _Line(where, colour, cells[1] if len(cells) > 1 else "", first)
    numbered = re.fullmatch(r"(\d+)[: ]+(.+)", first)
    return _Line(where, colour, numbered[2], numbered[1]) if numbered else _Line(where, colour, first, "")


def _packed(numbers: list[str], where: str) -> int:
    if len(numbers) > 3:
        raise UsageError(
            f"{where} has {len(numbers)} numbers in a row: say which is which, "
            "in a first line that names the columns, with such words as id, name, r, g, b and alpha"
        )
    for text in numbers:
        if not re.fullmatch(NUMBER, text) or float(text) not in range(256):
            raise UsageError(f"{where}: red, green and blue are whole numbers from 0 to 255, not {quoted(text)}")
    return int.from_bytes(int(float(text)) for text in numbers)
