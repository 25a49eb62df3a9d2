"""What a file with a token per line has besides its tokens and tags."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from noisybench.core.samples import Samples
from noisybench.formats.contents import Contents
from noisybench.formats.source import count
from noisybench.formats.text.column_names import document_column
from noisybench.formats.text.columns import Columns
from noisybench.formats.text.details import ID, details_of
from noisybench.formats.text.dialects import BLANKS

NEW_DOCUMENT = re.compile(r'[ "]*-DOCSTART-|#\s*(newdoc|begin document)\b')
DOCUMENT_ID = re.compile(r"#\s*(\w+:)?doc(ument)?[_ ]?id\s*[=:]\s*(?P<id>.*\S)")
NEW_DOCUMENT_ID = re.compile(r"#\s*newdoc id\s*=\s*(?P<id>.*\S)")
FIELD = re.compile(r"#\s*(?P<key>[\w.:-]+)\s*= ?(?P<value>[^\r\n]*)")
FILLERS = {"", "_", "-X-"}


@dataclass(frozen=True)
class TableSentence:
    rows: list[list[str]]
    """Its tokens' cells."""
    comments: list[str]
    """The other lines above and among them, breaks aside."""
    marker: tuple[int, str] | None
    """The line that marks its document, after that line's index."""


def table_contents(samples: Samples, columns: Columns, sentences: Sequence[TableSentence]) -> Contents:
    others = [dict[str, Any]() for _ in sentences]
    document = document_column(columns.header)
    for index in range(columns.width):
        if index not in (columns.token, columns.tag, columns.pos, document):
            _add_column(others, columns, index, [[row[index] for row in each.rows] for each in sentences])
    if document is None:
        documents = _marked_documents(sentences)
    else:
        documents = _filled_down([each.rows[0][document] for each in sentences])
    unkept = [line for fields, each in zip(others, sentences, strict=True) for line in _add_comments(fields, each)]
    left_out = [f"{count(len(unkept), 'line')} without a token, such as {unkept[0].strip()[:40]!r}"] if unkept else []
    return Contents(samples, details_of(others, samples.inputs, documents), left_out=left_out)


def _add_column(others: list[dict[str, Any]], columns: Columns, index: int, cells: list[list[str]]) -> None:
    """A titled column that says one thing for each sentence is a field. Any other has a value for each token."""
    title = columns.header[index] if columns.header else ""
    name = title if title and columns.header.count(title) == 1 else f"column {index + 1}"
    firsts = [each[0] for each in cells]
    if all(cell in FILLERS for each in cells for cell in each):
        return
    if index in columns.sentence:
        if firsts == [str(number + 1) for number in range(len(cells))]:
            return
        name = name if ID in columns.header or ID in others[0] else ID
    is_field = index in columns.sentence or (title and all(set(each) <= {each[0], ""} for each in cells))
    for fields, each in zip(others, cells, strict=True):
        if not is_field:
            fields[name] = each
        elif each[0]:
            fields[name] = each[0]


def _add_comments(fields: dict[str, Any], sentence: TableSentence) -> list[str]:
    """A comment such as `# key = value` is a field. Returns the lines that say something else."""
    unkept = []
    for line in sentence.comments:
        if NEW_DOCUMENT.match(line) or DOCUMENT_ID.match(line):
            continue
        match = FIELD.match(line)
        key = match and (ID if match["key"] == "sent_id" and ID not in fields else match["key"])
        if match and key and key not in fields:
            fields[key] = match["value"].rstrip(BLANKS)
        else:
            unkept.append(line)
    return unkept


def _marked_documents(sentences: Sequence[TableSentence]) -> list[Any]:
    """Those that have no name are numbered. One marker at the top of a file says nothing."""
    names: dict[tuple[int, str] | None, str | int] = {}
    for marker in dict.fromkeys(each.marker for each in sentences):
        match = marker and (DOCUMENT_ID.match(marker[1]) or NEW_DOCUMENT_ID.match(marker[1]))
        names[marker] = match["id"] if match else len(names) + 1
    return [] if list(names.values()) == [1] else [names[each.marker] for each in sentences]


def _filled_down(cells: list[str]) -> list[str | None]:
    filled: list[str | None] = []
    for cell in cells:
        filled.append(cell or (filled[-1] if filled else None))
    return filled
