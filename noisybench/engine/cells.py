"""From a suite to its cells."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from noisybench.core.choosing import Gain
from noisybench.core.digest import digest
from noisybench.core.errors import unknown
from noisybench.core.plugins import Backbone, Corruption, Dataset, Method, Plugin
from noisybench.engine.code import source_fingerprint
from noisybench.engine.identity import Identity
from noisybench.engine.registry import Registry, configure, extend_spec, parse_spec, plugin_name
from noisybench.engine.suite import CLEAN, Curve, Limit, Suite, Sweep
from noisybench.protocol.experiment import Setting
from noisybench.protocol.rounds import Rounds
from noisybench.tasks import TASKS, Task


@dataclass(frozen=True)
class Place:
    """Where a cell stands in its suite, whatever the seed. Each name is as the user writes it."""

    row: str
    backbone: str
    method: str


@dataclass(frozen=True)
class Cell:
    """One result to compute. The clean bound has no method. With `rounds`, gold is picked from the noisy set."""

    suite: str
    profile: str
    place: Place
    seed: int
    task: Task
    setting: Setting
    backbone: Backbone
    method: Method | None
    rounds: Rounds | None = None

    @property
    def key(self) -> tuple[str, str, str, int]:
        """That of its record."""
        return self.place.row, self.place.backbone, self.place.method, self.seed

    def __str__(self) -> str:
        return f"{self.suite} {self.place.row} {self.place.method} seed {self.seed} on {self.place.backbone}"

    def fingerprints(self) -> dict[str, str]:
        """All that decides the score. A record with other fingerprints is stale."""
        setting = self.setting
        plugins = Identity.of(setting.corruption, self.backbone, self.method, *filter(None, [self.rounds]))
        return {
            "data": setting.data,
            "parameters": digest(plugins.values, asdict(setting.split), setting.layer, setting.sources),
            # The files of these classes, with all that they import, are the core as far as a score depends on it.
            "code": plugins.code(Setting, Gain, type(self.task)),
        }


def data_fingerprint(dataset: Dataset) -> str:
    """Without loading the data, where that can be done."""
    if dataset.generated:
        return digest(repr(dataset), source_fingerprint(type(dataset)))
    return dataset.checksum or dataset.fingerprint()


def dataset_of(suite: Suite, registry: Registry, given: Dataset | None = None) -> tuple[Dataset, Task]:
    """A suite's `[files]` table holds further parameters of its dataset. One that names no task is asked for it."""
    dataset = given or configure(registry.get(Dataset, suite.dataset), suite.files)
    if not dataset.tasks:
        return dataset, dataset.load().partitions["train"].task
    if dataset.tasks[0] not in TASKS:
        raise unknown("task", dataset.tasks[0], TASKS)
    return dataset, TASKS[dataset.tasks[0]]


