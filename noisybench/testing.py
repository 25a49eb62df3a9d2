"""Named checks that any plugin should pass. `noisybench check` runs them, and so can a plugin's own tests."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.errors import DataMissing, Unsupported
from noisybench.core.model import Model
from noisybench.core.plugins import Backbone, Corruption, Dataset, Method, Plugin, Problem, Training
from noisybench.core.result import Result
from noisybench.core.samples import IGNORE, Samples
from noisybench.core.task import Task
from noisybench.core.trainer import Trainer
from noisybench.core.voting import vote
from noisybench.engine.cached_trainer import CachedTrainer
from noisybench.engine.fit_cache import FitCache
from noisybench.engine.format_check import round_trip
from noisybench.engine.registry import Registry
from noisybench.engine.saved_model import files_of, model_of
from noisybench.formats.format import Format
from noisybench.tasks import TASKS
from noisybench.tasks.made_up import MADE_UP

__all__ = ["Outcome", "assert_plugin_works", "check_plugin", "tiny_problem", "tiny_samples"]

GOLD = 12
WRONG_SHARE = 0.15
Status = Literal["ok", "n/a", "failed"]
Check = tuple[str, Callable[[], object]]


@dataclass(frozen=True)
class Outcome:
    """How one `check` of a plugin went on one task: "ok", or "n/a" or "failed" with the reason in `detail`."""

    plugin: str
    check: str
    task: str
    status: Status
    detail: str = ""


def tiny_samples(task: Task, count: int = 48) -> Samples:
    """A made-up set that any backbone can partly learn."""
    return MADE_UP[task](count, np.random.default_rng(0))


def tiny_problem(task: Task, backbone: Trainer | None = None) -> Problem:
    """A made-up problem with paired gold and three sources, of which the last skips every third sample.

    The noisy labels are the sources' vote. Without a `backbone`, it has the task's default one.
    """
    truth, rng = tiny_samples(task), np.random.default_rng(1)
    elements = len(truth.labels)
    first, second, third = (
        np.where(rng.random(elements) < WRONG_SHARE, rng.permutation(truth.labels), truth.labels) for _ in range(3)
    )
    third[truth.per_element(np.arange(len(truth)) % 3 == 0)] = IGNORE
    sources = {"first": first, "second": second, "third": third}
    rough = truth.with_labels(vote(sources.values())).with_sources(sources)
    in_gold, in_noisy = range(GOLD), range(GOLD, len(truth))
    trainer = backbone or Trainer(Registry().all(Backbone, task.name)[0])
    return Problem(rough.take(in_noisy), truth.take(in_gold), trainer, trainer.seed, rough.take(in_gold))


class _Offline(CachedTrainer):
    """Raises DataMissing where a run would download a model."""

    def _check(self, samples: Samples, training: Training) -> None:
        super()._check(samples, training)
        self.base.locate(download=False)


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


def _content(problem: Problem) -> str:
    """Not the samples' fingerprints, which are remembered."""
    parts: list[object] = []
    for samples in filter(None, (problem.noisy, problem.gold, problem.paired)):
        parts += [samples.labels, list(samples.sources), *(samples.inputs[i] for i in range(len(samples)))]
    return digest(*parts)


@dataclass
class _Trial:
    """A plugin on one task. `first` is what it returned the first time: labels from a corruption, or else a model."""

    plugin: Plugin
    problem: Problem
    registry: Registry
    first: np.ndarray | Model = field(init=False)
    before: str = field(init=False)

    def checks(self) -> list[Check]:
        """Those that follow once `works` has passed."""
        checks: list[Check] = [
            ("valid labels", self.valid),
            ("inputs unchanged", self.inputs_unchanged),
            ("same seed, same result", self.repeatable),
        ]
        if isinstance(self.plugin, Method):
            checks.append(("works with one labelling", self.works_plainly))
        if isinstance(self.first, Model):
            checks.append(("survives saving", self.survives_saving))
        return checks

    def _run(self) -> np.ndarray | Model:
        plain = self.problem.noisy.with_sources({})
        if isinstance(self.plugin, Corruption):
            return self.plugin.apply(plain, np.random.default_rng(0))
        if isinstance(self.plugin, Backbone):
            self.plugin.locate(download=False)
            return Trainer(self.plugin).fit(plain)
        assert isinstance(self.plugin, Method)
        model = self.plugin.fit(self.problem)
        _require(isinstance(model, Model), f"fit returns a {type(model).__name__}, not an nb.Model")
        return model

    def works(self) -> None:
        """A method that asks for more than the default backbone can do gets the backbones that can do more.

        The problem's trainer is `_Offline`, so none of them downloads its model.
        """
        default = self.problem.backbone.base
        abler = [each for each in self.registry.all(Backbone, self._task) if each.supports - default.supports]
        self.before = _content(self.problem)
        while True:
            try:
                self.first = self._run()
                return
            except Unsupported:
                if not abler or not isinstance(self.plugin, Method):
                    raise
            self.problem = replace(self.problem, backbone=replace(self.problem.backbone, base=abler.pop(0)))

    @property
    def _task(self) -> str:
        return self.problem.noisy.task.name

    def valid(self) -> None:
        if isinstance(self.first, Model):
            _valid(self.first, self.problem.noisy)
        else:
            self.problem.noisy.with_labels(self.first)

    def inputs_unchanged(self) -> None:
        _require(_content(self.problem) == self.before, "it changed the samples it was given")

    def _equals_first(self, other: np.ndarray | Model) -> bool:
        noisy = self.problem.noisy
        first, second = (each.probabilities(noisy) if isinstance(each, Model) else each for each in (self.first, other))
        return np.allclose(first, second, atol=1e-6)

    def repeatable(self) -> None:
        second = self._run()
        # Through its state, so that this checks `restore` too.
        if isinstance(self.plugin, Backbone) and isinstance(second, Model) and (state := second.state()) is not None:
            second = self.plugin.restore(state)
        _require(self._equals_first(second), "two runs differ: draw from the seed that it is given")

    def works_plainly(self) -> None:
        assert isinstance(self.plugin, Method)
        self.plugin.fit(replace(self.problem, noisy=self.problem.noisy.with_sources({}), paired=None))

    def survives_saving(self) -> None:
        assert isinstance(self.first, Model)
        own = [self.plugin] if isinstance(self.plugin, Backbone) else []
        loaded = model_of(files_of(self.first), [*own, *self.registry.all(Backbone)], self.registry.files)
        same_labels = np.array_equal(loaded.predict(self.problem.noisy), self.first.predict(self.problem.noisy))
        _require(same_labels and self._equals_first(loaded), "its model predicts otherwise once saved and loaded")


