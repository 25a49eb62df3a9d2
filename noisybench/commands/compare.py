from __future__ import annotations

import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from noisybench.commands.arguments import Names, as_list, as_sets, check_counts
from noisybench.core.errors import UsageError
from noisybench.core.plugins import Backbone, Method
from noisybench.curation import roles
from noisybench.curation.backbone_choice import choose_backbone
from noisybench.curation.compared_files import ComparedFiles, ComparedSets
from noisybench.curation.diagnosis import Diagnosis, counted, estimated
from noisybench.curation.estimate import how_to_measure
from noisybench.curation.held_out import paired_folds
from noisybench.curation.label_ranking import LabelRanking
from noisybench.curation.label_trials import run_trials
from noisybench.curation.model_ranking import NAME, ModelRanking, ModelSuite
from noisybench.curation.overlap import Overlap
from noisybench.curation.progress import showing_progress
from noisybench.curation.recommendation import Arguments, as_word, recommend
from noisybench.curation.sets import UserSets
from noisybench.curation.working_size import at_working_size
from noisybench.engine.code import forget_sources
from noisybench.engine.cores import sharing_work, using_cores
from noisybench.engine.pool import shared_with_workers
from noisybench.engine.registry import Registry
from noisybench.engine.store import Record, Store
from noisybench.formats.format import Format
from noisybench.formats.reading import Data
from noisybench.formats.source import ReadOptions
from noisybench.report.markdown import join, text
from noisybench.report.site import check_folder, publish

if TYPE_CHECKING:
    import pandas as pd

