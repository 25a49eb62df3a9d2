from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from noisybench.commands.arguments import Names, as_list, as_sets, check_counts
from noisybench.core.errors import UsageError
from noisybench.core.plugins import Backbone
from noisybench.curation.overlap import Overlap
from noisybench.curation.progress import showing_progress
from noisybench.curation.selecting import Picked, check_enough_left, pick_samples, pool_of
from noisybench.curation.sets import UserSets
from noisybench.curation.tables import write_table
from noisybench.engine.cores import using_cores
from noisybench.engine.registry import Registry
from noisybench.formats.format import Format
from noisybench.formats.output import check_outputs, named_after, replacing
from noisybench.formats.reading import Data
from noisybench.formats.source import ReadOptions, Source, count
from noisybench.protocol.picking import RANDOM_SHARE, Picks


@dataclass(frozen=True, eq=False)
class Selection:
    """The samples that `select` picked. `indices` are their places in the noisy set, from 0, in ascending order.

    `picks` says why each was picked, and `table` is its file. With no `out`, `data` holds the samples.
    """

    out: Path | None
    table: Path | None
    data: Any
    indices: list[int]
    picks: pd.DataFrame
    report: str


def select(
    noisy: Data,
    gold: Data | None = None,
    out: str | Path | None = None,
    *,
    n: int,
    also: Data | Sequence[Data] = (),
    random_share: float = RANDOM_SHARE,
    backbone: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    force: bool = False,
    plugins: Names = (),
    **options: Any,
) -> Selection:
    """Pick the `n` noisy samples that are most worth labelling next, and write them in the noisy set's format.

    `gold` is all that was labelled so far. At least `random_share` of the picks are drawn at random, so that `correct`
    can measure the labels. `options` are those of `ReadOptions`.
    """
    _check_numbers(n, random_share, seed)
    check_counts(jobs=jobs)
    registry = Registry(as_list(plugins))
    sets = UserSets.read(noisy, gold, as_sets(also), ReadOptions.of(options), formats=registry.all(Format))
    source = sets.files[0]
    out, table = (None, None) if out is None else (Path(out), named_after(Path(out), "picks.csv"))
    if out and table:
        check_outputs(out, sets.files, force, beside=[table])
    if backbone:
        registry.get(Backbone, backbone, sets.noisy.task.name)
    overlap = Overlap.of(sets.noisy, sets.gold)
    pool = pool_of(overlap)
    check_enough_left(pool, n)
    sets.announce()
    overlap.announce()

    with using_cores(jobs), showing_progress() as progress:
        picked = pick_samples(pool, overlap, n, random_share, registry, backbone, seed, progress)
    indices, picks = sorted(picked.picks.random + picked.picks.doubted), _table(source, picked.picks)
    if not (out and table):
        return Selection(None, None, source.some_data(indices), indices, picks, _summary(picked))
    with ExitStack() as outputs:
        source.write_some(indices, outputs.enter_context(replacing(out)))
        write_table(picks, outputs.enter_context(replacing(table)))
    report = f"Samples to label: {out}\nWhy each was picked: {table}\n{_summary(picked)}"
    return Selection(out, table, None, indices, picks, report)


def _check_numbers(n: int, random_share: float, seed: int) -> None:
    if n < 1:
        raise UsageError(f"-n must be at least 1, not {n}")
    if not 0 <= random_share <= 1:
        raise UsageError(f"--random-share must be from 0 to 1, not {random_share}")
    if seed < 0:
        raise UsageError(f"--seed cannot be negative, as {seed} is")


def _table(source: Source, picks: Picks) -> pd.DataFrame:
    """In the order in which to label them. For people, samples count from 1."""
    reasons = {"random": picks.random, "doubted": picks.doubted}
    rows = [(index + 1, source.place(index), why) for why, indices in reasons.items() for index in indices]
    return pd.DataFrame(rows, columns=["sample", "place", "why"])


def _summary(picked: Picked) -> str:
    random, doubted = len(picked.picks.random), len(picked.picks.doubted)
    lines = [f"Picked {count(random + doubted, 'sample')}: {random:,} at random, and {doubted:,} that a model doubts."]
    if picked.backbone:
        lines.append(f"Backbone: {picked.backbone.name}. {picked.backbone.reason}")
    lines.append(
        "Fix their labels, add them all to GOLD, even those that were right, and go on with select or correct."
    )
    return "\n".join(lines)
