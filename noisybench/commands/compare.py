from __future__ import annotations

import logging
import shlex
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from noisybench.commands.run import Names, as_list, check_counts
from noisybench.engine.cells import Grid
from noisybench.engine.fit_cache import FitCache
from noisybench.engine.runner import compute_and_store, pending
from noisybench.engine.source import forget_sources
from noisybench.engine.store import Record, Store
from noisybench.engine.suite import CLEAN, STANDARD, build_suite
from noisybench.engine.trainer import Trainer
from noisybench.errors import UsageError
from noisybench.formats.reading import announce, read_all, require_trainable, together
from noisybench.formats.source import ReadOptions
from noisybench.kinds import Backbone, Method, Problem
from noisybench.registry import Registry
from noisybench.report import sweeps, tables
from noisybench.report.board import Board
from noisybench.report.markdown import join, text
from noisybench.report.site import check_folder, publish
from noisybench.report.statistics import leaders, standings
from noisybench.review import DEFAULT_METHOD
from noisybench.review.diagnosis import error_kinds
from noisybench.review.relabel import Overlap, relabel
from noisybench.samples import Samples

ROW = "yours"
MIN_OVERLAP = 20
"""With fewer samples in both sets, the kinds of error are estimated and not counted."""
log = logging.getLogger("noisybench")


@dataclass(frozen=True, eq=False)
class Comparison:
    """`ranking` is best first. `errors` is the share of each kind, and `report` says it all in Markdown."""

    ranking: pd.DataFrame
    budget: pd.DataFrame
    errors: dict[str, float]
    winner: str
    command: str
    report: str
    failed: list[Record]


def compare(
    noisy: str | Path,
    gold: str | Path,
    test: str | Path | None = None,
    *,
    methods: Names = (),
    backbone: str | None = None,
    folds: int = 5,
    jobs: int | None = None,
    out: str | Path | None = None,
    plugins: Iterable[str | Path] = (),
    **options: Any,
) -> Comparison:
    """Rank the methods on your data, by cross-validation on gold, or on the folds of `test`.

    With `out`, the records, a page and a figure are kept there. `options` are those of `ReadOptions`.
    """
    check_counts(jobs=jobs)
    forget_sources()
    registry, reading, methods = Registry(plugins), ReadOptions.of(options), as_list(methods)
    for method in methods:
        registry.get(Method, method)
    files = {role: str(path) for role, path in {"noisy": noisy, "gold": gold, "test": test}.items() if path}
    sources = read_all(list(files.values()), reading)
    require_trainable(sources)
    rough, careful, *_ = sets = together(sources, reading)
    if not 2 <= folds <= len(sets[-1]):
        raise UsageError(f"--folds must be from 2 to the {len(sets[-1])} samples of {sources[-1].name}, not {folds}")

    table = _suite(files | reading.given() | {"folder": str(Path.cwd())}, careful, folds, methods, backbone)
    grid = Grid(build_suite(table, "compare", STANDARD, "compare"), registry)
    if out:
        check_folder(Path(out), "compare")
    overlap = Overlap.of(rough, careful)
    announce(sources, training=True)
    log.info("%s", overlap)
    cells = grid.cells([place for place in grid.places() if place.method != CLEAN])
    with nullcontext(out) if out else tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder), "compare")
        store.describe(grid.layout() | {"command": _words("compare", noisy, gold, reading, test=test)})
        records = compute_and_store(list(pending(grid, store, cells)), registry.files, FitCache(), jobs)
        # Only these cells: the folder may also hold those of other data, methods or folds.
        stored = store.read()
        keys = {cell.key for cell in cells}
        store.describe(store.layout() | {"stale": [record.stamp for key, record in stored.items() if key not in keys]})
        board = Board.of(store)
        if out:
            publish(store.folder)
    if not (ranked := standings(board)):
        raise UsageError(f"no method ran on every fold: {' '.join(tables.unranked(board).split()[3:])}")

    winner = ranked[0].method
    if len(overlap.gold_of) >= MIN_OVERLAP:
        basis = f"counted on the {len(overlap.gold_of):,} samples that are in both sets"
        errors = error_kinds(rough.take(list(overlap.gold_of)), careful.take(list(overlap.gold_of.values())))
    else:
        judge = DEFAULT_METHOD if any(each.method == DEFAULT_METHOD for each in ranked) else winner
        basis = f"estimated from what {text(judge)} would change"
        trainer = Trainer(registry.get(Backbone, grid.backbone, grid.task.name), 0, FitCache())
        errors = error_kinds(
            rough,
            relabel(registry.get(Method, judge, grid.task.name), Problem(rough, careful, trainer), overlap).samples,
        )

    target = Path(noisy).resolve()
    command = _words(
        "correct",
        noisy,
        gold,
        replace(reading, images=reading.images[:2]),
        out=f"corrected-{target.name}",
        method=winner,
        backbone=backbone,
    ) + "".join(f" --plugin {shlex.quote(str(file))}" for file in plugins)
    report = _report(board, errors, basis, command)
    return Comparison(
        _ranking(board), _budget(board), errors, winner, command, report, [r for r in records if r.status == "failed"]
    )


