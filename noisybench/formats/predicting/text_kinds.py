"""Telling raw text from tokens, and both from a tagged set."""

import re
from collections import Counter
from itertools import islice
from typing import Literal

from noisybench.formats.source import BOM

Kind = Literal["tagged", "tokens", "columns", "text"]
LINES_SEARCHED = 1_000
TAG = re.compile(r"O|[BIESLUM][-_]\S+|-100")
CELL = re.compile(r"""[^\s,;|"'\[\]]+""")
LINE = re.compile(r"[^\r\n]+")
MOST_CELLS_PER_TAG = 12
MOSTLY = 0.8
FEWEST_LINES = 3


def has_tags(text: str) -> bool:
    """Whether most of its lines have a tag after their first cell, and tags are no rarity among the cells."""
    rows = [CELL.findall(line) for line in _first_lines(text)]
    tags = [sum(bool(TAG.fullmatch(cell)) for cell in cells[1:] or cells) for cells in rows]
    return 2 * sum(map(bool, tags)) >= len(rows) > 0 and MOST_CELLS_PER_TAG * sum(tags) >= sum(map(len, rows))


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
