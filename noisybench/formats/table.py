"""A token per line: CoNLL columns, CSV and TSV."""

from __future__ import annotations

import csv
import io
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from sys import intern

import numpy as np

from noisybench.errors import UsageError
from noisybench.formats.columns import Columns, Row, best_share, find_columns
from noisybench.formats.source import ReadOptions, write_bytes
from noisybench.formats.tags import TaggedText, is_outside, is_prefixed, parse_names
from noisybench.inputs import Sentences

BOM = "\ufeff"
SAMPLE_ROWS = 1000
QUOTED = re.compile(r'"(?<![^\t\n]")[^\t\n]*?(?:,|"")[^\t\n]*"\t')
RAW_QUOTE = re.compile(r'"(?<![^\t\n]")\t')
MULTIWORD = re.compile(r"\d+[-.]\d+")
BLANKS = " \t\r\n"


@dataclass(frozen=True)
class Dialect:
    """CoNLL knows no quoting. Its separator " " means any run of spaces."""

    name: str
    separator: str
    quoted: bool

    def rows(self, lines: list[str], strict: bool = True) -> Iterator[Row]:
        """Each row with the number of its first line. Cells may still have blanks around them."""
        if self.quoted:
            reader, number = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict), 1
            try:
                for cells in reader:
                    yield number, cells
                    number = reader.line_num + 1
            except csv.Error as error:
                if strict:
                    raise ValueError(f"line {number}: its quotes do not match ({error})") from None
        elif self.separator == "\t":
            yield from enumerate((line.rstrip(BLANKS).split("\t") for line in lines), start=1)
        else:
            yield from enumerate((list(filter(None, line.strip(BLANKS).split(" "))) for line in lines), start=1)

    def replaced(self, text: str, column: int, tag: str) -> str:
        """The row at the start of `text` with one cell's content changed, and all around it kept."""
        if self.separator == " ":
            before, cell = rf"[ \t]*(?:[^ ]+ +){{{column}}}", r"[^ \t\r\n]+"
        else:
            s = re.escape(self.separator)
            field = rf'(?: *"(?:[^"]|"")*"|[^{s}]*)' if self.quoted else rf"[^{s}]*"
            before, cell = rf'(?:{field}{s}){{{column}}} *"? *', rf'[^{s}"\r\n]*[^{s}" \t\r\n]'
        match = re.match(f"(?>{before})({cell})", text)
        assert match
        return text[: match.start(1)] + tag + text[match.end(1) :]


DIALECTS = (
    Dialect("CoNLL", "\t", False),
    Dialect("TSV", "\t", True),
    *(Dialect("CSV", separator, True) for separator in ",;|"),
    Dialect("CoNLL", " ", False),
)


def _is_remark(line: str) -> bool:
    """A comment. A lone `#word` is more likely a token that has lost its tag."""
    return line.startswith("#") and len(line.split()) > 1


