from __future__ import annotations

import logging
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from noisybench.commands.arguments import Names, as_list, check_counts
from noisybench.core.errors import DataMissing, UsageError
from noisybench.core.storage import cache_folder
from noisybench.engine.availability import Models, locate_data
from noisybench.engine.cells import Cell, Grid
from noisybench.engine.code import forget_sources
from noisybench.engine.fit_cache import FitCache
from noisybench.engine.origin import check_origin
from noisybench.engine.page_plan import layout_of
from noisybench.engine.published import adopt, published_records
from noisybench.engine.registry import Registry
from noisybench.engine.runner import Pending, compute_and_store, pending
from noisybench.engine.selection import select_grids, select_places
from noisybench.engine.stale import update_layout
from noisybench.engine.store import Key, Record, Store
from noisybench.engine.suite import STANDARD
from noisybench.report.site import check_folder, main_table, publish

log = logging.getLogger("noisybench")


@dataclass
class RunSummary:
    """What `run` did, with its numbers of cells.

    - `published`: how many records came with an installed package.
    - `pending`: (cell, why) for each cell that was computed, or in a dry run would be.
    - `unavailable`: how to get the data of each skipped suite, or the model of each skipped "SUITE on BACKBONE".
    - `tables`: each suite's main table, as Markdown.
    """

    computed: int = 0
    reused: int = 0
    skipped: int = 0
    published: int = 0
    pending: list[tuple[str, str]] = field(default_factory=list)
    failed: list[Record] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)
    tables: dict[str, str] = field(default_factory=dict)
    pages: list[Path] = field(default_factory=list)


def run(
    suites: Names = (),
    *,
    all: bool = False,
    profile: str = STANDARD,
    rows: Names = (),
    methods: Names = (),
    seeds: int | None = None,
    backbone: str | None = None,
    plugins: Names = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | Path = "leaderboards",
    dry_run: bool = False,
    rerun: bool = False,
) -> RunSummary:
    """Compute the suites' cells that have no up-to-date record, store the records, and write the leaderboard pages.

    A cell is one row, backbone, method and seed. docs/running.md describes the options.
    """
    named = as_list(suites)
    if not named and not all:
        raise UsageError("name a suite, or pass --all; `noisybench list` shows the suites")
    check_counts(seeds=seeds, jobs=jobs)
    forget_sources()
    registry = Registry(as_list(plugins))
    grids = select_grids(named, all, profile, backbone, registry)
    places = select_places(grids, as_list(rows), as_list(methods), backbone, registry)
    cache = FitCache(cache_folder().resolve() / "fits", not_before=time.time() if rerun else 0)

    summary = RunSummary()
    todo: list[Pending] = []
    ready: dict[Store, Grid] = {}
    published: dict[Store, dict[Key, Record]] = {}
    models = Models()
    for name, grid in grids.items():
        if not places[name]:
            continue
        store = Store.under(Path(out), grid.suite.name, profile, grid.other_backbone)
        check_folder(store.folder, store.suite)
        check_origin(store, grid.suite, registry)
        count = len(places[name]) * (seeds or grid.suite.seeds)
        try:
            if not grid.dataset.checksum:  # Without one, only the files tell what is stale.
                locate_data(grid.dataset, download=not dry_run)
            published[store] = {} if rerun else published_records(grid, store)
            cells = [cell for cell in grid.cells(places[name], seeds) if cell.key not in published[store]]
            due = _due(grid, store, cells, rerun, dry_run)
        except DataMissing as missing:
            if name in named:
                raise DataMissing(f"{name} has no data: {missing}") from None
            summary.unavailable[name] = str(missing)
            summary.skipped += count
            if not dry_run and not store.read():
                store.write_layout(layout_of(grid))  # For a page that says "not run".
            continue
        possible, lacking = (due, {}) if dry_run else _with_models(due, models)
        if name in named and len(due) - len(possible) == count:
            raise DataMissing(f"{name} has no model: {'; '.join(lacking.values())}")
        todo += possible
        summary.unavailable |= {f"{name} on {spec}": step for spec, step in lacking.items()}
        summary.skipped += len(due) - len(possible)
        summary.reused += count - len(due)
        summary.published += len(published[store])
        ready[store] = grid
    summary.pending = [(str(each.cell), each.reason) for each in todo]
    if dry_run:
        return summary

    # Before as well as after, so that a run that is stopped shows no stale record.
    for store, grid in ready.items():
        adopt(grid, store, published[store])
        update_layout(grid, store)
    with closing(compute_and_store(todo, registry.files, cache, jobs, scheduler, _draw_sheet)) as finished:
        records = _collect(finished, todo)
    for store in {each.store for each in todo}:
        update_layout(ready[store], store)
    for folder in dict.fromkeys(store.folder for store in ready):
        publish(folder)
    summary.computed = len(records)
    summary.failed = [record for record in records if record.status == "failed"]
    summary.tables = {store.suite: main_table(store) for store in ready}
    summary.pages = [store.folder / f"{store.suite}.md" for store in ready]
    return summary


def _draw_sheet(*arguments: Any) -> None:
    """Runs in a worker, so that only the worker that draws loads matplotlib."""
    from noisybench.report.examples import draw_sheet

    draw_sheet(*arguments)


def _collect(finished: Iterable[tuple[Pending, Record]], todo: list[Pending]) -> list[Record]:
    """The records. Table 1 is written as soon as its first seed is in, since the rest may take an hour."""
    awaited = {each for each in todo if each.in_table1 and each.cell.seed == 0}
    records = []
    for each, record in finished:
        records.append(record)
        if awaited == {each} and len(records) < len(todo):
            publish(each.store.folder)
            log.info("Table 1 has its first seed: %s", each.store.folder / "README.md")
        awaited.discard(each)
    return records


def _due(grid: Grid, store: Store, cells: list[Cell], rerun: bool, dry_run: bool) -> list[Pending]:
    """The cells to compute. Where a checksum tells what is stale, the files are needed only to compute some."""
    due = list(pending(grid, store, cells, rerun))
    if due and grid.dataset.checksum and not dry_run:
        locate_data(grid.dataset)
    return due


def _with_models(due: list[Pending], models: Models) -> tuple[list[Pending], dict[str, str]]:
    """The cells whose backbone has its model, and for each other backbone the step that gets it."""
    possible, lacking = [], {}
    for each in due:
        if missing := models.why_missing(each.cell.backbone):
            lacking[each.grid.listed_backbone(each.cell.place)] = str(missing)
        else:
            possible.append(each)
    return possible, lacking