def _suite(
    files: dict[str, Any], gold: Samples, folds: int, methods: list[str], backbone: str | None
) -> dict[str, Any]:
    available = len(gold) if "test" in files else len(gold) - -(-len(gold) // folds)
    sizes = sorted({max(1, available // share) for share in (8, 4, 2, 1)})
    tested_on = "test" if "test" in files else "gold"
    curves = ["gold-only", *(methods[:3] or ["gold-finetune", DEFAULT_METHOD])]
    return {
        "title": "Methods on your data",
        "description": f"Scores are on {folds} folds of the {tested_on} set. No copy of a tested sample is trained on.",
        "dataset": "files",
        "files": files,
        "backbone": backbone,
        "seeds": folds,
        "methods": methods or "all",
        "split": {"gold": available, "gold_from": "gold", "test_from": tested_on, "folds": folds, "distinct": True},
        "rows": {ROW: {}},
        "sweeps": {
            "gold": {
                "title": "Gold budget",
                "x": "gold samples",
                "row": ROW + "[gold={}]",
                "values": sizes,
                "log": True,
                "curves": [{"method": method, "label": method} for method in dict.fromkeys(curves)],
            }
        },
    }


def _words(name: str, noisy: object, gold: object, reading: ReadOptions, **flags: object) -> str:
    words = ["noisybench", name, str(noisy), str(gold)]
    for key, value in (flags | reading.given()).items():
        for each in value if isinstance(value, tuple) else filter(None, [value]):
            words += [f"--{key.replace('_', '-')}", str(each)]
    return shlex.join(words)


def _ranking(board: Board) -> pd.DataFrame:
    ranked = standings(board)
    best, tied = leaders({each.method: each.by_seed for each in ranked})
    lines = [(e.method, e.mean, pd.Series(e.by_seed).std(), e.method in (best, *tied), e.seconds) for e in ranked]
    return pd.DataFrame(lines, columns=["method", board.metric, "deviation", "best_or_tied", "seconds"])


def _budget(board: Board) -> pd.DataFrame:
    curves = sweeps.lines(board, board.layout["sweeps"][0], board.metric)
    lines = [(line.label, *point) for line in curves for point in line.points]
    return pd.DataFrame(lines, columns=["method", "gold", board.metric, "deviation"])


def _report(board: Board, errors: dict[str, float], basis: str, command: str) -> str:
    sweep, budget = board.layout["sweeps"][0], _budget(board)
    last = (
        budget[budget["method"] == budget.loc[budget[board.metric].idxmax(), "method"]].tail(2)
        if len(budget)
        else budget
    )
    trend = ""
    if len(last) == 2:
        (method, fewer, before, _), (_, more, after, _) = last.itertuples(index=False)
        trend = f"From {fewer:,} to {more:,} gold samples, {text(method)} moved by {after - before:+z.3f}."
    shares = ", ".join(f"{kind} {share:.0%}" for kind, share in errors.items())
    return join(
        "## Ranking",
        f"{board.layout['description']} Cells are the mean ± standard deviation over the folds. **Bold** is the best, "
        "and *italics* are not found worse by a one-sided paired t-test at the 5% level.",
        tables.ranking(board),
        tables.unranked(board),
        "## Gold budget",
        sweeps.sweep_table(board, sweep),
        trend,
        "## Errors in the noisy labels",
        f"The commonest kind is **{next(iter(errors))}** ({shares}), {basis}." if errors else f"None, {basis}.",
        "To correct your labels with the best method:",
        f"    {command}",
    )