def _valid(model: Model, noisy: Samples) -> None:
    predicted, probabilities = noisy.with_labels(model.predict(noisy)).labels, model.probabilities(noisy)
    _require(predicted.min() > IGNORE, "predict returns IGNORE")
    _require(probabilities.shape == (len(predicted), len(noisy.classes)), "probabilities is not (elements, classes)")
    _require(
        probabilities.min() >= 0 and np.allclose(probabilities.sum(axis=1), 1, atol=1e-2),
        "probabilities do not sum to 1",
    )
    _require(np.array_equal(predicted, model.predict(noisy.without_labels())), "predict reads the samples' labels")
    Result.of(model, noisy)


def _loads(dataset: Dataset) -> None:
    first, second = dataset.load(), dataset.load()
    _require("train" in first.partitions, "it has no partition 'train'")
    _require(dataset.works_on(first.partitions["train"].task.name), "its samples are not of the task that it names")
    _require(first.fingerprint == second.fingerprint, "two loads differ")
    _require(dataset.checksum in (None, first.checksum), f"its checksum should be {first.checksum}")


def _pickles(plugin: Plugin) -> None:
    _require(pickle.loads(pickle.dumps(plugin)) == plugin, "its copy differs: make it a frozen dataclass")
    hash(plugin)


def _error_of(check: Callable[[], object]) -> Exception | None:
    try:
        check()
    except Exception as error:
        return error
    return None


def _outcome(plugin: Plugin, check: str, task: str, error: Exception | None, excused: tuple[type, ...] = ()) -> Outcome:
    if error is None:
        return Outcome(plugin.name, check, task, "ok")
    is_worded = isinstance(error, AssertionError | Unsupported | DataMissing)
    detail = str(error) if is_worded else f"{type(error).__name__}: {error}"
    return Outcome(plugin.name, check, task, "n/a" if isinstance(error, excused) else "failed", detail)


def _check_on_tasks(plugin: Plugin, registry: Registry, cache: FitCache) -> list[Outcome]:
    trials, outcomes = {}, []
    for task in plugin.tasks or TASKS:
        if task in TASKS:
            trainer = _Offline(registry.all(Backbone, task)[0], cache=cache)
            trials[task] = _Trial(plugin, tiny_problem(TASKS[task], trainer), registry)
        else:
            outcomes.append(Outcome(plugin.name, "works", task, "failed", f"the tasks are {', '.join(TASKS)}"))
    errors = {task: _error_of(trial.works) for task, trial in trials.items()}
    may_decline = not plugin.tasks and not all(isinstance(error, Unsupported) for error in errors.values())
    for task, error in errors.items():
        excused = (DataMissing, Unsupported) if may_decline else (DataMissing,)
        outcomes.append(_outcome(plugin, "works", task, error, excused))
        for name, check in [] if error else trials[task].checks():
            outcomes.append(_outcome(plugin, name, task, _error_of(check), (DataMissing, Unsupported)))
    return outcomes


def _check_format(format: Format, folder: Path) -> list[Outcome]:
    outcomes = []
    for task in (each for each in TASKS if format.works_on(each)):
        error = _error_of(partial(round_trip, format, tiny_samples(TASKS[task], GOLD), folder / task))
        outcomes.append(_outcome(format, "reads what it writes", task, error, (Unsupported,)))
    strange = [task for task in format.tasks if task not in TASKS]
    return outcomes + [
        Outcome(format.name, "works", task, "failed", f"the tasks are {', '.join(TASKS)}") for task in strange
    ]


def check_plugin(plugin: Plugin, registry: Registry | None = None) -> list[Outcome]:
    """A plugin that names its tasks must work on each. One that names none must work on at least one.

    No pretrained model is downloaded: what needs one that is not on this machine is n/a.
    """
    pickling = _outcome(plugin, "survives pickling", "", _error_of(lambda: _pickles(plugin)))
    if isinstance(plugin, Dataset):
        return [pickling, _outcome(plugin, "loads the same twice", "", _error_of(lambda: _loads(plugin)))]
    with TemporaryDirectory(prefix="noisybench-") as folder:
        if isinstance(plugin, Format):
            return [pickling, *_check_format(plugin, Path(folder))]
        return [pickling, *_check_on_tasks(plugin, registry or Registry(), FitCache(Path(folder)))]


def assert_plugin_works(plugin: Plugin) -> None:
    """For pytest: raise AssertionError with every check that fails."""
    failed = [each for each in check_plugin(plugin) if each.status == "failed"]
    _require(not failed, "\n".join(f"{each.plugin}: {each.check} {each.task}: {each.detail}" for each in failed))
