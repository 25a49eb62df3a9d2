from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from noisybench.commands.arguments import Names, as_list, as_sets, check_counts
from noisybench.core.errors import UsageError
from noisybench.core.plugins import Backbone, Method
from noisybench.curation.changes import changes_table, list_changes, write_changes
from noisybench.curation.correcting import correct_samples
from noisybench.curation.estimate import Estimate
from noisybench.curation.overlap import Overlap
from noisybench.curation.page import scenes_of, write_page
from noisybench.curation.progress import showing_progress
from noisybench.curation.sets import UserSets
from noisybench.curation.tables import suspects_table, write_table
from noisybench.engine.cores import using_cores
from noisybench.engine.registry import Registry
from noisybench.formats.format import Format
from noisybench.formats.output import check_outputs, named_after, replacing
from noisybench.formats.reading import Data
from noisybench.formats.source import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

ENDINGS = ("changes.csv", "suspects.csv", "review.html")


@dataclass(frozen=True, eq=False)
class Correction:
    """`changes` is most confident first, and `suspects` worst first. `table` and `suspects_table` are their files.

    `overlap` counts the noisy samples that took their gold copy's labels. `reason` says why this `method` and
    `backbone` were used. `estimate` is None without enough paired gold. `report` says it all in words.
    Without an `out` there are no files, and `data` is the corrected set.
    """

    out: Path | None
    table: Path | None
    page: Path | None
    changes: pd.DataFrame
    elements: int
    changed: int
    overlap: int
    suspects_table: Path | None
    suspects: pd.DataFrame
    method: str
    backbone: str
    reason: str
    estimate: Estimate | None
    report: str
    data: Any = None


def correct(
    noisy: Data,
    gold: Data | None = None,
    out: str | Path | None = None,
    *,
    also: Data | Sequence[Data] = (),
    fill: bool = False,
    method: str | None = None,
    backbone: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    force: bool = False,
    plugins: Names = (),
    **options: Any,
) -> Correction:
    """Write the noisy set with better labels, in its own format, and beside it the changes and the suspects.

    `also` names other labellings of its samples. With `fill`, the unlabelled elements get labels, and the others keep
    theirs. `options` are those of `ReadOptions`.
    """
    if seed < 0:
        raise UsageError(f"--seed cannot be negative, as {seed} is")
    check_counts(jobs=jobs)
    registry, out = Registry(as_list(plugins)), None if out is None else Path(out)
    _check_names(registry, method, backbone, task=None)
    sets = UserSets.read(noisy, gold, as_sets(also), ReadOptions.of(options), formats=registry.all(Format))
    source, before = sets.files[0], sets.noisy
    table, suspects_file, page = beside = [out and named_after(out, ending) for ending in ENDINGS]
    if out:
        check_outputs(out, sets.files, force, beside=list(filter(None, beside)))
    source.check_can_hold(before.classes)
    _check_names(registry, method, backbone, before.task.name)
    sets.announce()

    with using_cores(jobs), showing_progress() as progress:
        overlap = Overlap.of(before, sets.gold)
        overlap.announce()
        outcome = correct_samples(overlap, registry, method, backbone, fill, seed, progress)
        progress.stage = "writing"
        after, from_gold = source.as_written(outcome.new.samples), set(overlap.shared.tolist())
        listed = list_changes(source, range(len(before)), before, after, outcome.new.confidence, from_gold)
        changes = changes_table(listed, before.task)
        suspects = suspects_table(source, overlap, outcome.new.result)
        if out and table and suspects_file and page:
            scenes = scenes_of(listed, range(len(before)), before, after, total=len(before))
            # No output takes its place before all of them are whole.
            with ExitStack() as outputs:
                source.write(after, outputs.enter_context(replacing(out)))
                write_changes(changes, outputs.enter_context(replacing(table)))
                write_table(suspects, outputs.enter_context(replacing(suspects_file)))
                write_page(
                    source, before.classes, listed, scenes, out, outcome.method, outputs.enter_context(replacing(page))
                )

    elements, changed = len(before.labels), int(np.count_nonzero(before.labels != after.labels))
    files = f"Corrected set: {out}\nTable of changes: {table}\nSuspects: {suspects_file}\nReview page: {page}\n"
    report = (
        f"{files if out else ''}Changed {changed:,} of {elements:,} labels ({changed / elements:.1%}).\n"
        f"{outcome.reason}\n{outcome.measurement}"
    )
    return Correction(
        out=out,
        table=table,
        page=page,
        changes=changes,
        elements=elements,
        changed=changed,
        overlap=len(from_gold),
        suspects_table=suspects_file,
        suspects=suspects,
        method=outcome.method,
        backbone=outcome.backbone,
        reason=outcome.reason,
        estimate=outcome.estimate,
        report=report,
        data=None if out else source.data(after),
    )


def _check_names(registry: Registry, method: str | None, backbone: str | None, task: str | None) -> None:
    """A misspelt name is refused before any file is read, and one of another task before any training."""
    if method:
        registry.get(Method, method, task)
    if backbone and task:
        registry.get(Backbone, backbone, task)
