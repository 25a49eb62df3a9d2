"""Computing one cell, in whichever process or on whichever machine it lands."""

from __future__ import annotations

import pickle
import platform
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from noisybench.core.errors import Unsupported, UsageError
from noisybench.core.plugins import Method, Needs
from noisybench.engine.cached_trainer import CachedTrainer
from noisybench.engine.cells import Cell
from noisybench.engine.fit_cache import FitCache
from noisybench.engine.plugin_files import import_files
from noisybench.engine.store import Record
from noisybench.protocol import experiment

LIBRARIES = ("noisybench", "numpy", "numba", "scipy", "cleanlab", "sklearn-crfsuite", "timm")
DIGITS = 6

DrawSheet = Callable[..., None]
"""Takes a path, the noisy set, its true labels, and models by name. It is pickled, so it must be importable."""


@dataclass(frozen=True)
class Sheet:
    """An example sheet to draw once the cell is done, from the predictions of these methods."""

    path: Path
    methods: dict[str, Method | None]
    draw: DrawSheet


@dataclass(frozen=True)
class Job:
    """`payload` is the pickled cell and sheet, which can be opened only after the plugin `files` are imported.

    It comes from the run that started this worker. Nothing on disk is ever unpickled.
    `blank` is the cell's record, yet without a result.
    """

    payload: bytes
    files: tuple[Path, ...]
    cache: FitCache
    blank: Record
    needs: Needs

    @classmethod
    def of(cls, cell: Cell, files: tuple[Path, ...], cache: FitCache, sheet: Sheet | None = None) -> Job:
        blank = Record(cell.suite, cell.profile, *cell.key, "failed", fingerprints=cell.fingerprints())
        return cls(pickle.dumps((cell, sheet)), files, cache, blank, cell.backbone.needs())

    def run(self) -> Record:
        return compute(self)

    def failed(self, note: str) -> Record:
        return replace(self.blank, note=note)


@cache
def _machine() -> dict[str, str]:
    from cpuinfo import get_cpu_info

    hardware = f"{get_cpu_info().get('brand_raw', '')} ({platform.machine()})".strip()
    return {"hardware": hardware, "python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


_import_once = lru_cache(maxsize=1)(import_files)


def compute(job: Job) -> Record:
    """Bad input is raised, since it would fail every cell alike. Any other error becomes a failed record."""
    try:
        _import_once(job.files)
        cell, sheet = pickle.loads(job.payload)
        if cell.fingerprints() != job.blank.fingerprints:
            return job.failed("this worker's code is not the code that the run started with")
        return replace(job.blank, **_outcome(cell, sheet, job.cache))
    except UsageError:
        raise
    except Unsupported as reason:
        return replace(job.blank, status="n/a", note=str(reason))
    except (Exception, SystemExit):
        return job.failed(traceback.format_exc())


def _outcome(cell: Cell, sheet: Sheet | None, cache: FitCache) -> dict[str, Any]:
    environment = _machine() | cell.backbone.environment()
    drawn = experiment.draw(cell.setting, cell.seed)
    trainer = CachedTrainer(cell.backbone, experiment.training_seed(cell.setting, cell.seed), cache=cache)
    began = time.process_time()
    if cell.rounds:
        drawn = cell.rounds.labelled(drawn, trainer)
    model = experiment.fit(cell.method, drawn, trainer)
    seconds = time.process_time() - began + sum(trainer.reused.values())
    exact = experiment.score(model, drawn, is_bound=cell.method is None)
    scores = {name: round(float(value), DIGITS) for name, value in exact.items()}
    if sheet:
        models = {name: experiment.fit(method, drawn, trainer) for name, method in sheet.methods.items()}
        sheet.draw(sheet.path, drawn.noisy, drawn.truth, models)
    return {"status": "ok", "scores": scores, "seconds": round(seconds, 2), "environment": environment}