class Grid:
    """A suite with its names resolved. Every name is checked before anything is trained.

    A `backbone` that the suite does not list takes the place of all that it does list.
    A `dataset` takes the place of the one that it names.
    """

    def __init__(
        self, suite: Suite, registry: Registry, backbone: str | None = None, dataset: Dataset | None = None
    ) -> None:
        self.suite, self.registry = suite, registry
        self.dataset, self.task = dataset_of(suite, registry, dataset)
        self._own_backbones = list(dict.fromkeys(suite.backbone)) or [registry.all(Backbone, self.task.name)[0].name]
        self.other_backbone = None if backbone in self._own_backbones else backbone
        self.backbones = [self.other_backbone] if self.other_backbone else self._own_backbones
        self._plugins: dict[tuple[type, str], Any] = {}
        self._check_names()

    def _check_names(self) -> None:
        suite = self.suite
        if suite.metric and suite.metric not in self.task.metrics:
            raise unknown(f"metric of {self.task.name}", suite.metric, self.task.metrics)
        for row in (*suite.table1, *suite.example[:1]):
            suite.split_of(row)
        for method in (*suite.columns, *suite.baselines, *suite.example[1:]):
            self.method(method)
        for backbone, limit in suite.limits.items():
            self.registry.get(Backbone, backbone)
            for method in limit.without:
                self.registry.get(Method, method)
        for row in (row for backbone in self.backbones for row in self.rows_of(backbone)):
            if row not in suite.named_rows:
                raise unknown(f"row of {suite.name}", row, suite.named_rows)
        for place in self.places():
            self._setting(place.row)
            self.backbone_plugin(place.backbone)
            self.method(place.method)

    @property
    def backbone(self) -> str:
        """The main one, on which the sweeps run."""
        return self.backbones[0]

    def cells(self, places: Sequence[Place], seeds: int | None = None) -> list[Cell]:
        """Seed by seed."""
        cells = [self.cell(place) for place in places]
        return [replace(cell, seed=seed) for seed in range(seeds or self.suite.seeds) for cell in cells]

    def cell(self, place: Place, seed: int = 0) -> Cell:
        setting = replace(self._setting(place.row), data=self.data_fingerprint)
        backbone, method = self.backbone_plugin(place.backbone), self.method(place.method)
        rounds = self.suite.rounds_of(place.row)
        return Cell(self.suite.name, self.suite.profile, place, seed, self.task, setting, backbone, method, rounds)

    def backbone_plugin(self, spec: str) -> Backbone:
        return self._plugin(Backbone, spec)

    def method(self, spec: str) -> Method | None:
        return None if spec == CLEAN else self._plugin(Method, spec)

    def _plugin(self, kind: type[Plugin], spec: str) -> Any:
        if (kind, spec) not in self._plugins:
            self._plugins[kind, spec] = self.registry.get(kind, spec, self.task.name)
        return self._plugins[kind, spec]

    def _setting(self, spec: str) -> Setting:
        """Without the data's fingerprint, so that names can be checked where the data is missing."""
        row, split = self.suite.row(spec), self.suite.split_of(spec)
        corruption = self._plugin(Corruption, row.corruption) if row.corruption else None
        return Setting(self.dataset, "", split, corruption, row.layer, tuple(row.sources))

    @cached_property
    def data_fingerprint(self) -> str:
        return data_fingerprint(self.dataset)

    def places(self, rows: Sequence[str] = (), methods: Sequence[str] = ()) -> list[Place]:
        """All places, or those of some rows and methods. A variant, such as `ecn-y[neighbours=9]`, is added."""
        places = []
        for backbone in self.backbones:
            named = self.rows_of(backbone)
            row_variants = [row for row in rows if "[" in row and parse_spec(row)[0] in named]
            for row in (*row_variants, *named):
                own = self._methods_of(row, backbone)
                variants = [spec for spec in methods if plugin_name(spec) in own]
                places += [Place(row, backbone, method) for method in (*own, *variants)]
        for sweep in self.suite.sweeps.values():
            places += [place for curve in self.curves(sweep) for _, place in self.points(sweep, curve)]
        if rows:
            places = [place for place in places if place.row in rows]
        if methods:
            places = [place for place in places if place.method in methods]
        return list(dict.fromkeys(places))

    def listed_backbone(self, place: Place) -> str:
        """Which of `backbones` a place belongs to. A sweep's may be the main one with other parameters."""
        return place.backbone if place.backbone in self.backbones else self.backbone

    def _limit(self, backbone: str) -> Limit:
        """A limit names its backbone in full, or without parameters, so that it holds in every profile."""
        limits = {} if self.other_backbone else self.suite.limits
        return limits.get(backbone) or limits.get(plugin_name(backbone)) or Limit()

    def rows_of(self, backbone: str) -> list[str]:
        rows = self._limit(backbone).rows
        return self.suite.named_rows if rows is None else rows

    def _methods_of(self, row: str, backbone: str) -> list[str]:
        methods = self.suite.row(row).methods or self.suite.methods
        if not methods or methods == "all":
            methods = [method.name for method in self.registry.all(Method, self.task.name)]
        without = self._limit(backbone).without
        return [CLEAN, *(method for method in methods if method not in without and plugin_name(method) not in without)]

    def curves(self, sweep: Sweep) -> list[Curve]:
        """Those that apply: another backbone need not have the parameters that a curve changes."""
        is_same_plugin = parse_spec(self.backbone)[0] == parse_spec(self._own_backbones[0])[0]
        return [curve for curve in sweep.curves if is_same_plugin or not curve.backbone]

    def points(self, sweep: Sweep, curve: Curve) -> list[tuple[float | None, Place]]:
        """Each value with its place. A flat baseline has one point, with no value."""
        backbone = extend_spec(self.backbone, curve.backbone) if curve.backbone else self.backbone
        templates = (curve.row or sweep.row or "", backbone, curve.method)

        def place_at(value: float | None) -> Place:
            row, backbone, method = (template.replace("{}", str(value)) for template in templates)
            return Place(self._plainest_name(row), backbone, method)

        if not any("{}" in template for template in templates):
            return [(None, place_at(None))]
        return [(value, place_at(value)) for value in curve.values or sweep.values]

    def _plainest_name(self, row: str) -> str:
        """A variant that equals one of the suite's rows goes by that row's name, and so shares its records."""
        if "[" not in row:
            return row

        def data_of(spec: str) -> str:
            return repr((self._setting(spec), self.suite.rounds_of(spec)))

        data = data_of(row)
        return next((name for name in self.suite.named_rows if data_of(name) == data), row)
