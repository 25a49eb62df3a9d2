from __future__ import annotations

import random
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from noisybench.commands.arguments import Names, as_list, check_counts, is_backbone, stores_in
from noisybench.core.errors import UsageError, unknown
from noisybench.engine.availability import locate_data
from noisybench.engine.cells import Cell, Grid, Place
from noisybench.engine.code import forget_sources
from noisybench.engine.fit_cache import FitCache
from noisybench.engine.registry import Registry
from noisybench.engine.runner import execute
from noisybench.engine.stale import currency
from noisybench.engine.store import Record, Store
from noisybench.engine.suite import load_suite
from noisybench.engine.suite_file import is_suite_file
from noisybench.engine.worker import Job

TOLERANCE, NETWORK_TOLERANCE = 0.02, 0.04
"""Another processor rounds differently. A rare tag's F1 moves a little, and a network as with a new seed."""
DETECTION = "detection-ap"
"""It varies about twice as much as the other scores, and gets twice the tolerance."""


@dataclass(frozen=True)
class Verdict:
    """Whether a recomputed cell `agrees` with its record. `detail` has the scores, or what went wrong."""

    cell: str
    agrees: bool
    detail: str


def verify(
    suites: Names = (),
    *,
    out: str | Path = "leaderboards",
    since: str | Path | None = None,
    rows: Names = (),
    methods: Names = (),
    backbone: str | None = None,
    sample: int = 3,
    tolerance: float | None = None,
    stale: bool = False,
    jobs: int | None = None,
    plugins: Names = (),
) -> list[Verdict]:
    """Train a random `sample` of each suite's cells again, with nothing cached, and compare with their records.

    With `since`, an older copy of the `out` folder, only the records that differ from it are drawn. With `stale`,
    nothing is trained: there is a verdict for each results file, on whether all its records are up to date.
    """
    check_counts(sample=sample, jobs=jobs)
    forget_sources()
    registry, rows, methods = Registry(as_list(plugins)), as_list(rows), as_list(methods)
    named = {Path(name).stem if is_suite_file(name) else name: name for name in as_list(suites)}
    stored = {store.suite for store in stores_in(out)}
    for name in named:
        if name not in stored:
            raise unknown(f"suite in {out}", name, stored)
    if stale:
        stores = [store for store in stores_in(out) if store.read() and (not named or store.suite in named)]
        return [_currency_verdict(store, named, registry) for store in stores]
    claims = [
        record
        for record in _claims(Path(out), Path(since) if since else None)
        if (not named or record.suite in named)
        and (not rows or record.row in rows)
        and (not methods or record.method in methods)
        and is_backbone(record.backbone, backbone)
    ]
    if not claims and not since:
        raise UsageError(f"no record in {out} has these rows, methods and backbone")

    verdicts, todo = [], []
    for record in _sample_of_each_suite(claims, sample):
        try:
            todo.append((record, _cell_of(record, named, registry)))
        except UsageError as error:
            verdicts.append(Verdict(str(record), False, f"cannot be recomputed: {error}"))
    with tempfile.TemporaryDirectory() as empty:
        work = [Job.of(cell, registry.files, FitCache(Path(empty))) for _, cell in todo]
        with closing(execute(work, jobs)) as finished:
            for index, fresh in finished:
                record, cell = todo[index]
                verdicts.append(_verdict(record, cell.task.metrics, fresh, tolerance))
    return verdicts


def _claims(out: Path, since: Path | None) -> Iterator[Record]:
    """The records that give a score, but for those that the folder `since` has too."""
    if since and not since.is_dir():
        raise UsageError(f"{since} is not a folder")
    for store in stores_in(out):
        before = Store(since / store.folder.relative_to(out), store.suite).read() if since else {}
        for key, new in store.current().items():
            old = before.get(key)
            if old and (old.status, old.scores) == (new.status, new.scores):
                continue
            # A score can also be hidden, by calling its cell n/a.
            if new.status == "ok" or (old and old.status == "ok"):
                yield new


def _sample_of_each_suite(records: Iterable[Record], size: int) -> Iterator[Record]:
    groups = defaultdict(list)
    for record in records:
        groups[record.suite, record.profile].append(record)
    for group in groups.values():
        yield from random.SystemRandom().sample(group, min(size, len(group)))


def _grid_of(record: Record, named: dict[str, str], registry: Registry) -> Grid:
    """`named` has the suites as the user wrote them, by their names."""
    if record.suite not in named and record.suite not in registry.suites:
        raise UsageError(f"name its suite file, as in `noisybench verify {record.suite}.toml`")
    return Grid(load_suite(named.get(record.suite, record.suite), registry, record.profile), registry)


def _currency_verdict(store: Store, named: dict[str, str], registry: Registry) -> Verdict:
    records = list(store.read().values())
    try:
        is_current = currency(_grid_of(records[0], named, registry), records)
    except UsageError as error:
        return Verdict(str(store.path), False, f"cannot be checked: {error}")
    stale = [record for record in records if is_current.get(record.key) is False]
    detail = f"{len(stale)} of {len(records)} records are stale"
    if stale:
        detail += f", such as {stale[0]}: run `{store.read_layout().command}`"
    if unchecked := len(records) - len(is_current):
        detail += f"; {unchecked} are of methods that are not loaded, and were not checked"
    return Verdict(str(store.path), not stale, detail)


def _cell_of(record: Record, named: dict[str, str], registry: Registry) -> Cell:
    grid = _grid_of(record, named, registry)
    locate_data(grid.dataset)
    cell = grid.cell(Place(record.row, record.backbone, record.method), record.seed)
    cell.backbone.locate()
    return cell


def _verdict(stored: Record, metrics: tuple[str, ...], fresh: Record, tolerance: float | None) -> Verdict:
    if (stored.status, fresh.status) != ("ok", "ok"):
        return Verdict(str(stored), stored.status == fresh.status, f"{stored.status} stored, {fresh.status} recomputed")
    if tolerance is None:
        tolerance = NETWORK_TOLERANCE if "precision" in fresh.environment else TOLERANCE
    of_labels = [name for name in (f"labels-{metrics[0]}", f"noisy-{metrics[0]}", DETECTION) if name in fresh.scores]
    allowed = {name: 2 * tolerance if name == DETECTION else tolerance for name in (*metrics, *of_labels)}
    excess = {name: abs(stored.scores.get(name, float("inf")) - fresh.scores[name]) - allowed[name] for name in allowed}
    worst = max(excess, key=excess.__getitem__)
    detail = f"{worst} {stored.scores.get(worst)} stored, {fresh.scores[worst]} recomputed, tolerance {allowed[worst]}"
    return Verdict(str(stored), excess[worst] <= 0, detail)
