"""From a suite to its cells, and to the layout of its page."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from noisybench.digest import digest
from noisybench.engine.protocol import Setting
from noisybench.engine.source import source_fingerprint
from noisybench.engine.suite import CLEAN, STANDARD, Curve, Suite, Sweep
from noisybench.errors import UsageError, unknown
from noisybench.kinds import Backbone, Corruption, Dataset, Method, Plugin
from noisybench.registry import Registry, configure, extend_spec, parse_spec
from noisybench.tasks import TASKS, Task


@dataclass(frozen=True)
class Place:
    """Where a cell stands in its suite, whatever the seed. Each name is as the user writes it."""

    row: str
    backbone: str
    method: str


@dataclass(frozen=True)
class Cell:
    """One result to compute. The clean bound has no method."""

    suite: str
    profile: str
    place: Place
    seed: int
    task: Task
    setting: Setting
    backbone: Backbone
    method: Method | None

    @property
    def key(self) -> tuple[str, str, str, int]:
        """That of its record."""
        return self.place.row, self.place.backbone, self.place.method, self.seed

    def __str__(self) -> str:
        return f"{self.suite} {self.place.row} {self.place.method} seed {self.seed}"

    def fingerprints(self) -> dict[str, str]:
        """All that decides the score. A record with other fingerprints is stale."""
        setting = self.setting
        plugins = [setting.corruption, self.backbone, self.method]
        parameters = [plugin and [type(plugin).__qualname__, repr(plugin.parameters())] for plugin in plugins]
        return {
            "data": setting.data,
            "parameters": digest(parameters, asdict(setting.split), setting.layer),
            "code": source_fingerprint(Setting, type(self.task), *(type(plugin) for plugin in plugins if plugin)),
        }


def data_fingerprint(dataset: Dataset) -> str:
    """Without loading the data, where that can be done."""
    if dataset.generated:
        return digest(repr(dataset), source_fingerprint(type(dataset)))
    return dataset.checksum or dataset.fingerprint()


def dataset_of(suite: Suite, registry: Registry) -> tuple[Dataset, Task]:
    """A suite's `[files]` table holds further parameters of its dataset. One that names no task is asked for it."""
    dataset = configure(registry.get(Dataset, suite.dataset), suite.files)
    if not dataset.tasks:
        return dataset, dataset.load().partitions["train"].task
    if dataset.tasks[0] not in TASKS:
        raise unknown("task", dataset.tasks[0], TASKS)
    return dataset, TASKS[dataset.tasks[0]]


