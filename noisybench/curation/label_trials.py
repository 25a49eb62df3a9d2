"""Running every method on every fold of paired gold, in worker processes."""

from __future__ import annotations

import logging
import time
import traceback
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from noisybench.core.errors import Unsupported, UsageError
from noisybench.core.plugins import Backbone, Method
from noisybench.curation.compared_files import ComparedFiles
from noisybench.curation.held_out import labels_for_fold
from noisybench.curation.rules import Rules
from noisybench.engine.cached_trainer import CachedTrainer
from noisybench.engine.capacity import default_jobs
from noisybench.engine.pool import run_locally
from noisybench.engine.progress import progress
from noisybench.engine.registry import Registry
from noisybench.engine.store import Record
from noisybench.engine.suite import STANDARD

log = logging.getLogger("noisybench")


@dataclass(frozen=True, eq=False)
class FoldLabels:
    """One method's labels for one fold. The `record`, whose seed is the fold, says why if there are none."""

    record: Record
    labels: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class _Job:
    files: ComparedFiles
    plugin_files: tuple[Path, ...]
    fold: np.ndarray
    blank: Record

    def run(self) -> FoldLabels:
        try:
            return self._labels()
        except UsageError:
            raise
        except Unsupported as reason:
            return FoldLabels(replace(self.blank, status="n/a", note=str(reason)))
        except (Exception, SystemExit):
            return self.failed(traceback.format_exc())

    def failed(self, note: str) -> FoldLabels:
        return FoldLabels(replace(self.blank, note=note))

    def _labels(self) -> FoldLabels:
        overlap, registry = self.files.sets.overlap, _registry(self.plugin_files)
        task = overlap.gold.task.name
        method = registry.get(Method, self.blank.method, task)
        trainer = CachedTrainer(registry.get(Backbone, self.blank.backbone, task))
        began = time.process_time()
        labels = labels_for_fold(method, overlap, self.fold, trainer, Rules.of(overlap.gold, fill=False))
        seconds = time.process_time() - began + sum(trainer.reused.values())
        return FoldLabels(replace(self.blank, status="ok", seconds=seconds), labels)


@lru_cache(maxsize=1)
def _registry(plugin_files: tuple[Path, ...]) -> Registry:
    return Registry(plugin_files)


def run_trials(
    files: ComparedFiles,
    registry: Registry,
    methods: Sequence[str],
    backbone: str,
    folds: Sequence[np.ndarray],
    workers: int | None,
) -> dict[str, list[FoldLabels]]:
    """Each method's labels, fold by fold."""
    # Neighbours in this order differ in their fold, so workers seldom wait for the same fit.
    jobs = [
        _Job(files, registry.files, fold, Record("compare", STANDARD, "labels", backbone, method, number, "failed"))
        for method in methods
        for number, fold in enumerate(folds)
    ]
    needs = registry.get(Backbone, backbone, files.sets.task).needs()
    finished, done = run_locally(jobs, workers or default_jobs([needs])), {}
    with closing(finished), progress([job.blank.method for job in jobs]) as advance:
        for index, outcome in finished:
            record = outcome.record
            if record.status == "failed":
                log.error("%s failed on fold %d: %s", record.method, record.seed + 1, record.cause)
            done[record.method, record.seed] = outcome
            advance(index, record.method)
    return {method: [done[method, number] for number in range(len(folds))] for method in methods}
