"""Telling raw text from tokens, and both from a tagged set."""

import re
from collections import Counter
from itertools import chain, islice
from typing import Literal

from noisybench.formats.source import BOM

Kind = Literal["tagged", "tokens", "columns", "text"]
LINES_SEARCHED = 1_000
OUTSIDE = "O"
TAG = re.compile(r"O|[BIESLUM][-_]\S+|-100")
CELL = re.compile(r"""[^\s,;|"'\[\]]+""")
LINE = re.compile(r"[^\r\n]+")
MOST_CELLS_PER_TAG = 12
MOSTLY = 0.8
FEWEST_LINES = 3


def has_tags(text: str) -> bool:
    """Whether most of its lines have tags, in one column or side by side. Prose has look-alikes, such as I-95."""
    rows = [CELL.findall(line) for line in _first_lines(text)]
    places = list(map(_places_of_tags, rows))
    in_one_column = max(Counter(chain.from_iterable(places)).values(), default=0)
    side_by_side = sum(any(place + 1 in own for place in own) for own in places)
    tagged_lines = max(side_by_side, in_one_column if in_one_column > 1 else 0)
    are_rare = MOST_CELLS_PER_TAG * sum(map(len, places)) < sum(map(len, rows))
    return any(OUTSIDE in cells for cells in rows) and 2 * tagged_lines >= len(rows) and not are_rare


def _places_of_tags(cells: list[str]) -> set[int]:
    """Counted from the line's end, since a token such as a comma is no cell. The first of several cells is a token."""
    return {place for place, cell in enumerate(reversed(cells[1:] or cells)) if TAG.fullmatch(cell)}


def are_tags(value: str) -> bool:
    """Whether a record's field holds its words' tags, and no topic such as E-commerce."""
    cells = CELL.findall(value)
    return OUTSIDE in cells and 2 * sum(bool(TAG.fullmatch(cell)) for cell in cells) >= len(cells)


def kind_of(text: str) -> Kind:
    """ "tokens" has one word on each line, and "columns" the same few. Either may be raw text, such as a list."""
    if has_tags(text):
        return "tagged"
    lines = _first_lines(text)
    if len(lines) < FEWEST_LINES:
        return "tokens" if lines and all(len(line.split()) == 1 and line.isascii() for line in lines) else "text"
    ((width, alike),) = Counter(len(line.split()) for line in lines).most_common(1)
    # A line of Chinese or Thai is one word to `split`, and a long one.
    cell_length = sum(map(len, lines)) / len(lines) / width
    is_prose = sum(line.rstrip()[-1] in ".!?。" and len(line.rstrip()) > 3 for line in lines) > len(lines) / 2
    if alike < MOSTLY * len(lines) or width > MOST_CELLS_PER_TAG or cell_length > 15 or is_prose:
        return "text"
    return "tokens" if width == 1 else "columns"


def is_comment(line: str) -> bool:
    return line.startswith("# ") and len(line.split()) > 2


def _first_lines(text: str) -> list[str]:
    lines = (match[0].lstrip(BOM)[:10_000] for match in LINE.finditer(text))
    filled = (line for line in lines if line.strip(" \t,;") and not is_comment(line) and "-DOCSTART-" not in line)
    return [line for line in islice(filled, LINES_SEARCHED) if line.strip()]
