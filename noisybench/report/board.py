"""One suite's records, arranged for reading."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from noisybench.engine.store import Record, Store
from noisybench.engine.suite import CLEAN

BySeed = dict[int, float]


class Point(NamedTuple):
    """A point of a sweep's curve, as the layout has it. A flat baseline's only x is None."""

    x: Any
    row: str
    backbone: str
    method: str


def points_of(curve: dict[str, Any]) -> list[Point]:
    return [Point(*point) for point in curve["points"]]


@dataclass(frozen=True)
class Board:
    layout: dict[str, Any]
    records: list[Record]

    @classmethod
    def of(cls, store: Store) -> Board:
        return cls(store.layout(), list(store.current().values()))

    @property
    def name(self) -> str:
        return self.layout["suite"]

    @property
    def metric(self) -> str:
        return self.layout["metrics"][0]

    @cached_property
    def _cells(self) -> dict[tuple[str, str, str], list[Record]]:
        cells = defaultdict(list)
        for record in sorted(self.records, key=lambda record: record.key):
            cells[record.row, record.backbone, record.method].append(record)
        return dict(cells)

    def cell(self, row: str, method: str, backbone: str | None = None) -> list[Record]:
        return self._cells.get((row, backbone or self.layout["backbone"], method), [])

    def scores(self, row: str, method: str, metric: str, backbone: str | None = None) -> BySeed:
        return {r.seed: r.scores[metric] for r in self.cell(row, method, backbone) if metric in r.scores}

    def _only_in_sweeps(self) -> set[tuple[str, str, str]]:
        """The cells of the variants that a sweep asked for."""
        cells = set()
        for sweep in self.layout["sweeps"]:
            for points in map(points_of, sweep["curves"]):
                varies_method = len({point.method for point in points}) > 1
                cells |= {(p.row, p.backbone, p.method) for p in points if varies_method or "[" in p.row}
        return cells

    @cached_property
    def _outside_sweeps(self) -> list[tuple[str, str]]:
        """The (row, method) of each cell that belongs in a table."""
        swept = self._only_in_sweeps()
        named = {row["name"] for row in self.layout["rows"]}
        return [
            (row, method)
            for row, backbone, method in self._cells
            if backbone == self.layout["backbone"]
            and row.partition("[")[0] in named
            and (row, backbone, method) not in swept
        ]

    @property
    def ranked_rows(self) -> list[str]:
        return [row["name"] for row in self.layout["rows"] if row["ranked"]]

    @property
    def other_rows(self) -> list[str]:
        """Rows with methods of their own, and variants of rows that a user ran."""
        variants = sorted({row for row, _ in self._outside_sweeps if "[" in row})
        return [row["name"] for row in self.layout["rows"] if not row["ranked"]] + variants

    def methods(self, rows: Iterable[str]) -> list[str]:
        """The methods with records on these rows, the paper's columns first. The clean bound is not among them."""
        wanted = set(rows)
        found = {method for row, method in self._outside_sweeps if row in wanted} - {CLEAN}
        first = [method for method in self.layout["columns"] if method in found]
        return first + sorted(found - set(first))

    @property
    def bound(self) -> list[str]:
        """The clean bound, to put before a list of methods. Empty if it has no scores."""
        return [CLEAN] if any(record.method == CLEAN and record.status == "ok" for record in self.records) else []

    def records_of(self, method: str, rows: Iterable[str]) -> list[Record]:
        return [record for row in rows for record in self.cell(row, method)]

    def row(self, name: str) -> dict[str, Any]:
        """What the layout says of a row. It says nothing of a variant."""
        return next((row for row in self.layout["rows"] if row["name"] == name), {"published": {}, "exempt": []})
