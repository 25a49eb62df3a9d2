"""The formats with character offsets, as plugins."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from noisybench.core.errors import UsageError
from noisybench.formats.contents import Contents
from noisybench.formats.file_bytes import write_bytes
from noisybench.formats.format import Format
from noisybench.formats.location import Location
from noisybench.formats.source import ReadOptions, Source
from noisybench.formats.text.column_names import TAG_NAMES, by_name
from noisybench.formats.text.offsets.fresh import label_studio_text, lost_from, spans_text
from noisybench.formats.text.offsets.json_file import JsonFile, encoded
from noisybench.formats.text.offsets.label_studio import MinRecords, Tasks, is_min_record, is_task
from noisybench.formats.text.offsets.layout import Layout
from noisybench.formats.text.offsets.source import TextWithSpans
from noisybench.formats.text.offsets.span_lists import SpanLists, fields_of, keys_with_spans, text_key_of

JSON_START = re.compile(r'[\s\ufeff]*[\[{][\s\[{]*"')
RECORDS_SEARCHED = 1_000


def _first_records(location: Location) -> Iterator[Any]:
    """As far as the file is JSON. Its reader names the fault."""
    if JSON_START.match(location.start):
        with suppress(UsageError):
            yield from islice(JsonFile(location.name, location.text, None), RECORDS_SEARCHED)


def _has_tags(fields: dict[str, Any], options: ReadOptions) -> bool:
    """Whether it has a list with a tag for each token."""
    lists = [key for key, value in fields.items() if _is_plain_list(value)]
    wanted = [options.tag_column] if options.tag_column else TAG_NAMES
    return len(lists) > 1 and by_name(lists, wanted) is not None


def _is_plain_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and not isinstance(value[0], list | dict)


def _is_bare_text(fields: dict[str, Any], options: ReadOptions) -> bool:
    """Whether it has a text, and nothing that could be its tokens or tags."""
    filled = [key for key, value in fields.items() if value]
    has_tags = by_name(filled, [options.tag_column] if options.tag_column else TAG_NAMES) is not None
    return bool(text_key_of(fields, options.token_column)) and not has_tags and not _is_plain_list(fields.get("tokens"))


@dataclass(frozen=True)
class _OffsetsFormat(Format):
    tasks = ("tagging",)
    holds = frozenset(["names", "documents", "text", "fields", "unlabelled"])

    def cannot_hold(self, contents: Contents) -> list[str]:
        return [*super().cannot_hold(contents), *lost_from(contents)]


@dataclass(frozen=True)
class SpansFormat(_OffsetsFormat):
    """JSON Lines with a text and its spans of characters, as from Prodigy, doccano or spaCy."""

    name = "spans"
    suffixes = (".jsonl", ".ndjson")

    def recognises(self, location: Location) -> bool:
        records = [fields_of(record) or {} for record in _first_records(location)]
        if not records or _has_tags(records[0], location.options):
            return False
        return any(map(keys_with_spans, records)) or all(_is_bare_text(each, location.options) for each in records)

    def read(self, location: Location) -> Source:
        return TextWithSpans(location, SpanLists)

    def write(self, contents: Contents, out: Path) -> None:
        write_bytes(out, encoded(spans_text(contents)))


@dataclass(frozen=True)
class LabelStudioFormat(_OffsetsFormat):
    """Label Studio's export of texts with labels, as JSON or JSON-MIN."""

    name = "label-studio"
    suffixes = (".json",)

    def recognises(self, location: Location) -> bool:
        first = next(_first_records(location), None)
        if not isinstance(first, dict) or _has_tags(first, location.options):
            return False
        return is_task(first) or any(map(is_min_record, _first_records(location)))

    def read(self, location: Location) -> Source:
        return TextWithSpans(location, _label_studio_layout)

    def write(self, contents: Contents, out: Path) -> None:
        write_bytes(out, encoded(label_studio_text(contents)))


def _label_studio_layout(file: JsonFile, options: ReadOptions) -> Layout:
    return Tasks(file, options) if is_task(file[0]) else MinRecords(file, options)