class Grid:
    """A suite with its names resolved. Every name is checked before anything is trained."""

    def __init__(self, suite: Suite, registry: Registry, backbone: str | None = None) -> None:
        self.suite, self.registry = suite, registry
        self.dataset, self.task = dataset_of(suite, registry)
        self.own_backbone = suite.backbone or registry.all(Backbone, self.task.name)[0].name
        self.backbone = backbone or self.own_backbone
        self._plugins: dict[tuple[type, str], Any] = {}
        if suite.metric and suite.metric not in self.task.metrics:
            raise unknown(f"metric of {self.task.name}", suite.metric, self.task.metrics)
        for row in (*suite.table1, *suite.example[:1]):
            suite.row(row)
        for method in (*suite.columns, *suite.example[1:]):
            self.method(method)
        for place in self.places():
            self._cell(place, 0, "")

    def _plugin(self, kind: type[Plugin], spec: str) -> Any:
        if (kind, spec) not in self._plugins:
            self._plugins[kind, spec] = self.registry.get(kind, spec, self.task.name)
        return self._plugins[kind, spec]

    def method(self, spec: str) -> Method | None:
        return None if spec == CLEAN else self._plugin(Method, spec)

    def _setting(self, spec: str) -> Setting:
        row, split = self.suite.row(spec)
        corruption = self._plugin(Corruption, row.corruption) if row.corruption else None
        return Setting(self.dataset, "", split, corruption, row.layer)

    def _cell(self, place: Place, seed: int, data: str) -> Cell:
        setting = replace(self._setting(place.row), data=data)
        backbone, method = self._plugin(Backbone, place.backbone), self.method(place.method)
        return Cell(self.suite.name, self.suite.profile, place, seed, self.task, setting, backbone, method)

    def _pinned(self, row: str) -> list[str] | None:
        pinned = self.suite.row(row)[0].methods or self.suite.methods
        return None if isinstance(pinned, str) else pinned

    def _methods(self, row: str) -> list[str]:
        registered = [method.name for method in self.registry.all(Method, self.task.name)]
        return list(dict.fromkeys([CLEAN, *(self._pinned(row) or registered)]))

    @cached_property
    def _row_names(self) -> dict[str, str]:
        return {repr(self._setting(name)): name for name in reversed(self.suite.named_rows)}

    def _points(self, sweep: Sweep, curve: Curve) -> Iterator[tuple[float | None, Place]]:
        """A flat baseline has one point, with no value."""
        backbone = extend_spec(self.backbone, curve.backbone) if curve.backbone else self.backbone
        templates = (curve.row or sweep.row or "", backbone, curve.method)
        for value in (curve.values or sweep.values) if any("{}" in each for each in templates) else [None]:
            row, backbone, method = (each.replace("{}", str(value)) for each in templates)
            # A point that is one of the suite's rows shares that row's records.
            row = self._row_names.get(repr(self._setting(row)), row) if "[" in row else row
            yield value, Place(row, backbone, method)

    def _curves(self, sweep: Sweep) -> list[Curve]:
        """Another backbone need not have the parameters that a curve changes."""
        same = parse_spec(self.backbone)[0] == parse_spec(self.own_backbone)[0]
        return [curve for curve in sweep.curves if same or not curve.backbone]

    def places(self, rows: Sequence[str] = (), methods: Sequence[str] = ()) -> list[Place]:
        """All places, or those of some rows and methods. A variant, such as `ecn-y[neighbours=9]`, is added."""
        named = [row for row in rows if self.has_row(row) and "[" in row] + self.suite.named_rows
        places = []
        for row in named:
            own = self._methods(row)
            variants = [spec for spec in methods if parse_spec(spec)[0].partition(":")[0] in own]
            places += [Place(row, self.backbone, method) for method in (*own, *variants)]
        for sweep in self.suite.sweeps.values():
            places += [place for curve in self._curves(sweep) for _, place in self._points(sweep, curve)]
        wanted = (p for p in places if (not rows or p.row in rows) and (not methods or p.method in methods))
        return list(dict.fromkeys(wanted))

    def has_row(self, spec: str) -> bool:
        return parse_spec(spec)[0] in self.suite.named_rows

    @cached_property
    def _data(self) -> str:
        return data_fingerprint(self.dataset)

    def cells(self, places: Sequence[Place], seeds: int | None = None) -> list[Cell]:
        firsts = [self._cell(place, 0, self._data) for place in places]
        return [replace(cell, seed=seed) for seed in range(seeds or self.suite.seeds) for cell in firsts]

    def layout(self) -> dict[str, Any]:
        """What the report needs to know of the suite. It is stored beside the records."""
        suite = self.suite
        metric = suite.metric or self.task.metrics[0]
        rows = {
            name: suite.rows[name].model_dump(include={"description", "published", "exempt"})
            | {"ranked": suite.rows[name].methods is None}
            for name in suite.named_rows
        }
        sweeps = {
            name: sweep.model_dump(exclude={"row", "values", "curves"})
            | {"metrics": sweep.metrics or [metric], "curves": [self._line(sweep, c) for c in self._curves(sweep)]}
            for name, sweep in suite.sweeps.items()
        }
        return suite.model_dump(include={"profile", "title", "description", "notes", "seeds", "columns", "table1"}) | {
            "suite": suite.name,
            "stale": [],
            "command": self._command(),
            "dataset": self.dataset.name,
            "task": self.task.name,
            "backbone": self.backbone,
            "metrics": list(dict.fromkeys([metric, *self.task.metrics])),
            "example": bool(suite.example) and self.dataset.generated,
            "rows": [{"name": name, **row} for name, row in rows.items()],
            "sweeps": [{"name": name, **sweep} for name, sweep in sweeps.items()],
        }

    def _command(self) -> str:
        name, profile = self.suite.name, self.suite.profile
        words = ["noisybench", "run", name if name in self.registry.suites else f"{name}.toml"]
        words += ["--profile", profile] * (profile != STANDARD)
        return shlex.join(words + ["--backbone", self.backbone] * (self.backbone != self.own_backbone))

    def _line(self, sweep: Sweep, curve: Curve) -> dict[str, Any]:
        points = list(self._points(sweep, curve))
        if not points:
            raise UsageError(f"suite {self.suite.name}: the sweep '{sweep.title}' has no values")
        if sweep.finding == "collapse" and not self.suite.row(points[0][1].row)[1].classes:
            raise UsageError(f"suite {self.suite.name}: to find a collapse, a row needs split.classes")
        return {
            "label": curve.label or curve.method.partition("[")[0],
            "classes": self.suite.row(points[0][1].row)[1].classes,
            "points": [[value, place.row, place.backbone, place.method] for value, place in points],
        }
