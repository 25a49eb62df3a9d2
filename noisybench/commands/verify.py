from __future__ import annotations

import random
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from noisybench.commands.leaderboard import stores_in
from noisybench.commands.run import Names, as_list, check_counts
from noisybench.engine.cells import Grid, Place
from noisybench.engine.fit_cache import FitCache
from noisybench.engine.runner import execute
from noisybench.engine.source import forget_sources
from noisybench.engine.store import Record, Store
from noisybench.engine.suite import load_suite
from noisybench.engine.worker import Job
from noisybench.errors import UsageError, unknown
from noisybench.registry import Registry

TOLERANCE, NETWORK_TOLERANCE = 0.02, 0.04
"""Another processor rounds differently. A rare tag's F1 moves a little, and a network as with a new seed."""


@dataclass(frozen=True)
class Verdict:
    cell: str
    agrees: bool
    detail: str


def changed_records(out: Path, since: Path | None) -> Iterator[tuple[Record | None, Record]]:
    """(old, new) for each record whose result is not the same in the folder `since`. With None, all records."""
    if since and not since.is_dir():
        raise UsageError(f"{since} is not a folder")
    for store in stores_in(out):
        before = Store(since / store.folder.relative_to(out), store.suite).read() if since else {}
        for key, new in store.current().items():
            if (old := before.get(key)) is None or (old.status, old.scores) != (new.status, new.scores):
                yield old, new


def verify(
    suites: Names = (),
    *,
    out: str | Path = "leaderboards",
    since: str | Path | None = None,
    rows: Names = (),
    methods: Names = (),
    sample: int = 3,
    tolerance: float | None = None,
    jobs: int | None = None,
    plugins: Names = (),
) -> list[Verdict]:
    """Recompute a random `sample` of each suite's records from an empty fit cache, and compare the scores.

    With `since`, an older copy of the `out` folder, only the records that differ from it are drawn.
    """
    check_counts(sample=sample, jobs=jobs)
    forget_sources()
    registry, wanted = Registry(as_list(plugins)), {"row": as_list(rows), "method": as_list(methods)}
    files = {Path(name).stem if name.endswith(".toml") else name: name for name in as_list(suites)}
    stored = {store.suite for store in stores_in(out)}
    for name in files.keys() - stored:
        raise unknown(f"suite in {out}", name, stored)
    groups: dict[tuple[str, str], list[Record]] = {}
    for old, record in changed_records(Path(out), Path(since) if since else None):
        is_wanted = all(not names or getattr(record, field) in names for field, names in wanted.items())
        # A score can also be hidden, by calling its cell n/a.
        if (
            (record.status == "ok" or (old and old.status == "ok"))
            and is_wanted
            and (not files or record.suite in files)
        ):
            groups.setdefault((record.suite, record.profile), []).append(record)
    if not groups and not since:
        raise UsageError(f"no record in {out} has these rows and methods")

    verdicts, claims, todo = [], [], []
    with tempfile.TemporaryDirectory() as empty:
        for (name, profile), records in groups.items():
            for record in random.SystemRandom().sample(records, min(sample, len(records))):
                try:
                    if name not in (*files, *registry.suites):
                        raise UsageError(f"name its suite file, as in `noisybench verify {name}.toml`")
                    grid = Grid(load_suite(files.get(name, name), registry, profile), registry)
                    grid.dataset.locate()
                    cell = grid.cells([Place(record.row, record.backbone, record.method)], record.seed + 1)[-1]
                except UsageError as error:
                    verdicts.append(Verdict(str(record), False, f"cannot be recomputed: {error}"))
                    continue
                claims.append((record, grid.task.metrics))
                todo.append(Job.of(cell, registry.files, FitCache(Path(empty))))
        with closing(execute(todo, jobs)) as finished:
            return verdicts + [_verdict(*claims[index], fresh, tolerance) for index, fresh in finished]


def _verdict(stored: Record, metrics: tuple[str, ...], fresh: Record, tolerance: float | None) -> Verdict:
    if (stored.status, fresh.status) != ("ok", "ok"):
        return Verdict(str(stored), stored.status == fresh.status, f"{stored.status} stored, {fresh.status} recomputed")
    if tolerance is None:
        tolerance = NETWORK_TOLERANCE if "precision" in fresh.environment else TOLERANCE
    gaps = {metric: abs(stored.scores.get(metric, float("inf")) - fresh.scores[metric]) for metric in metrics}
    worst = max(gaps, key=gaps.__getitem__)
    detail = f"{worst} {stored.scores.get(worst)} stored, {fresh.scores[worst]} recomputed, tolerance {tolerance}"
    return Verdict(str(stored), all(gap <= tolerance for gap in gaps.values()), detail)
