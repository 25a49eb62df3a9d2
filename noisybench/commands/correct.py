from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from noisybench.commands.arguments import Names, as_list, as_sets, check_counts
from noisybench.core.errors import Unsupported, UsageError
from noisybench.core.model import Model
from noisybench.core.plugins import Backbone, Method
from noisybench.curation.changes import changes_table, write_changes
from noisybench.curation.correcting import correct_samples
from noisybench.curation.division import Division
from noisybench.curation.doubts import doubts_table
from noisybench.curation.estimate import Estimate
from noisybench.curation.final_model import FinalModel
from noisybench.curation.findings import Findings
from noisybench.curation.page import write_page
from noisybench.curation.progress import showing_progress
from noisybench.curation.sets import UserSets
from noisybench.curation.tables import suspects_table, write_table
from noisybench.engine.cores import saving_memory, sharing_work, using_cores
from noisybench.engine.model_tree import why_unsaveable
from noisybench.engine.registry import Registry
from noisybench.engine.saved_model import check_model_folder
from noisybench.engine.saved_model import save_model as write_model
from noisybench.formats.format import Format
from noisybench.formats.output import check_outputs, named_after, overlaps, replacing
from noisybench.formats.parts import joined
from noisybench.formats.predicting.card import ModelCard
from noisybench.formats.reading import Data
from noisybench.formats.source import ReadInParts
from noisybench.formats.trees import real_path

if TYPE_CHECKING:
    import pandas as pd

ENDINGS = ("changes.csv", "suspects.csv", "doubts.csv", "review.html")
JOBS_FOR_THE_UNTRAINED = 2
"""One process reads and writes all masks, which is half the work. More helpers would mostly take memory."""


@dataclass(frozen=True, eq=False)
class Correction:
    """What `correct` did. docs/correct.md has the tables' columns.

    - `changes`: every change, most confident first. `table` is its file, and `page` the review page.
    - `suspects`: the labels that were kept but may be wrong, worst first. `suspects_table` is its file.
    - `doubts`: the samples that may still be wrong, changed or not, worst first. `doubts_table` is its file.
    - `changed`: how many labels changed, of all `elements`. `overlap`: how many samples took their labels from gold.
    - `reason`: why this `method` and `backbone` were used. `report` says it all in words.
    - `estimate`: the labels' score before and after. None unless enough of gold is in the noisy set too.
    - `data`: the corrected set, if there is no `out`. There are then no files.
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
    doubts_table: Path | None
    doubts: pd.DataFrame
    method: str
    backbone: str
    reason: str
    estimate: Estimate | None
    report: str
    _final: FinalModel = field(repr=False)
    data: Any = None

    @cached_property
    def model(self) -> Model:
        """For `predict` and `save_model`. If the method's own will not do, one is trained when first asked for."""
        with showing_progress() as progress:
            return self._final.make(progress)


