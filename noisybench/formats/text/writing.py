"""New files of tokens and tags."""

import csv
import io
import json
import re
from collections.abc import Iterator
from typing import Any

from noisybench.formats.contents import Contents
from noisybench.formats.text.details import DOCUMENT, ID, POS, TAGS, TEXT, TOKENS, records_of

NOT_IN_A_CELL = re.compile(r"[\t\r\n]")
COMMENT_KEY = re.compile(r"[\w.-]+")
SENTENCE, TOKEN, TAG = "sentence_id", "token", "tag"
CSV_TITLES = {TOKENS: TOKEN, POS: "pos", TAGS: TAG}


def as_cell(token: str) -> str:
    """A table's reader strips a cell, and takes an empty one for a space."""
    return NOT_IN_A_CELL.sub(" ", token).strip(" ") or " "


def jsonl_text(contents: Contents) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records_of(contents))


def conll_text(contents: Contents) -> str:
    """Tabs part the token, its POS tag and its tag. A sentence's fields stand above it, as comments."""
    lines, document = [], None
    for record, details in zip(records_of(contents), contents.details, strict=True):
        if not record[TOKENS]:
            continue
        if record.get(DOCUMENT) != document:
            document = record.get(DOCUMENT)
            lines.append("# newdoc" if document is None else _comment(DOCUMENT, document))
        keys = dict.fromkeys([ID, TEXT, *filter(COMMENT_KEY.fullmatch, details.fields)])
        lines += [_comment(key, record[key]) for key in keys if key in record and key not in (TOKENS, TAGS, DOCUMENT)]
        pos = [record[POS]] if contents.samples.inputs.vocabulary.pos else []
        lines += ["\t".join(map(as_cell, row)) for row in zip(record[TOKENS], *pos, record[TAGS], strict=True)]
        lines.append("")
    return "".join(line + "\n" for line in lines)


def _comment(key: str, value: object) -> str:
    return f"# {key} = {NOT_IN_A_CELL.sub(' ', _as_text(value))}"


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def csv_rows(contents: Contents) -> list[dict[str, Any]]:
    """A row per token. A sentence's text and other fields stand on its first row."""
    return [row for index, record in enumerate(records_of(contents)) for row in _rows(contents, index, record)]


def _rows(contents: Contents, index: int, record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    own = [TOKENS, POS, TAGS] if contents.samples.inputs.vocabulary.pos else [TOKENS, TAGS]
    taken = {SENTENCE, *(CSV_TITLES[key] for key in own)}
    ids = {SENTENCE: index + 1} | {key: record.pop(key) for key in (DOCUMENT, ID) if key in record}
    columns = {CSV_TITLES[key]: list(map(as_cell, record.pop(key))) for key in own}
    others = {key: value for key, value in record.items() if key not in taken}
    columns |= {key: others.pop(key) for key in contents.details[index].columns if key in others}
    for position, cells in enumerate(zip(*columns.values(), strict=True)):
        yield ids | dict(zip(columns, cells, strict=True)) | ({} if position else others)


def csv_text(contents: Contents, separator: str) -> str:
    rows, text = csv_rows(contents), io.StringIO()
    # Between tabs, only quotes around every cell show that a quotation mark is not plain text.
    quoting: Any = csv.QUOTE_ALL if separator == "\t" else csv.QUOTE_MINIMAL
    titles = list(dict.fromkeys(title for row in rows for title in row))
    writer = csv.DictWriter(text, titles, delimiter=separator, quoting=quoting)
    writer.writeheader()
    writer.writerows({title: _as_text(cell) for title, cell in row.items() if cell is not None} for row in rows)
    return text.getvalue()
