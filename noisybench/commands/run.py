from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from noisybench.engine.cells import Grid, Place, dataset_of
from noisybench.engine.fit_cache import FitCache
from noisybench.engine.runner import Pending, compute_and_store, describe, pending
from noisybench.engine.source import forget_sources
from noisybench.engine.store import Record, Store
from noisybench.engine.suite import CLEAN, STANDARD, Suite, load_suite
from noisybench.errors import DataMissing, UsageError, unknown
from noisybench.kinds import Backbone, Method
from noisybench.registry import Registry, parse_spec
from noisybench.report.site import check_folder, main_table, publish
from noisybench.storage import cache_folder

Names = str | Path | Iterable[str | Path]


@dataclass
class RunSummary:
    """`pending` lists (cell, why) for what was, or in a dry run would be, computed. `unavailable` gives the
    step that gets each skipped suite's data, and `tables` each suite's main table as Markdown."""

    computed: int = 0
    reused: int = 0
    skipped: int = 0
    pending: list[tuple[str, str]] = field(default_factory=list)
    failed: list[Record] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)
    tables: dict[str, str] = field(default_factory=dict)
    pages: list[Path] = field(default_factory=list)


def as_list(names: Names) -> list[str]:
    return list(dict.fromkeys(map(str, [names] if isinstance(names, str | Path) else names)))


def check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise UsageError(f"--{name} must be at least 1, not {count}")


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
    """Compute the missing and stale cells of the suites, store their records, and write the pages."""
    named, rows, methods = as_list(suites), as_list(rows), as_list(methods)
    if not named and not all:
        raise UsageError("name a suite, or pass --all; `noisybench list` shows the suites")
    check_counts(seeds=seeds, jobs=jobs)
    forget_sources()
    registry = Registry(as_list(plugins))
    chosen = {name: load_suite(name, registry, profile) for name in [*named, *(registry.suites if all else ())]}
    grids = _grids(chosen, named, registry, backbone)
    places = _narrow(grids, rows, methods, registry)

    summary, todo, stores, started = RunSummary(), list[Pending](), dict[Store, Grid](), time.time()
    for name, grid in grids.items():
        if not places[name]:
            continue
        other = None if grid.backbone == grid.own_backbone else grid.backbone
        store = Store.under(Path(out), grid.suite.name, profile, other)
        check_folder(store.folder, store.suite)
        try:
            if not (dry_run and grid.dataset.checksum):
                grid.dataset.locate(download=not dry_run)
        except DataMissing as missing:
            if name in named:
                raise DataMissing(f"{name} has no data: {missing}") from None
            summary.unavailable[name] = str(missing)
            summary.skipped += len(places[name]) * (seeds or grid.suite.seeds)
            if not dry_run and not store.read():
                store.describe(grid.layout())
            continue
        cells = grid.cells(places[name], seeds)
        due = list(pending(grid, store, cells, rerun))
        todo += due
        summary.reused += len(cells) - len(due)
        if not dry_run:
            describe(grid, store)
            stores[store] = grid
    summary.pending = [(str(each.cell), each.reason) for each in todo]
    if dry_run:
        return summary

    cache = FitCache(cache_folder().resolve() / "fits", not_before=started if rerun else 0)
    records = compute_and_store(todo, registry.files, cache, jobs, scheduler)
    summary.computed = len(records)
    summary.failed = [record for record in records if record.status == "failed"]
    for store in {each.store for each in todo}:
        describe(stores[store], store)
    for folder in dict.fromkeys(store.folder for store in stores):
        publish(folder)
    summary.tables = {store.suite: main_table(store) for store in stores}
    summary.pages = [store.folder / f"{store.suite}.md" for store in stores]
    return summary


def _grids(suites: dict[str, Suite], named: Sequence[str], registry: Registry, backbone: str | None) -> dict[str, Grid]:
    """Under --all, a backbone selects the suites of its tasks."""
    names = [suite.name for suite in suites.values()]
    for name in (name for name in names if names.count(name) > 1):
        raise UsageError(f"two suites are named '{name}', and their records would mix")
    if backbone:
        registry.get(Backbone, parse_spec(backbone)[0].partition(":")[0])
    grids = {}
    for name, suite in suites.items():
        usable = registry.all(Backbone, dataset_of(suite, registry)[1].name) if backbone else []
        if not backbone or name in named or parse_spec(backbone)[0].partition(":")[0] in [b.name for b in usable]:
            grids[name] = Grid(suite, registry, backbone)
    return grids


def _narrow(grids: dict[str, Grid], rows: list[str], methods: list[str], registry: Registry) -> dict[str, list[Place]]:
    """Each suite's places. A row or method that selects nothing anywhere is an error."""
    for method in set(methods) - {CLEAN}:
        registry.get(Method, method)
    known = {place.row for grid in grids.values() for place in grid.places(rows)}
    for row in set(rows) - known:
        raise unknown("row", row, {place.row for grid in grids.values() for place in grid.places()})
    places = {name: grid.places(rows, methods) for name, grid in grids.items()}
    for method in set(methods) - {place.method for each in places.values() for place in each}:
        raise UsageError(f"'{method}' is in none of these cells: they pin their methods, or are of another task")
    return places
