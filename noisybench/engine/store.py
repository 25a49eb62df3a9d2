"""Result records on disk: a file of sorted JSON lines per suite, and beside it the layout of its page."""

from __future__ import annotations

import json
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from noisybench.core.digest import digest
from noisybench.core.errors import UsageError
from noisybench.core.storage import write_text
from noisybench.engine import layout as layouts
from noisybench.engine.layout import Layout

FORMAT = 1
"""Stored records must open in every later release. A change to their shape needs a new number and a migration."""
ADVICE = "; delete it, and a run of its suite makes it again"
CONFLICT = "the results file has different records of this cell"

Key = tuple[str, str, str, int]
T = TypeVar("T")
log = logging.getLogger("noisybench")


@dataclass(frozen=True)
class Record:
    """One cell's stored result. docs/running.md describes the fields.

    `seconds` is CPU time, cached fits included. `note` is why a cell is n/a, or a failure's traceback.
    """

    suite: str
    profile: str
    row: str
    backbone: str
    method: str
    seed: int
    status: Literal["ok", "n/a", "failed"]
    scores: dict[str, float] = field(default_factory=dict)
    seconds: float = 0.0
    note: str = ""
    fingerprints: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.suite} {self.row} {self.method} seed {self.seed} on {self.backbone}"

    @property
    def cause(self) -> str:
        """The note's last line, which in a traceback is the error."""
        return self.note.strip().rpartition("\n")[2]

    @property
    def stamp(self) -> str:
        """Tells this record from the one that will replace it."""
        return digest(self.key, self.fingerprints)

    @property
    def key(self) -> Key:
        return self.row, self.backbone, self.method, self.seed

    def is_of_other_data(self, data: str | None) -> bool:
        """Whether its data is known not to be that with this fingerprint."""
        return data is not None and self.fingerprints.get("data", data) != data


def _parse(text: bytes, where: str, formats: Collection[int]) -> tuple[int, dict[str, Any]]:
    """The format's number, and the other fields."""
    try:
        fields = json.loads(text)
        version = fields.pop("format")
    except (ValueError, KeyError, AttributeError, TypeError):
        raise UsageError(f"{where} is not a noisybench result{ADVICE}") from None
    if version not in formats:
        raise UsageError(f"{where} has format {version}, and this release reads {max(formats)}: upgrade noisybench")
    return version, fields


_adapter: Callable[[Any], TypeAdapter] = cache(TypeAdapter)


def _typed(kind: type[T], fields: dict[str, Any], where: str) -> T:
    if unknown := fields.keys() - kind.__annotations__.keys():
        raise UsageError(f"{where} has an unknown field, {min(unknown)}")
    try:
        return _adapter(kind).validate_python(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{where} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}{ADVICE}") from None


def _agreed(records: list[Record]) -> Record:
    """The record of a cell that may have several lines, as after a git merge. If they differ, none is trusted."""
    first = records[0]
    results = [(record.status, record.scores, record.fingerprints) for record in records]
    if all(result == results[0] for result in results[1:]):
        return first
    return replace(first, status="failed", scores={}, note=CONFLICT)


@dataclass(frozen=True)
class Store:
    """One suite's records under one profile. Its pages go into `folder`."""

    folder: Path
    suite: str

    @classmethod
    def under(cls, out: Path, suite: str, profile: str, backbone: str | None = None) -> Store:
        """Each profile but the standard one has a folder of its own. So has a `backbone` that is not the suite's."""
        name = profile if backbone is None else profile + "-" + re.sub(r"[^\w.=]+", "-", backbone).strip("-")
        return cls(out if name == "standard" else out / name, suite)

    @classmethod
    def find(cls, out: Path) -> Iterator[Store]:
        for pattern in ("results/*.layout.json", "*/results/*.layout.json"):
            paths = out.glob(pattern)
            stores = (cls(path.parents[1], path.name.removesuffix(".layout.json")) for path in paths)
            yield from sorted(stores, key=lambda store: (store.folder, store.suite))

    @property
    def path(self) -> Path:
        return self.folder / "results" / f"{self.suite}.jsonl"

    @property
    def layout_path(self) -> Path:
        return self.path.with_suffix(".layout.json")

    def _lines(self) -> dict[Key, list[Record]]:
        by_cell = defaultdict(list)
        for number, line in enumerate(self.path.read_bytes().splitlines() if self.path.exists() else [], 1):
            if line.strip():
                where = f"{self.path}, line {number},"
                _, fields = _parse(line, where, [FORMAT])
                record = _typed(Record, fields, where)
                by_cell[record.key].append(record)
        return dict(by_cell)

    def read(self) -> dict[Key, Record]:
        """A cell with conflicting lines reads as failed, so the next run computes it again."""
        return {key: _agreed(records) for key, records in self._lines().items()}

    def current(self) -> dict[Key, Record]:
        """Without the records that the last run found stale, and those of other data that have come in since."""
        layout, records = self.read_layout(), self.read()
        if conflicts := [record for record in records.values() if record.note == CONFLICT]:
            advice = f"They are left out until `{layout.command}` computes them again"
            log.warning(
                "%s has different lines for one cell: %d, such as %s. %s",
                self.path,
                len(conflicts),
                conflicts[0],
                advice,
            )
        stale = set(layout.stale)
        return {
            key: record
            for key, record in records.items()
            if record.stamp not in stale and not record.is_of_other_data(layout.data)
        }

    def add(self, *new: Record) -> None:
        """Safe beside other runs. A failure never replaces a result that is still valid."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(".lock")):
            by_cell = self._lines()
            for record in new:
                valid = [old for old in by_cell.get(record.key, []) if old.fingerprints == record.fingerprints]
                if record.status != "failed" or not any(old.status == "ok" for old in valid):
                    by_cell[record.key] = [record]
            records = (each for key in sorted(by_cell) for each in by_cell[key])
            write_text(self.path, "".join(json.dumps({"format": FORMAT, **vars(each)}) + "\n" for each in records))

    def read_layout(self) -> Layout:
        where = str(self.layout_path)
        version, fields = _parse(self.layout_path.read_bytes(), where, [1, layouts.FORMAT])
        if version == 1:
            try:
                fields = layouts.from_format_1(fields)
            except (KeyError, TypeError, ValueError):
                raise UsageError(f"{where} is damaged{ADVICE}") from None
        return _typed(Layout, fields, where)

    def write_layout(self, layout: Layout) -> None:
        text = json.dumps({"format": layouts.FORMAT, **asdict(layout)}, indent=1, ensure_ascii=False)
        write_text(self.layout_path, text + "\n")
