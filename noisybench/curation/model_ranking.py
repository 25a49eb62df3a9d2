"""Ranking the methods' models, and what more gold would buy. Both are a small suite, run like any other."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from noisybench.curation.compared_files import ComparedFiles
from noisybench.engine.cells import Grid
from noisybench.engine.fit_cache import FitCache
from noisybench.engine.page_plan import layout_of
from noisybench.engine.registry import Registry
from noisybench.engine.runner import compute_and_store, pending
from noisybench.engine.store import Record, Store
from noisybench.engine.suite import CLEAN, STANDARD, build_suite
from noisybench.report import sweeps, tables
from noisybench.report.board import Board
from noisybench.report.markdown import join, text
from noisybench.report.significance import TEST, leaders
from noisybench.report.statistics import standings

NAME = "compare"
ROW = "yours"
GROUPS_PER_FOLD = 2
"""With fewer documents than this, gold cannot be cut to the sizes of the budget without cutting a document."""


@dataclass(frozen=True, eq=False)
class ModelSuite:
    """`command` and `notes` are for its page."""

    files: ComparedFiles
    registry: Registry
    backbone: str
    folds: int
    store: Store
    command: str
    notes: str

    def run(self, methods: Sequence[str], curves: Sequence[str], jobs: int | None) -> ModelRanking:
        """Compute the cells that the store lacks. `curves` are the methods of the gold budget."""
        suite = build_suite(self._table(methods, curves), NAME, STANDARD, NAME)
        grid, store = Grid(suite, self.registry, dataset=self.files), self.store
        layout = replace(layout_of(grid), command=self.command)
        store.write_layout(layout)
        cells = grid.cells([place for place in grid.places() if place.method != CLEAN])
        todo = list(pending(grid, store, cells))
        records = [record for _, record in compute_and_store(todo, self.registry.files, FitCache(), jobs)]
        # The folder may also hold the cells of other data, methods or folds. They stay, but off the board.
        wanted = {cell.key for cell in cells}
        others = [record.stamp for key, record in store.read().items() if key not in wanted]
        store.write_layout(replace(layout, stale=others))
        return ModelRanking(Board.of(store), [record for record in records if record.status == "failed"])

    def _table(self, methods: Sequence[str], curves: Sequence[str]) -> dict[str, Any]:
        """As a suite file would give it."""
        sets = self.files.sets
        gold, test, folds = sets.overlap.gold, sets.test, self.folds
        # Without a test set, one fold of gold is held out, and the largest fold decides what is left.
        available = len(gold) - math.ceil(len(gold) / folds) if test is None else len(gold)
        tested_on, tested = ("gold", gold) if test is None else ("test", test)
        grouped = all(samples.groups.max() + 1 >= GROUPS_PER_FOLD * folds for samples in (gold, tested))
        return {
            "title": "Methods on your data",
            "description": f"Models are scored on {folds} folds of the {tested_on} set. "
            "No copy of a tested sample is trained on.",
            "notes": self.notes,
            "dataset": self.files.name,
            "backbone": self.backbone,
            "seeds": folds,
            "methods": list(methods),
            "split": {
                "gold": available,
                "gold_from": "gold",
                "test_from": tested_on,
                "folds": folds,
                "distinct": True,
                "grouped": grouped,
            },
            "rows": {ROW: {"layer": sets.noisy_name, "sources": list(sets.overlap.noisy.sources)}},
            "sweeps": {
                "gold": {
                    "title": "Gold budget",
                    "x": "gold samples",
                    "row": ROW + "[gold={}]",
                    "values": sorted({max(1, available // share) for share in (8, 4, 2, 1)}),
                    "log": True,
                    "curves": [{"method": method, "label": method} for method in dict.fromkeys(curves)],
                }
            },
        }


@dataclass(frozen=True, eq=False)
class ModelRanking:
    board: Board
    failed: list[Record]

    @property
    def methods(self) -> list[str]:
        """Best first."""
        return [each.method for each in standings(self.board)]

    def unranked(self) -> str:
        return tables.unranked(self.board)

    def frame(self) -> pd.DataFrame:
        ranked = standings(self.board)
        best, tied = leaders({each.method: each.by_seed for each in ranked})
        rows = [
            (each.method, each.mean, pd.Series(each.by_seed).std(), each.method in (best, *tied), each.seconds)
            for each in ranked
        ]
        return pd.DataFrame(rows, columns=["method", self.board.metric, "deviation", "best_or_tied", "seconds"])

    def markdown(self) -> str:
        return join(
            "## The methods' models, not their labels",
            f"{self.board.layout.description} Cells are the mean ± standard deviation over the folds. **Bold** is the "
            f"best, and *italics* are not found worse by {TEST}. Even the best model may label worse than you did.",
            tables.ranking(self.board),
            self.unranked(),
        )

    def budget(self) -> pd.DataFrame:
        (sweep,) = self.board.layout.sweeps
        curves = sweeps.lines(self.board, sweep, self.board.metric)
        rows = [(curve.label, *point) for curve in curves for point in curve.points]
        return pd.DataFrame(rows, columns=["method", "gold", self.board.metric, "deviation"])

    def budget_markdown(self) -> str:
        (sweep,) = self.board.layout.sweeps
        introduction = f"The models' {self.board.metric}, by the number of gold samples."
        last_step = _last_step(self.budget(), self.board.metric)
        return join("## Gold budget", introduction, sweeps.sweep_table(self.board, sweep), last_step)


def _last_step(budget: pd.DataFrame, metric: str) -> str:
    """What the last increase of gold gave the method that scores highest."""
    if budget.empty:
        return ""
    method = budget["method"][budget[metric].idxmax()]
    curve = budget[budget["method"] == method]
    if len(curve) < 2:
        return ""
    fewer, more = curve["gold"].tail(2)
    before, after = curve[metric].tail(2)
    return f"From {fewer:,} to {more:,} gold samples, {text(method)} moved by {after - before:+z.3f}."
