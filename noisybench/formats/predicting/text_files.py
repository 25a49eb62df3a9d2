"""Files and folders of text that has no tags."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from noisybench.core.errors import UsageError
from noisybench.core.inputs import Sentences
from noisybench.formats.location import Location
from noisybench.formats.predicting.base import ModelInput
from noisybench.formats.predicting.card import ModelCard
from noisybench.formats.predicting.records import from_records, is_labelled, is_strings
from noisybench.formats.predicting.sentences import Tokens
from noisybench.formats.predicting.text_kinds import has_tags, is_comment, kind_of
from noisybench.formats.predicting.texts import Text, Texts
from noisybench.formats.source import BOM, ReadOptions, count, quoted
from noisybench.formats.text.column_names import by_name
from noisybench.formats.text.offsets.formats import JSON_START
from noisybench.formats.text.offsets.json_file import JsonFile
from noisybench.formats.text.offsets.span_lists import TEXT_KEYS
from noisybench.formats.text.table import CONLL_SUFFIXES
from noisybench.formats.trees import files_below
from noisybench.formats.unread import refuse_by_look

TEXT, LINES, TOKENS = OWN_FORMATS = ("text", "lines", "tokens")
"""The values of --input-format for what has no tags."""
TABLE_SUFFIXES, JSON_SUFFIXES = (".csv", ".tsv"), (".json", ".jsonl", ".ndjson")
TITLE_ROWS = 10
LINE_END = re.compile(r"\r\n|[\r\n]")
SPACES = re.compile(" +")
"""A no-break space is part of its token, as in the French 10 000."""


def read_untagged(card: ModelCard, location: Location) -> ModelInput | None:
    """None for a set that the usual readers take."""
    options, path = location.options, location.path
    said = options.input_format
    if said not in (None, *OWN_FORMATS) or (said is None and (options.tag_column or options.tag_names)):
        return None
    if path.is_dir():
        return _folder(card, location)
    text = location.text
    if not text.strip(BOM).strip():
        raise UsageError(f"{path} is empty")
    if said == LINES:
        lines = enumerate(LINE_END.split(text), start=1)
        texts = [Text({"id": number, "text": line}) for number, line in lines if line.strip(BOM).strip()]
        return Texts(card, location.name, texts, "a raw text on each line", [path])
    if location.suffix in JSON_SUFFIXES:
        return _json(card, location)
    if said is None and JSON_START.match(text):
        with _may_be_raw_text():
            return _json(card, location)
    if said == TOKENS:
        return _tokens(card, location)
    if location.suffix in TABLE_SUFFIXES:
        return None if said is None and has_tags(text) else _table(card, location)
    kind = TEXT if said else kind_of(text)
    if kind == "tagged" or (location.suffix in CONLL_SUFFIXES and kind not in (TOKENS, "columns") and not said):
        return None
    if kind == TOKENS and location.suffix in CONLL_SUFFIXES:
        return _tokens(card, location)
    if kind != TEXT:
        raise UsageError(
            f"{path} may have a token on each line, or be raw text: say which with --input-format "
            f"{TOKENS}, {LINES} (a text on each) or {TEXT}, or conll if it has tags"
        )
    if said is None:
        with _may_be_raw_text():
            refuse_by_look(path, text)
    return Texts(card, location.name, [Text({"id": path.name, "text": text})], "raw text", [path])


@contextmanager
def _may_be_raw_text() -> Iterator[None]:
    """For a file that only looks like another format."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{error}; if the file is raw text, pass --input-format {TEXT}") from None


def _folder(card: ModelCard, location: Location) -> Texts:
    folder, said = location.path, location.options.input_format
    names = [file.relative_to(folder) for file in files_below(folder)]
    visible = [name for name in names if not any(part.startswith((".", "__MACOSX")) for part in name.parts)]
    chosen = [name for name in visible if name.suffix.lower() == ".txt"]
    if not chosen:
        raise UsageError(f"{folder} has no .txt files, and the model tags text")
    if said not in (None, TEXT):
        raise UsageError(f"--input-format {said} takes one file, and {folder} is a folder")
    texts = []
    for name in chosen:
        text = Location(str(folder / name), location.options).text
        if said is None and kind_of(text) != TEXT:
            raise UsageError(
                f"{folder / name} may have a token on each line: name that file alone, or pass --input-format {TEXT}"
            )
        texts.append(Text({"id": name.as_posix(), "text": text}))
    passed_over = f"; passing over {count(len(visible) - len(chosen), 'other file')}" * (len(chosen) < len(visible))
    return Texts(card, location.name, texts, f"a raw text in each .txt file{passed_over}", [folder])


