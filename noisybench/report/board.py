"""One suite's records, arranged for reading."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from noisybench.engine.store import Record, Store
from noisybench.engine.suite import CLEAN

BySeed = dict[int, float]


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

    @cached_property
    def _outside_sweeps(self) -> list[tuple[str, str]]:
        """The (row, method) of each cell, but for the variants that only a sweep asked for."""
        swept = set()
        for curve in (curve for sweep in self.layout["sweeps"] for curve in sweep["curves"]):
            varies_method = len({point[3] for point in curve["points"]}) > 1
            swept |= {tuple(point[1:]) for point in curve["points"] if varies_method or "[" in point[1]}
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
        """The methods with records on these rows, the paper's columns first. The clean bound is none."""
        wanted = set(rows)
        found = {method for row, method in self._outside_sweeps if row in wanted} - {CLEAN}
        first = [method for method in self.layout["columns"] if method in found]
        return first + sorted(found - set(first))

    @property
    def has_clean(self) -> bool:
        return any(record.method == CLEAN and record.status == "ok" for record in self.records)

    def row(self, name: str) -> dict[str, Any]:
        return next((row for row in self.layout["rows"] if row["name"] == name), {"published": {}, "exempt": []})