def correct(
    noisy: Data,
    gold: Data | None = None,
    out: str | Path | None = None,
    *,
    also: Data | Sequence[Data] = (),
    fill: bool = False,
    method: str | None = None,
    backbone: str | None = None,
    train_on: int | None = None,
    save_model: str | Path | None = None,
    seed: int = 0,
    jobs: int | None = None,
    force: bool = False,
    plugins: Names = (),
    **options: Any,
) -> Correction:
    """Write the noisy set with better labels, in its own format, and beside it the changes and the suspects.

    `gold` is a few samples with true labels, at best some of the noisy set's own. `also` names other labellings of the
    noisy set, such as a second annotator's. With `fill`, the unlabelled elements get labels, and the others keep
    theirs. `train_on` is how many masks to run the method on; it is imitated on the others. `save_model` is a folder
    for a model that `predict` takes. `options` say how to read the files: see `ReadOptions`.
    """
    if seed < 0:
        raise UsageError(f"--seed cannot be negative, as {seed} is")
    check_counts(jobs=jobs)
    registry, out = Registry(as_list(plugins)), None if out is None else Path(out)
    _check_names(registry, method, backbone, task=None)
    with showing_progress("reading"):
        sets = UserSets.read(noisy, gold, as_sets(also), ReadInParts.of(options), formats=registry.all(Format))
    source, classes = sets.files[0], sets.noisy_parts.classes
    table, suspects_file, doubts_file, page = beside = [out and named_after(out, ending) for ending in ENDINGS]
    if out:
        check_outputs(out, sets.files, force, beside=list(filter(None, beside)))
    else:
        sets.noisy_parts.check_fits(np.arange(len(source)))
    model_folder = None if save_model is None else Path(save_model)
    if model_folder:
        _check_model_folder(model_folder, sets, list(filter(None, [out, *beside])), force)
    source.check_can_hold(classes)
    _check_names(registry, method, backbone, source.task.name)
    if model_folder and backbone:
        _check_saveable(registry.get(Backbone, backbone, source.task.name))
    division = Division.of(sets, train_on, fill, seed)
    overlap = division.overlap()
    sets.announce()

    # No output takes its place before all of them are whole.
    with using_cores(jobs), showing_progress() as progress, ExitStack() as outputs:
        overlap.announce()
        with saving_memory(1 if len(division.untrained) else None):
            outcome = correct_samples(overlap, registry, method, backbone, fill, seed, progress)
        progress.stage = "writing"
        found, data = Findings(source, has_page=out is not None), None
        trained_part = found.note(division.trained, overlap, outcome.new)
        outcome = replace(outcome, new=outcome.new.labels_only())
        with saving_memory(JOBS_FOR_THE_UNTRAINED), sharing_work([outcome.trainer.plugin], registry.files):
            parts = chain([trained_part], found.untrained_parts(division, overlap, outcome, progress))
            if out:
                source.write_parts(parts, outputs.enter_context(replacing(out)))
            else:
                data = source.data(joined(parts))
        changes, suspects = changes_table(found.changes, source.task), suspects_table(source, found.suspects)
        doubts = doubts_table(source, found.doubted)
        if out and table and suspects_file and doubts_file and page:
            write_changes(changes, outputs.enter_context(replacing(table)))
            write_table(suspects, outputs.enter_context(replacing(suspects_file)))
            write_table(doubts, outputs.enter_context(replacing(doubts_file)))
            new_page = outputs.enter_context(replacing(page))
            write_page(source, classes, found.changes, found.scenes, out, outcome.method, new_page)

    elements, changed = int(sets.noisy_parts.sizes.sum()), found.changed_elements
    files = [
        f"Corrected set: {out}",
        f"Table of changes: {table}",
        f"Suspects: {suspects_file}",
        f"Samples still in doubt: {doubts_file}",
        f"Review page: {page}",
    ]
    lines = [
        *(files if out else []),
        *([f"Model: {model_folder}"] if model_folder else []),
        f"Changed {changed:,} of {elements:,} labels ({changed / elements:.1%}).",
        *([str(division)] if len(division.untrained) else []),
        outcome.reason,
        outcome.measurement,
    ]
    card = ModelCard.of_training(overlap.noisy, sets.main_files)
    correction = Correction(
        out=out,
        table=table,
        page=page,
        changes=changes,
        elements=elements,
        changed=changed,
        overlap=found.samples_from_gold,
        suspects_table=suspects_file,
        suspects=suspects,
        doubts_table=doubts_file,
        doubts=doubts,
        method=outcome.method,
        backbone=outcome.backbone,
        reason=outcome.reason,
        estimate=outcome.estimate,
        report="\n".join(lines),
        data=data,
        _final=FinalModel(overlap, outcome, card, as_list(plugins), method, backbone),
    )
    if model_folder:
        with using_cores(jobs):
            _save(correction, model_folder, force)
    return correction


def _check_model_folder(folder: Path, sets: UserSets, outputs: Sequence[Path], force: bool) -> None:
    for output in outputs:
        if overlaps(real_path(folder), real_path(output)):
            raise UsageError(f"the outputs {output} and {folder} overlap: choose separate places")
    check_model_folder(folder, [path for file in sets.files for path in file.paths], force)


def _check_saveable(backbone: Backbone) -> None:
    if flaw := why_unsaveable(backbone):
        raise UsageError(f"the model could not be saved: {flaw}")


def _save(correction: Correction, folder: Path, force: bool) -> None:
    """It comes last, so that a failure costs nothing else."""
    try:
        write_model(correction.model, folder, force)
    except (Unsupported, UsageError, OSError) as cause:
        kept = f"the corrected set and its tables are written, as {correction.out}, but " if correction.out else ""
        raise UsageError(f"{kept}no model is saved: {cause}") from cause


def _check_names(registry: Registry, method: str | None, backbone: str | None, task: str | None) -> None:
    """A misspelt name is refused before any file is read, and one of another task before any training."""
    if method:
        registry.get(Method, method, task)
    if backbone and task:
        registry.get(Backbone, backbone, task)
