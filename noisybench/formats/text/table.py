"""A token per line: CoNLL columns, CSV and TSV."""

from __future__ import annotations

import csv
import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from sys import intern
from typing import Literal

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.inputs import Sentences
from noisybench.formats.contents import Contents
from noisybench.formats.file_bytes import write_bytes
from noisybench.formats.source import BOM, ReadOptions
from noisybench.formats.text.column_names import document_column
from noisybench.formats.text.columns import find_columns
from noisybench.formats.text.dialects import BLANKS, find_dialect, is_break, looks_like_comment, stripped
from noisybench.formats.text.notation import is_tag, parse_names
from noisybench.formats.text.subsets import Block, lines_of
from noisybench.formats.text.table_contents import DOCUMENT_ID, NEW_DOCUMENT, TableSentence, table_contents
from noisybench.formats.text.tags import TaggedText

MULTIWORD_ID = re.compile(r"\d+[-.]\d+")
BLANK_TOKEN = " "
CONLL_SUFFIXES = (".conll", ".conllu", ".iob", ".iob2", ".bio")


class TokenTable(TaggedText):
    def __init__(self, path: Path, text: str, lines: list[str], options: ReadOptions) -> None:
        self.name, self.paths, self.lines = str(path), [path], lines
        self.bom, self.encoding = BOM * text.startswith(BOM), options.encoding or "utf-8"
        self.dialect = find_dialect(text, lines, options)
        self.suffixes = self._suffixes()
        self.separators = "" if self.dialect.width else self.dialect.separator
        sample = self.dialect.sample(lines)
        self.columns = find_columns(self.name, sample, options, self.dialect.is_sheet(sample))
        self.is_indented = all(lines[number - 1].startswith(" ") for number, _ in sample)
        self.sentence_starts: list[int] = []
        self.line_of_token = array("q")
        self.marked_document: object = None
        """What the last line that marked a document said."""
        self.marker: int | None = None
        self.markers: list[int | None] = []
        """For each sentence, the index of the line that marks its document."""
        self.ids: list[tuple[str, ...]] = []
        """Each sentence's cells in the columns that number sentences and documents."""
        try:
            sentences, tags, documents = self._read()
        except csv.Error as error:
            raise UsageError(f"{path}, {error}") from None
        self.load(sentences, tags, parse_names(options.tag_names), documents)
        self.describe(self.dialect.name, self.columns.describe())

    def _suffixes(self) -> tuple[str, ...]:
        if self.dialect.quoted:
            return (".tsv", ".csv") if self.dialect.separator == "\t" else (".csv",)
        return (*CONLL_SUFFIXES, ".tsv") if self.dialect.separator == "\t" else CONLL_SUFFIXES

    def _read(self) -> tuple[Sentences, list[str], list[object]]:
        columns, document = self.columns, document_column(self.columns.header)
        words, pos, tags, documents = list[str](), list[str](), list[str](), list[object]()
        ids = {index: "" for index in (*columns.sentence, document) if index is not None}
        without_token = []
        for number, cells, tag, starts_sentence in self._token_rows():
            word = cells[columns.token].strip(" ")
            if "\n" in word:
                raise self._error(number, "a quote is not closed")
            if not cells[columns.token]:
                without_token.append(number)
            for index in ids:
                # An id may stand on its sentence's first row only.
                if (own_id := cells[index].strip(BLANKS)) and own_id != ids[index]:
                    ids[index] = own_id
                    starts_sentence = True
            if starts_sentence:
                self.sentence_starts.append(len(words))
                self.markers.append(self.marker)
                self.ids.append(tuple(ids.values()))
                documents.append(self.marked_document if document is None else ids[document])
            self.line_of_token.append(number)
            words.append(intern(word or BLANK_TOKEN))
            tags.append(intern(tag))
            if columns.pos is not None:
                pos.append(intern(cells[columns.pos].strip(BLANKS)))
        # Where nothing else parts the sentences, such rows may be meant to.
        if without_token and len(self.sentence_starts) == 1:
            raise self._error(without_token[0], "the token is missing; if a sentence ends here, leave the line empty")
        lengths = np.diff([*self.sentence_starts, len(words)])
        return Sentences.of_flat(words, pos or None, lengths), tags, documents

    def _token_rows(self) -> Iterator[tuple[int, list[str], str, bool]]:
        """Each token's line, cells and tag, and whether a break comes before it."""
        columns = self.columns
        doubtful_tags = {"", "_", columns.header[columns.tag] if columns.header else ""}
        after_break = True
        for number, cells in self.dialect.rows(self.lines):
            if number < columns.start:
                self._note_document(number)
                continue
            if 0 < len(cells) == columns.width - 1 and self._starts_with_blank_token(number, cells):
                cells = [BLANK_TOKEN, *cells]
            tag = cells[columns.tag].strip(BLANKS) if len(cells) == columns.width else ""
            # Nearly all rows are plain, and are spared the slower look.
            if tag in doubtful_tags or cells[0].startswith(("#", "-")):
                kind = self._kind_of_row(number, stripped(cells), after_break)
                if kind != "token":
                    self._note_document(number)
                    after_break = after_break or kind == "break"
                    continue
                cells += [""] * (columns.width - len(cells))
                tag = cells[columns.tag].strip(BLANKS)
            yield number, cells, tag, after_break
            after_break = False

    def _starts_with_blank_token(self, number: int, cells: list[str]) -> bool:
        """Split at spaces, a token that is itself a space shows only as an indent."""
        could_be = self.dialect.separator == " " and self.columns.token == 0 and not self.is_indented
        return could_be and self.lines[number - 1].startswith(" ") and is_tag(cells[self.columns.tag - 1])

    def _note_document(self, number: int) -> None:
        line = self.lines[number - 1]
        before = self.marked_document
        if NEW_DOCUMENT.match(line):
            self.marked_document = number
        elif match := DOCUMENT_ID.match(line):
            self.marked_document = match["id"]
        if self.marked_document != before:
            self.marker = number - 1

    def _kind_of_row(self, number: int, cells: list[str], after_break: bool) -> Literal["token", "break", "skip"]:
        columns = self.columns
        if is_break(cells):
            return "break" if columns.blank_rows_part_sentences else "skip"
        if cells == columns.header:  # It is repeated where files were joined.
            return "break"
        tag = cells[columns.tag] if columns.tag < len(cells) else ""
        # Empty cells at a line's end still have their tabs.
        is_wide_enough = max(len(cells), self.lines[number - 1].count("\t") + 1) >= columns.width
        fits = not any(cells[columns.width :]) and (self.dialect.quoted or is_wide_enough)
        lacks_a_column = 1 < len(cells) < columns.width and is_tag(cells[-1])
        # Split at spaces, any comment of the right length fits the columns.
        is_tagged = fits and tag and (is_tag(tag) or self.dialect.separator != " ")
        if after_break and looks_like_comment(self.lines[number - 1]) and not is_tagged and not lacks_a_column:
            return "skip"
        if fits and tag:
            # CoNLL-U has an untagged line for each multiword token, above those of its words.
            return "skip" if tag == "_" and MULTIWORD_ID.fullmatch(cells[0]) else "token"
        if tag or lacks_a_column or len(cells) > columns.width:
            raise self._wrong_width(number, cells)
        raise self._error(number, "the tag is missing")

    def _wrong_width(self, number: int, cells: list[str]) -> UsageError:
        cause = f"it has {len(cells)} columns where the others have {self.columns.width}"
        could_be_a_space = len(cells) > self.columns.width or self.columns.tag < self.columns.width - 1
        if self.dialect.separator == " " and could_be_a_space:
            cause += "; if a token or a type has a space in it, part the columns with tabs"
        return self._error(number, cause)

    def _error(self, number: int, cause: str) -> UsageError:
        return UsageError(f"{self.name}, line {number}: {cause}")

    def place(self, sample: int, element: int = 0) -> str:
        return f"line {self.line_of_token[self.sentence_starts[sample] + element]}"

    def save(self, changes: dict[int, str], out: Path) -> None:
        edits = {token: _always(tag) for token, tag in changes.items()}
        text = self.dialect.edited(self.lines, self.line_of_token, self.columns.tag, edits)
        write_bytes(out, (self.bom + text).encode(self.encoding))

    def contents(self) -> Contents:
        cells = {number - 1: stripped(row) for number, row, _, _ in list(self._token_rows())}
        said = {
            number - 1: self.lines[number - 1]
            for number, row in self.dialect.rows(self.lines)
            if number - 1 not in cells and not is_break(stripped(row)) and stripped(row) != self.columns.header
        }
        sentences, done, blocks = [], 0, self.blocks()
        for block in blocks:
            own = range(done, len(self.lines) if block is blocks[-1] else block.rows.stop)
            marker = None if block.marker is None else (block.marker, self.lines[block.marker])
            rows, comments = [cells[at] for at in own if at in cells], [said[at] for at in own if at in said]
            sentences.append(TableSentence(rows, comments, marker))
            done = own.stop
        return table_contents(self.samples_as_typed(), self.columns, sentences)

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        blocks = self.blocks()
        head, tail = self.lines[: blocks[0].above.start], self.lines[blocks[-1].rows.stop :]
        in_head = blocks[0].marker if (blocks[0].marker or 0) < len(head) else None
        pieces = lines_of(self.lines, [blocks[index] for index in chosen], in_head)
        for piece, index, before in zip(pieces[1:], chosen[1:], chosen, strict=False):
            is_parted = self.columns.blank_rows_part_sentences and blocks[index].above
            if self.ids[index] == self.ids[before] and not is_parted:
                piece.insert(0, self._repeated_header(head, index))
        text = "".join([self.bom, *head, *(line for piece in pieces for line in piece), *tail])
        write_bytes(out, text.encode(self.encoding))

    def _repeated_header(self, head: list[str], sample: int) -> str:
        """It parts two sentences that have the same number."""
        if not self.columns.header:
            raise self._error(
                self.line_of_token[self.sentence_starts[sample]], "give this sentence a number of its own"
            )
        return next(line for line in reversed(head) if line.strip(BLANKS + self.dialect.separator))

    def blocks(self) -> list[Block]:
        # A quoted cell can hold line breaks, so a row ends where the next one starts.
        row_starts = [*(number for number, _ in self.dialect.rows(self.lines)), len(self.lines) + 1]
        blocks, done = [], max(self.columns.start - 1, 0)
        bounds = pairwise([*self.sentence_starts, len(self.line_of_token)])
        for (start, end), marker in zip(bounds, self.markers, strict=True):
            first = self.line_of_token[start] - 1
            stop = row_starts[bisect_right(row_starts, self.line_of_token[end - 1])] - 1
            blocks.append(Block(range(done, first), range(first, stop), marker))
            done = stop
        return blocks


def _always(tag: str) -> Callable[[str], str]:
    return lambda _: tag
