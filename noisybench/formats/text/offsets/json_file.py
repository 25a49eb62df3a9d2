"""A file of JSON records, one after the other or in one array, in which single records can be replaced."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from noisybench.core.errors import UsageError
from noisybench.formats.file_bytes import write_bytes
from noisybench.formats.text.jsonl import DECODER, some_objects

GAP = re.compile(r"[\s\ufeff,:]*")
ARRAY_START = re.compile(r"[\s\ufeff]*\[(?=\s*[\[{\]])")
"""A bracket before a text starts a record instead, such as ["Bo ran", {...}]."""


def _after_gap(text: str, position: int) -> int:
    match = GAP.match(text, position)
    return match.end() if match else position


class JsonFile:
    """Records are parsed anew when they are needed, since they take ten times the memory of their text."""

    def __init__(self, name: str, text: str, encoding: str | None) -> None:
        self.name, self.text, self.encoding = name, text, encoding or "utf-8"
        opening = ARRAY_START.match(text)
        self.is_array, self._first = bool(opening), opening.end() if opening else 0
        self.starts, self.ends, self._lines = list[int](), list[int](), list[int]()

    def __iter__(self) -> Iterator[Any]:
        self.starts, self.ends, self._lines = [], [], []
        position, line = _after_gap(self.text, self._first), 1
        while position < len(self.text) and not (self.is_array and self.text[position] == "]"):
            line += self.text.count("\n", self.starts[-1] if self.starts else 0, position)
            self.starts.append(position)
            self._lines.append(line)
            try:
                record, end = DECODER.raw_decode(self.text, position)
            except (ValueError, RecursionError) as error:
                raise self.error(len(self.ends), f"this is not valid JSON ({getattr(error, 'msg', error)})") from None
            self.ends.append(end)
            yield record
            position = _after_gap(self.text, end)
        if self.is_array and self.text[position:].strip() != "]":
            raise UsageError(f"{self.name} is not valid JSON: it must end where its array does, with one ]")

    def __getitem__(self, index: int) -> Any:
        return DECODER.raw_decode(self.text, self.starts[index])[0]

    def place(self, index: int) -> str:
        return f"record {index + 1}" if self.is_array else f"line {self._lines[index]}"

    def error(self, index: int, cause: str) -> UsageError:
        return UsageError(f"{self.name}, {self.place(index)}: {cause}")

    def write(self, replacements: Iterator[tuple[int, Any]], out: Path) -> None:
        """With these records in place of those at their indices, which ascend."""
        pieces, done = [], 0
        for index, record in replacements:
            start, end = self.starts[index], self.ends[index]
            pieces += [self.text[done:start], self._respelt(self.text[start:end], record)]
            done = end
        self._save([*pieces, self.text[done:]], out)

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        self._save([some_objects(self.text, self.starts, chosen)], out)

    def _save(self, pieces: list[str], out: Path) -> None:
        write_bytes(out, encoded("".join(pieces), self.encoding))

    def _respelt(self, old: str, record: Any) -> str:
        """The record in the old one's style. Its unchanged fields keep their very characters."""
        style = _Style(old, only_ascii=old.isascii() or not self.encoding.lower().startswith("utf"))
        pieces, done, position, seen = [], 0, 1, set[Any]()
        while old[start := _after_gap(old, position)] not in "]}":
            key = len(seen)
            if isinstance(record, Mapping):
                key, after_key = DECODER.raw_decode(old, start)
                start = _after_gap(old, after_key)
            value, position = DECODER.raw_decode(old, start)
            seen.add(key)
            if value != record[key]:
                pieces += [old[done:start], style.spell(record[key])]
                done = position
        added = [key for key in record if key not in seen] if isinstance(record, Mapping) else []
        fields = [style.another_field(key, record[key]) for key in added]
        return "".join([*pieces, old[done:position], *fields, old[position:]])


def encoded(text: str, encoding: str = "utf-8") -> bytes:
    """Half of an emoji, as a shortened post can have, is written as JSON's escape for it."""
    return text.encode(encoding, errors="backslashreplace")


class _Style:
    """The spacing of a record, as its first field and its last line show it."""

    def __init__(self, record: str, only_ascii: bool) -> None:
        before_first, before_last = record[1 : _after_gap(record, 1)], record[len(record[:-1].rstrip()) : -1]
        self.only_ascii = only_ascii
        self.line_start = before_first if "\n" in before_first else ""
        self.indent = self.line_start.removeprefix(before_last) if self.line_start else None
        self.colon = ": " if '": ' in record else ":"
        self.comma = ", " if self.colon == ": " and not self.line_start else ","

    def spell(self, value: Any) -> str:
        text = json.dumps(value, ensure_ascii=self.only_ascii, indent=self.indent, separators=(self.comma, self.colon))
        return text.replace("\n", self.line_start)

    def another_field(self, key: str, value: Any) -> str:
        return self.comma + self.line_start + self.spell(key) + self.colon + self.spell(value)
