from collections.abc import Collection
from pathlib import Path

import pandas as pd

from noisybench.commands.arguments import Names, as_list, is_backbone, stores_in
from noisybench.core.errors import unknown
from noisybench.report.board import Board
from noisybench.report.latex import paper_table

COLUMNS = ["suite", "profile", "row", "backbone", "method", "seed", "metric", "value"]


def results(
    out: str | Path = "leaderboards",
    *,
    suites: Names = (),
    metrics: Names = (),
    backbone: str | None = None,
    profile: str | None = None,
) -> pd.DataFrame:
    """A row for each stored score that is not stale, narrowed by the filters. `clean` is listed as a method."""
    wanted = as_list(metrics)
    lines = [
        (record.suite, record.profile, *record.key, metric, value)
        for board in _boards(out, as_list(suites), wanted, backbone, profile)
        for record in board.records
        if is_backbone(record.backbone, backbone)
        for metric, value in record.scores.items()
        if not wanted or metric in wanted
    ]
    return pd.DataFrame(lines, columns=COLUMNS)


def latex_table(
    out: str | Path = "leaderboards",
    *,
    suites: Names = (),
    metrics: Names = (),
    backbone: str | None = None,
    profile: str | None = None,
) -> str:
    """The scores as a LaTeX table for a paper. Without `metrics` or `backbone`, it has each suite's main one."""
    wanted, parts = as_list(metrics), []
    for board in _boards(out, as_list(suites), wanted, backbone, profile):
        matching = [each for each in board.per_backbone if is_backbone(each.backbone, backbone)]
        parts += [(each, metric) for each in matching[:1] for metric in wanted or [board.metric]]
    return paper_table(parts)


def _boards(
    out: str | Path, suites: list[str], metrics: list[str], backbone: str | None, profile: str | None
) -> list[Board]:
    """In the front page's order, or in that of `suites`. A filter that matches nothing is refused."""
    stores = stores_in(out)
    _require(f"suite in {out}", suites, {store.suite for store in stores})
    boards = [Board.of(store) for store in stores if not suites or store.suite in suites]
    _require("profile", [profile] if profile else [], {board.layout.profile for board in boards})
    boards = [board for board in boards if profile in (None, board.layout.profile)]
    records = [record for board in boards for record in board.records]
    backbones = {name for record in records for name in (record.backbone, record.backbone.partition("[")[0])}
    _require("backbone", [backbone] if backbone else [], backbones)
    _require("metric", metrics, {metric for record in records for metric in record.scores})
    return sorted(boards, key=lambda board: suites.index(board.name) if suites else board.layout.order)


def _require(what: str, names: list[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown(what, name, known)
