"""Which cells need computing, in what order, and storing each as it finishes."""

from __future__ import annotations

import logging
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from noisybench.engine.cells import Cell, Grid, Place
from noisybench.engine.fit_cache import FitCache
from noisybench.engine.store import Record, Store
from noisybench.engine.suite import CLEAN
from noisybench.engine.worker import Job, Sheet
from noisybench.errors import UsageError
from noisybench.storage import write_text

log = logging.getLogger("noisybench")


@dataclass(frozen=True)
class Pending:
    """A cell to compute. `reason` is "missing", "failed", "rerun", or "stale" with what has changed."""

    cell: Cell
    reason: str
    grid: Grid
    store: Store


def pending(grid: Grid, store: Store, cells: Sequence[Cell], rerun: bool = False) -> Iterator[Pending]:
    records = store.read()
    for cell in cells:
        record = records.get(cell.key)
        if record is None or record.status == "failed":
            yield Pending(cell, "failed" if record else "missing", grid, store)
        elif changed := [name for name, now in cell.fingerprints().items() if record.fingerprints.get(name) != now]:
            yield Pending(cell, f"stale {' and '.join(changed)}", grid, store)
        elif rerun:
            yield Pending(cell, "rerun", grid, store)


def _fingerprints(grid: Grid, place: Place) -> dict[str, str] | None:
    """Empty if the row is gone, and None if only the method is unknown."""
    try:
        grid.cells([replace(place, method=CLEAN)], seeds=1)
    except UsageError:
        return {}
    try:
        return grid.cells([place], seeds=1)[0].fingerprints()
    except UsageError:
        return None


def describe(grid: Grid, store: Store) -> None:
    """Store the page's layout, with the records that no longer belong on it. Those are kept, but never shown.

    A method that is not loaded cannot be checked. Its records are stale once their row's clean bound is.
    """
    records = store.read()
    expected = {place: _fingerprints(grid, Place(*place)) for place in {key[:3] for key in records}}
    known = {key: record for key, record in records.items() if expected[key[:3]] is not None}
    stale = {key for key, record in known.items() if record.fingerprints != expected[key[:3]]}
    before = store.layout()["stale"] if len(known) < len(records) else []
    for key in records.keys() - known.keys():
        if records[key].stamp in before or (*key[:2], CLEAN, key[3]) in stale:
            stale.add(key)
    store.describe(grid.layout() | {"stale": sorted(records[key].stamp for key in stale)})


def in_order(todo: Sequence[Pending]) -> list[Pending]:
    """Seed by seed, Table 1 first. Cells that follow each other differ in both row and method where they
    can, so that workers seldom wait for the same fit."""
    suites = list(dict.fromkeys(each.cell.suite for each in todo))
    rows = {key: n for n, key in enumerate(dict.fromkeys((e.cell.suite, e.cell.place.row) for e in todo))}
    methods = {name: n for n, name in enumerate(dict.fromkeys(each.cell.place.method for each in todo))}

    def priority(each: Pending) -> tuple[int, ...]:
        suite, place = each.grid.suite, each.cell.place
        in_table1 = place.row in suite.table1 and place.method in (CLEAN, *suite.columns)
        row = rows[suite.name, place.row]
        return each.cell.seed, not in_table1, suites.index(suite.name), methods[place.method] + 2 * row, row

    return sorted(todo, key=priority)


def _sheet(each: Pending) -> Sheet | None:
    """Pictures of real data must not be committed, so they go to a folder that git ignores."""
    example, place = each.grid.suite.example, each.cell.place
    if not example or (place.row, place.method, each.cell.seed) != (example[0], example[-1], 0):
        return None
    folder = each.store.folder.resolve() / ("figures" if each.grid.dataset.generated else "examples")
    if not each.grid.dataset.generated:
        write_text(folder / ".gitignore", "*\n")
    return Sheet(folder / f"{each.cell.suite}-examples.png", {name: each.grid.method(name) for name in example[1:]})


def execute(jobs: Sequence[Job], workers: int | None, scheduler: str | None = None) -> Generator[tuple[int, Record]]:
    """Yield (the job's index, its record) as they finish."""
    if not jobs:
        return
    from noisybench.engine.cluster import run_on_cluster
    from noisybench.engine.pool import default_jobs, run_locally
    from noisybench.engine.progress import progress

    finished = run_on_cluster(jobs, scheduler) if scheduler else run_locally(jobs, workers or default_jobs())
    with closing(finished), progress([job.blank.suite for job in jobs]) as advance:
        for index, record in finished:
            if record.status == "failed":
                log.error("%s failed: %s", record, record.note.strip().splitlines()[-1])
            yield index, record
            advance(record.suite, str(record))


def compute_and_store(
    todo: Sequence[Pending], files: tuple[Path, ...], cache: FitCache, workers: int | None, scheduler: str | None = None
) -> list[Record]:
    todo = in_order(todo)
    records = []
    jobs = [Job.of(each.cell, files, cache, _sheet(each)) for each in todo]
    with closing(execute(jobs, workers, scheduler)) as finished:
        for index, record in finished:
            todo[index].store.add(record)
            records.append(record)
    return records