FITS_PER_METHOD = 1
"""On average, since methods share their fits."""
MOST_CURVES = 3


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare` found. docs/compare.md has the tables' columns.

    - `labels`: the ranking of each method's labels. None without enough paired gold.
    - `ranking`: `labels`, or the ranking of the models if that is None or there is a test set. `winner` is its first.
    - `budget`: the models' scores by the number of gold samples.
    - `errors`: the share of each kind of error in the noisy labels.
    - `command`: the recommended `correct` command. `report` says it all in Markdown.
    """

    ranking: pd.DataFrame
    budget: pd.DataFrame
    errors: dict[str, float]
    winner: str
    command: str
    report: str
    failed: list[Record]
    labels: pd.DataFrame | None


def compare(
    noisy: Data,
    gold: Data,
    test: Data | None = None,
    *,
    also: Data | Iterable[Data] = (),
    methods: Names = (),
    backbone: str | None = None,
    folds: int = 5,
    full_size: bool = False,
    jobs: int | None = None,
    out: str | Path | None = None,
    plugins: Names = (),
    **options: Any,
) -> Comparison:
    """Rank the methods by how well they correct the noisy labels of the samples that are in gold too.

    With too few such samples, or with a `test` set, it ranks the methods' models. With `out`, the report and the
    models' records are kept there. Large masks are compared at a smaller size, unless `full_size` is set. `options` say
    how to read the files: see `ReadOptions`.
    """
    check_counts(jobs=jobs)
    forget_sources()
    plugins, named = as_list(plugins), as_list(methods)
    registry = Registry(plugins)
    for method in named:
        registry.get(Method, method)
    given = Arguments(noisy, gold, as_sets(also), backbone, plugins, ReadOptions.of(options))
    sets, size_note = _read(given, test, registry, named, folds, out), ""
    if not full_size:
        sets, size_note = at_working_size(sets, _possible_backbones(registry, backbone, sets.task))
    overlap = sets.overlap
    candidates = named or [method.name for method in registry.all(Method, sets.task)]

    with using_cores(jobs), shared_with_workers(sets) as shared:
        files = ComparedFiles(shared)
        with showing_progress() as progress:
            rough = overlap.rest if len(overlap.rest) else overlap.noisy
            fits = FITS_PER_METHOD * len(candidates) * folds
            choice = choose_backbone(registry, backbone, rough, overlap.gold, 0, fits, progress)
        labels = None
        if not overlap.why_unmeasurable:
            labels = _rank_labels(files, registry, candidates, choice.name, folds, jobs)
        ranks_models = labels is None or test is not None
        notes = join(size_note, labels.markdown() if labels else _no_labels(overlap))
        flags = {"method": named, "backbone": backbone, "folds": folds, "full_size": full_size}
        tested_on = None if test is None else as_word(test)
        command = given.command_line(NAME, test=tested_on, **flags, plugin=plugins, **given.options.given())
        with nullcontext(out) if out else tempfile.TemporaryDirectory() as folder:
            suite = ModelSuite(files, registry, choice.name, folds, Store(Path(folder), NAME), command, notes)
            models = _rank_models(suite, named, candidates if ranks_models else [], labels, jobs)
            if out:
                publish(suite.store.folder)
        diagnosis = counted(overlap) if labels else _estimated_errors(sets, registry, choice.plugin, models)

    keeping_method = registry.with_role(Method, roles.AS_GIVEN, sets.task).name
    advice, command = recommend(given, labels, choice.name, keeping_method)
    ranking = labels.frame() if labels and not ranks_models else models.frame()
    report = join(
        f"Backbone: {text(choice.name)}. {text(choice.reason)}",
        notes,
        models.markdown() if ranks_models else "",
        models.budget_markdown(),
        "## Errors in the noisy labels",
        str(diagnosis),
        advice,
        f"    {command}",
    )
    failed = [record for record in labels.unfinished if record.status == "failed"] if labels else []
    return Comparison(
        ranking=ranking,
        budget=models.budget(),
        errors=diagnosis.shares,
        winner=ranking["method"][0],
        command=command,
        report=report,
        failed=failed + models.failed,
        labels=labels.frame() if labels else None,
    )


def _read(
    given: Arguments, test: Data | None, registry: Registry, methods: list[str], folds: int, out: str | Path | None
) -> ComparedSets:
    """All that can be refused is refused before anything is announced."""
    sets = UserSets.read(given.noisy, given.gold, given.also, given.options, test, registry.all(Format))
    file, tested = (sets.files[1], sets.gold) if sets.test is None else (sets.files[-1], sets.test)
    if not 2 <= folds <= len(tested):
        raise UsageError(f"--folds must be from 2 to the {len(tested)} samples of {file.name}, not {folds}")
    for method in methods:
        registry.get(Method, method, tested.task.name)
    _possible_backbones(registry, given.backbone, tested.task.name)
    if out:
        check_folder(Path(out), NAME)
    sets.announce()
    overlap = Overlap.of(sets.noisy, sets.gold)
    overlap.announce()
    return ComparedSets(sets.noisy_name, overlap, sets.test)


def _possible_backbones(registry: Registry, named: str | None, task: str) -> list[Backbone]:
    if named:
        return [registry.get(Backbone, named, task)]
    return list(filter(None, [roles.fast_backbone(registry, task), roles.thorough_backbone(registry, task)]))


def _rank_labels(
    files: ComparedFiles, registry: Registry, methods: list[str], backbone: str, folds: int, jobs: int | None
) -> LabelRanking:
    task, overlap = files.sets.task, files.sets.overlap
    in_folds = paired_folds(overlap, folds, seed=0)
    changing = [name for name in methods if roles.AS_GIVEN not in registry.get(Method, name, task).roles]
    ranking = LabelRanking.of(overlap, in_folds, run_trials(files, registry, changing, backbone, in_folds, jobs))
    if changing:
        _require_a_method(ranking)
    return ranking


def _rank_models(
    suite: ModelSuite, named: list[str], ranked: list[str], labels: LabelRanking | None, jobs: int | None
) -> ModelRanking:
    """The budget's curves are the gold baseline's, and those of the named methods or else of the best one."""
    task = suite.files.sets.task
    baseline = suite.registry.with_role(Method, roles.GOLD_BASELINE, task).name
    curves = [baseline, *named[:MOST_CURVES]]
    if not named:
        first = labels or suite.run(ranked, curves, jobs)
        # The default tries several methods itself, so a curve of it would cost as much as all the rest.
        too_dear = roles.default_method(suite.registry, task).name
        curves += [name for name in first.methods if name not in (baseline, too_dear)][:1]
    models = suite.run(ranked or curves, curves, jobs)
    if ranked:
        _require_a_method(models)
    return models


def _require_a_method(ranking: LabelRanking | ModelRanking) -> None:
    if not ranking.methods:
        reasons = " ".join(ranking.unranked().split()).removeprefix("Not ranked: - ")
        raise UsageError(f"no method ran on every fold: {reasons}")


def _no_labels(overlap: Overlap) -> str:
    cause, remedy = overlap.why_unmeasurable, how_to_measure(overlap)
    return f"The labels that the methods would write cannot be ranked, since {cause}. {remedy}"


def _estimated_errors(sets: ComparedSets, registry: Registry, backbone: Backbone, models: ModelRanking) -> Diagnosis:
    default = roles.default_method(registry, sets.task).name
    judge = default if default in models.methods else models.methods[0]
    with showing_progress() as progress, sharing_work([backbone], registry.files):
        progress.stage = "estimating the kinds of error"
        return estimated(sets.overlap, registry.get(Method, judge, sets.task), judge, progress.trainer(backbone, 0))