class TokenTable(TaggedText):
    def __init__(self, path: Path, text: str, options: ReadOptions) -> None:
        self.name, self.paths, self.encoding = str(path), [path], options.encoding or "utf-8"
        self.bom = BOM * text.startswith(BOM)
        self.lines = io.StringIO(text.removeprefix(BOM), newline="").readlines()
        self.dialect = self._dialect(text, options)
        sample = self._sample(self.dialect)
        # With tabs and no blank lines between its rows, it is a spreadsheet's export, quoted or not.
        is_sheet = self.dialect.quoted or (self.dialect.separator == "\t" and not _has_gaps(sample))
        self.columns = find_columns(self.name, sample, options, is_sheet)
        try:
            words, pos, tags = self._read(self.columns)
        except ValueError as error:
            raise UsageError(f"{path}, {error}") from None
        lengths = np.diff([*self.starts, len(words)])
        self.load(Sentences.of_flat(words, pos or None, lengths), tags, parse_names(options.tag_names))
        self.description = f"{self.dialect.name}, {self.scheme} tags, {self.columns.describe()}"

    def _sample(self, dialect: Dialect) -> list[Row]:
        rows = ((n, [cell.strip(BLANKS) for cell in cells]) for n, cells in dialect.rows(self.lines, strict=False))
        filled = (row for row in rows if any(row[1]) and not row[1][0].startswith("-DOCSTART-"))
        wanted = (row for row in filled if dialect.quoted or not _is_remark(self.lines[row[0] - 1]) or _has_tag(row[1]))
        return list(islice(wanted, SAMPLE_ROWS))

    def _dialect(self, text: str, options: ReadOptions) -> Dialect:
        allowed = [d for d in DIALECTS if options.input_format in (None, "csv" if d.quoted else "conll")]
        dialect = max(allowed, key=lambda each: best_share(self._sample(each), options))
        # A spreadsheet gives itself away by how it saves a comma or a quotation mark.
        if dialect == DIALECTS[0] and DIALECTS[1] in allowed and QUOTED.search(text) and not RAW_QUOTE.search(text):
            return DIALECTS[1]
        return dialect

    def _read(self, columns: Columns) -> tuple[list[str], list[str], list[str]]:
        words, pos, tags = list[str](), list[str](), list[str]()
        self.starts, self.line_of = list[int](), array("q")
        width, quoted, keys = columns.width, self.dialect.quoted, dict.fromkeys(columns.sentence, "")
        is_new, blank_rows_part = True, columns.blank_rows_part_sentences
        # A header is repeated where files were joined, and CoNLL-U has untagged lines for multiword tokens.
        untagged = {"_", *columns.header[columns.tag : columns.tag + 1]}
        for number, cells in self.dialect.rows(self.lines):
            if number < columns.start:
                continue
            if len(cells) != width or not (tag := cells[columns.tag].strip(BLANKS)) or cells[0][:1] in ("#", "-"):
                kind = self._odd_row(number, cells, is_new)
                if kind != "token":
                    is_new = is_new or (kind == "break" and blank_rows_part)
                    continue
                cells += [""] * width
                tag = cells[columns.tag].strip(BLANKS)
            if tag in untagged and (
                MULTIWORD.fullmatch(cells[0]) or [c.strip(BLANKS) for c in cells] == columns.header
            ):
                is_new = is_new or tag != "_"
                keys.update(dict.fromkeys(keys, "") if tag != "_" else {})
                continue
            word = cells[columns.token].strip(" ")
            if not word or (quoted and "\n" in word):
                raise ValueError(f"line {number}: " + ("a quote is not closed" if word else "the token is missing"))
            for index, last in keys.items():
                if cells[index] and (key := cells[index].strip(BLANKS)) and key != last:
                    keys[index], is_new = key, True
            if is_new:
                self.starts.append(len(words))
                is_new = False
            words.append(intern(word))
            tags.append(intern(tag))
            self.line_of.append(number)
            if columns.pos is not None:
                pos.append(intern(cells[columns.pos].strip(BLANKS)))
        return words, pos, tags

    def _odd_row(self, number: int, cells: list[str], is_new: bool) -> str:
        """Whether it is a "break", a "comment" or a "token" after all."""
        columns, cells = self.columns, [cell.strip(BLANKS) for cell in cells]
        if not any(cells) or cells[0].startswith("-DOCSTART-"):
            return "break"
        tag = cells[columns.tag] if columns.tag < len(cells) else ""
        fits = not any(cells[columns.width :]) and (self.dialect.quoted or len(cells) >= columns.width)
        is_tagged = fits and (_has_tag([tag]) or (self.dialect.separator != " " and tag))
        lacks_a_column = len(cells) < columns.width and _has_tag(cells[-1:]) and len(cells) > 1
        if is_new and _is_remark(self.lines[number - 1]) and not is_tagged and not lacks_a_column:
            return "comment"
        if fits and tag:
            return "token"
        found = f"it has {len(cells)} columns where the others have {columns.width}"
        raise ValueError(
            f"line {number}: "
            + ("the tag is missing" if len(cells) <= columns.width and not (tag or lacks_a_column) else found)
        )

    def place(self, sample: int, element: int = 0) -> str:
        return f"line {self.line_of[self.starts[sample] + element]}"

    def save(self, changes: dict[int, str], out: Path) -> None:
        lines = list(self.lines)
        for token, tag in changes.items():
            # Another column's quoted cell can hold line breaks, so a row may reach to the next token's line.
            first = self.line_of[token] - 1
            end = self.line_of[token + 1] - 1 if token + 1 < len(self.line_of) else len(lines)
            row = self.dialect.replaced("".join(lines[first:end]), self.columns.tag, tag)
            lines[first:end] = [row, *[""] * (end - first - 1)]
        write_bytes(out, (self.bom + "".join(lines)).encode(self.encoding))


def _has_gaps(rows: list[Row]) -> bool:
    """Between its tagged rows. A title may stand apart."""
    numbers = [number for number, cells in rows if _has_tag(cells)] or [0]
    lines = {number for number, _ in rows}
    return not lines.issuperset(range(numbers[0], numbers[-1]))


def _has_tag(cells: list[str]) -> bool:
    return any(is_outside(cell) or is_prefixed(cell) for cell in cells[-3:])
