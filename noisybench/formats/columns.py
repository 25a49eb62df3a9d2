"""Telling, from a table's first rows, which columns hold the tokens, the tags and the rest."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from noisybench.errors import UsageError, unknown
from noisybench.formats.source import ReadOptions
from noisybench.formats.tags import is_outside, is_prefixed, parse_names

Row = tuple[int, list[str]]
"""A line's number, and its cells."""

TOKEN_NAMES = ("tokens", "token", "words", "word", "strwords", "form", "tok", "text")
TAG_NAMES = ("nertags", "nertag", "ner", "tags", "tag", "labels", "label", "entity", "ne", "iob", "bio")
POS_NAMES = ("postags", "postag", "pos", "xpos", "upos")
SENTENCE_NAME = re.compile(r"(sent(ence)?|doc(ument)?)(id|idx|index|no|nr|num|number)?")
CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def by_name(names: Sequence[str], usual: Sequence[str], chosen: str | None = None) -> int | None:
    """The index of the chosen name, or else of the likeliest usual one."""
    known = [plain(name) for name in names]
    return next((known.index(name) for name in ([plain(chosen)] if chosen else usual) if name in known), None)


@dataclass(frozen=True)
class Columns:
    """`start` is the first line below the header, if there is one."""

    width: int
    token: int
    tag: int
    pos: int | None
    sentence: list[int]
    header: list[str]
    start: int

    @property
    def blank_rows_part_sentences(self) -> bool:
        """Unless a column numbers the sentences themselves, and not whole documents."""
        return all(plain("".join(self.header[index : index + 1])).startswith("doc") for index in self.sentence)

    def describe(self) -> str:
        def named(index: int) -> str:
            return f"column {index + 1}" + (f" ({self.header[index]})" if index < len(self.header) else "")

        roles = {"tokens": self.token, "tags": self.tag, "POS": self.pos}
        parts = [f"{role} in {named(index)}" for role, index in roles.items() if index is not None]
        return ", ".join(parts + [f"sentences by {named(index)}" for index in self.sentence])


def tag_share(cells: Sequence[str], options: ReadOptions) -> float:
    """How much of a column looks like tags. Bare types such as PER count only among mostly O."""
    numbers = {str(number) for number in range(len(parse_names(options.tag_names)))}
    tags = sum(is_outside(cell) or is_prefixed(cell) or cell in numbers for cell in cells)
    return tags / len(cells) if cells else 0


def _column(rows: Sequence[Row], index: int) -> list[str]:
    return [cells[index] if index < len(cells) else "" for _, cells in rows]