def _json(card: ModelCard, location: Location) -> ModelInput | None:
    file = JsonFile(location.name, location.text, location.options.encoding)
    records: list[Any] = list(file)
    said = location.options.input_format
    if len(records) == 1 and is_strings(records[0]) and said != TOKENS:
        if said is None:
            raise UsageError(
                f"{location.name} is one list, of texts or of tokens: say which with --input-format {TEXT} or {TOKENS}"
            )
        records = records[0]
    if is_labelled(records, location.options):
        return None
    found = from_records(card, location.name, records, location.options)
    found.paths = [location.path]
    return found


def _tokens(card: ModelCard, location: Location) -> Tokens:
    """A token on each line, in the first column unless another is named, and an empty line after each sentence."""
    wanted = location.options.token_column or "1"
    if not wanted.isdecimal() or int(wanted) < 1:
        raise UsageError(f"--token-column takes a number from 1 here, not {quoted(wanted)}")
    sentences, documents, document, is_new = list[list[str]](), list[int](), 0, True
    for number, line in enumerate(LINE_END.split(location.text), start=1):
        line = line.strip(f" \t{BOM}")
        starts_document = line.startswith(("-DOCSTART-", "# newdoc"))
        if not line or starts_document or (is_new and is_comment(line)):
            document, is_new = document + starts_document, True
            continue
        cells = line.split("\t") if "\t" in line else SPACES.split(line)
        if len(cells) < int(wanted):
            raise UsageError(f"{location.name}, line {number}: it has no column {wanted}")
        if is_new:
            sentences.append([])
            documents.append(document)
        sentences[-1].append(cells[int(wanted) - 1].strip(" "))
        is_new = False
    if not sentences:
        raise UsageError(f"{location.name} has no tokens")
    if all(words[0] == "1" for words in sentences) and not location.options.token_column:
        raise UsageError(f"{location.name} numbers its tokens: name their column with --token-column")
    cut = Sentences.of(sentences)
    return Tokens(card, location.name, cut.in_documents(documents) if document else cut, paths=[location.path])


def _table(card: ModelCard, location: Location) -> Texts:
    """A text in each row. Rows above the header are passed over."""
    text, options = location.text.lstrip(BOM), location.options
    headers = [(separator, *found) for separator in ",;\t|" if (found := _header(text, separator, options))]
    if not headers:
        wanted = quoted(options.token_column) if options.token_column else "such as 'text'"
        raise UsageError(
            f"{location.name} has neither tags nor a header with a title {wanted}: "
            "give the title of the texts' column as --token-column"
        )
    separator, header_row, header, column = max(headers, key=lambda each: len(each[2]))
    titles = [title or f"column {number}" for number, title in enumerate(header, start=1)]
    if len(set(titles)) < len(titles):
        raise UsageError(f"{location.name} has two columns of one name: rename one")
    texts = []
    for line, cells in islice(_rows(location.name, text, separator), header_row + 1, None):
        if any(cells[len(header) :]):
            raise UsageError(f"{location.name}, line {line}: it has more cells than the header: put its text in quotes")
        if not any(map(str.strip, cells)) or list(map(str.strip, cells)) == header:
            continue
        if len(cells) <= column:
            raise UsageError(f"{location.name}, line {line}: it has no cell for {quoted(header[column])}")
        record = {title: cell for title, cell in zip(titles, cells, strict=False) if cell or title in header}
        texts.append(Text(record, header[column]))
    if not texts:
        raise UsageError(f"{location.name} has no rows")
    if options.input_format is None and len(texts) > 1 and kind_of("\n".join(each.text for each in texts)) == TOKENS:
        raise UsageError(f"{location.name} may have a token in each row: if each is a text, pass --input-format {TEXT}")
    return Texts(card, location.name, texts, f"CSV, raw text in {quoted(header[column])}", [location.path])


def _header(text: str, separator: str, options: ReadOptions) -> tuple[int, list[str], int] | None:
    """Its row, its titles, and the column of the texts."""
    wanted, widest = [options.token_column] if options.token_column else TEXT_KEYS, 0
    with suppress(UsageError):
        for row, (_, cells) in enumerate(islice(_rows("", text, separator), TITLE_ROWS)):
            column, width = by_name(cells, wanted), sum(bool(cell.strip()) for cell in cells)
            # Below a row that is as wide, this is a row of data with a cell such as "data".
            if column is not None and cells[column].strip() and widest < max(width, 2):
                return row, [cell.strip() for cell in cells], column
            widest = max(widest, width)
    return None


def _rows(name: str, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise UsageError(f"{name}, line {reader.line_num}: {error}: check its quotes, or use JSON Lines") from None
