"""A sentence per JSON object: JSON Lines, or one array of such objects."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from noisybench.core.errors import UsageError
from noisybench.formats.contents import Contents
from noisybench.formats.file_bytes import write_bytes
from noisybench.formats.source import ReadOptions
from noisybench.formats.text.cells import with_items
from noisybench.formats.text.details import contents_of
from noisybench.formats.text.notation import parse_names
from noisybench.formats.text.records import SentenceRecords

BETWEEN = re.compile(r"[\s\ufeff,:\[\]]*")
DECODER = json.JSONDecoder()


class JsonLines(SentenceRecords):
    def __init__(self, path: Path, text: str, options: ReadOptions) -> None:
        self.name, self.paths, self.text, self.encoding = str(path), [path], text, options.encoding or "utf-8"
        if (first := next(self._records(), None)) is None:
            raise UsageError(f"{path} has no tagged tokens")
        is_array = "[" in text[: self.starts[0]]
        self.suffixes = (".json",) if is_array else (".jsonl", ".json", ".ndjson")
        self.choose_keys(first, options)
        self.separators = " ,[]" if isinstance(first[self.tag_key], str) else ""
        self.load_records(self._records(), "JSON" if is_array else "JSON Lines", parse_names(options.tag_names))

    def _skip(self, position: int) -> int:
        match = BETWEEN.match(self.text, position)
        return match.end() if match else position

    def _records(self) -> Iterator[dict[str, Any]]:
        self.starts, self.line_of = list[int](), list[int]()
        position, line = self._skip(0), 1
        while position < len(self.text):
            line += self.text.count("\n", self.starts[-1] if self.starts else 0, position)
            self.line_of.append(line)
            self.starts.append(position)
            try:
                record, end = DECODER.raw_decode(self.text, position)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                raise self._error(-1, f"this is not valid JSON ({cause})") from None
            if not isinstance(record, dict):
                raise self._error(-1, "this is not a JSON object")
            yield record
            position = self._skip(end)

    def place(self, sample: int, element: int = 0) -> str:
        return f"line {self.line_of[sample]}"

    def _tag_list(self, sample: int) -> tuple[int, int]:
        """Where the sentence's list of tags starts and ends in the text."""
        position = self.starts[sample] + 1
        while True:
            key, position = DECODER.raw_decode(self.text, self._skip(position))
            start = next(i for i in range(position, len(self.text)) if self.text[i] not in ": \t\r\n")
            _, position = DECODER.raw_decode(self.text, start)
            if key == self.tag_key:
                return start, position

    def save(self, changes: dict[int, str], out: Path) -> None:
        pieces, done = [], 0
        for sample, tags in self.by_sentence(changes).items():
            start, end = self._tag_list(sample)
            old = self.text[start:end]
            new = json.dumps(with_items(json.loads(old), tags)) if old.startswith('"') else with_items(old, tags)
            pieces += [self.text[done:start], new]
            done = end
        write_bytes(out, "".join([*pieces, self.text[done:]]).encode(self.encoding))

    def contents(self) -> Contents:
        return contents_of(self, list(self._records()))

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        write_bytes(out, some_objects(self.text, self.starts, chosen).encode(self.encoding))


def some_objects(text: str, starts: Sequence[int], chosen: Sequence[int]) -> str:
    """JSON Lines or an array, with only some of the objects that start at these positions."""

    def end(index: int) -> int:
        return DECODER.raw_decode(text, starts[index])[1]

    between = text[end(0) : starts[1]] if len(starts) > 1 else ""
    return text[: starts[0]] + between.join(text[starts[index] : end(index)] for index in chosen) + text[end(-1) :]