def _filled_width(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def is_header(cells: list[str], options: ReadOptions) -> bool:
    tokens, tags = by_name(cells, TOKEN_NAMES, None), by_name(cells, TAG_NAMES, None)
    chosen = [each for each in (options.token_column, options.tag_column) if each and not each.isdigit()]
    return None not in (tokens, tags) or any(by_name(cells, (), each) is not None for each in chosen)


def best_share(rows: Sequence[Row], options: ReadOptions) -> float:
    """How well these rows, split one way, look like tagged text."""
    split = [row for row in rows if len(row[1]) > 1]
    width = max((len(cells) for _, cells in split), default=0)
    shares = (tag_share(_column(split, index), options) for index in range(min(width, 100)))
    named = any(is_header(cells, options) for _, cells in split)
    return max(shares, default=0) * len(split) / max(len(rows), 1) + named + len(split) / max(len(rows), 1) / 100


def find_columns(name: str, rows: Sequence[Row], options: ReadOptions, is_sheet: bool) -> Columns:
    header, rows = _split_header(rows, options, is_sheet)
    if not rows:
        raise UsageError(f"{name} has no tagged tokens")
    width = (
        len(header)
        or Counter(len(cells) if is_sheet else _filled_width(cells) for _, cells in rows).most_common(1)[0][0]
    )
    columns = [_column(rows, index) for index in range(width)]

    def chosen(option: str | None, role: str) -> int | None:
        if option is None or (index := int(option) - 1 if option.isdigit() else by_name(header, (), option)) is None:
            if option:
                raise UsageError(f"{name}: {unknown(f'{role} column', option, header)}")
            return None
        if not 0 <= index < width:
            raise UsageError(f"{name} has {width} columns, so there is no {role} column {option}")
        return index

    where = f"{name}, line {rows[0][0]}"
    tag = chosen(options.tag_column, "tag")
    tag = _tag_column(where, header, columns, options) if tag is None else tag
    sentence = [index for index, title in enumerate(header) if SENTENCE_NAME.fullmatch(plain(title))]
    if (named := chosen(options.sentence_column, "sentence")) is not None:
        sentence = [named]
    token = chosen(options.token_column, "token")
    # A column may repeat the whole sentence beside each of its tokens.
    varied = [
        title * (len(cells) < 20 or 2 * len(list(groupby(cells))) > len(cells))
        for title, cells in zip(header, columns, strict=False)
    ]
    token = by_name(varied, TOKEN_NAMES) if token is None else token
    token = _token_column(where, columns, {tag, *sentence}) if token is None else token
    rest = [index for index in range(width) if index not in (tag, token, *sentence)]
    if is_sheet and not sentence:
        sentence = [index for index in rest if _numbers_sentences(columns[index])][:1]
    pos = None if options.pos_column == "none" else chosen(options.pos_column, "POS")
    if options.pos_column is None:
        named = by_name(header, POS_NAMES)
        pos = named if named in rest else next((i for i in rest if i > token and _is_pos(columns[i])), None)
    first, *below = columns[tag]
    if (
        is_sheet
        and not header
        and not options.tag_column
        and len(below) > 20
        and first not in below
        and not tag_share([first], options)
    ):
        raise UsageError(
            f"{where}: is this a header? If so, give --tag-column {first}, and else --tag-column {tag + 1}"
        )
    return Columns(width, token, tag, pos, sentence, header, rows[0][0] if header else 0)


def _split_header(rows: Sequence[Row], options: ReadOptions, is_sheet: bool) -> tuple[list[str], Sequence[Row]]:
    """The header, and the rows below it. Whatever stands above a header is a title."""
    for index, (_, cells) in enumerate(rows):
        if is_header(cells, options) and not any(map(is_outside, cells)):
            return cells, rows[index + 1 :]
        if len(cells) > 1 and tag_share(cells, options):
            above = rows[index - 1][1] if index else []
            # A spreadsheet's header may use any words, but it names every column that is filled.
            if (
                is_sheet
                and len(above) == len(cells)
                and all(a or not b for a, b in zip(above[1:], cells[1:], strict=True))
            ):
                tags = [cell for _, each in rows[index:] for cell in each if is_prefixed(cell) and len(cell) > 2]
                if tags or (tag_share(cells, options) and options.tag_names):
                    return above, rows[index:]
            break
    return [], rows


def _tag_column(where: str, header: list[str], columns: list[list[str]], options: ReadOptions) -> int:
    shares = [tag_share(cells, options) for cells in columns]
    candidates = [index for index, share in enumerate(shares) if share >= max(0.5, 0.8 * max(shares))]
    if not candidates:
        candidates = [index for index, cells in enumerate(columns) if "O" in cells and index][-1:]
    named = by_name([title if not candidates or i in candidates else "" for i, title in enumerate(header)], TAG_NAMES)
    if named is not None:
        return named
    # CoNLL-2003 has phrase chunks, in the same notation, before its entities.
    entities = [i for i in candidates if not CHUNKS >= {cell[2:] for cell in columns[i] if is_prefixed(cell)} > set()]
    if len(entities or candidates) == 1:
        return (entities or candidates)[0]
    if not candidates:
        raise UsageError(f"{where}: no column holds tags such as O and B-PER; see --tag-column and --tag-names")
    numbers = " and ".join(str(index + 1) for index in entities or candidates)
    raise UsageError(f"{where}: columns {numbers} all hold tags; choose one with --tag-column")


def _token_column(where: str, columns: list[list[str]], taken: set[int]) -> int:
    """The first that is about as varied as any, and is neither a counter nor mostly empty."""
    free = [index for index, cells in enumerate(columns) if index not in taken and cells.count("") < len(cells) / 2]
    worded = [i for i in free if sum(any(map(str.isdigit, cell)) for cell in columns[i]) < len(columns[i])]
    if not free:
        raise UsageError(f"{where}: no column holds tokens; see --token-column")
    variety = {index: len(set(columns[index])) for index in worded or free}
    return next(index for index, count in variety.items() if count >= 0.7 * max(variety.values()))


def _numbers_sentences(cells: list[str]) -> bool:
    """Numbered runs of rows, each number either repeated or given only once."""
    runs = [value for value, _ in groupby(cell for cell in cells if cell)]
    numbered = all(any(map(str.isdigit, value)) for value in runs)
    return bool(cells[0]) and numbered and 1 < len(runs) == len(set(runs)) < len(cells)


def _is_pos(cells: list[str]) -> bool:
    return (
        all(cell and len(cell) < 12 and cell == cell.upper() for cell in cells)
        and 1 < len(set(cells)) < 200
        and any(map(str.isalpha, cells))
        and not ("O" in cells and any(map(is_prefixed, cells)))
    )
