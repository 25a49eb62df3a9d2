"""Saying how long the work should take, and that it is going on."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from noisybench.core.model import Model
from noisybench.core.plugins import Backbone, Training
from noisybench.core.samples import Samples
from noisybench.engine.cached_trainer import CachedTrainer
from noisybench.formats.reading import count

SECONDS_BETWEEN_LINES = 25.0
log = logging.getLogger("noisybench")
fit_log = logging.getLogger("noisybench.fits")
"""Fits are counted by their records here, since a helper process sends its records to the command."""
fit_log.setLevel(logging.DEBUG)


def roughly(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


@dataclass
class Progress:
    stage: str = "starting"
    fits: int = 0

    def begin(self, stage: str) -> None:
        self.stage = stage
        log.info("%s", stage)

    def trainer(self, backbone: Backbone, seed: int) -> CachedTrainer:
        """One whose fits are counted, in whichever thread or process they run."""
        return _CountingTrainer(backbone, seed)


class _CountingTrainer(CachedTrainer):
    def _train(self, samples: Samples, training: Training) -> Model:
        model = super()._train(samples, training)
        fit_log.debug("a fit is done")
        return model


@contextmanager
def showing_progress(stage: str = "starting") -> Iterator[Progress]:
    """The lines come from a thread, since one fit or one encoding can take minutes."""
    progress, finished, began = Progress(stage), threading.Event(), time.monotonic()

    def report() -> None:
        while not finished.wait(SECONDS_BETWEEN_LINES):
            minutes, seconds = divmod(round(time.monotonic() - began), 60)
            log.info("%d:%02d, %s done, still %s", minutes, seconds, count(progress.fits, "fit"), progress.stage)

    def count_and_drop(_: logging.LogRecord) -> bool:
        progress.fits += 1
        return False

    fit_log.addFilter(count_and_drop)
    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield progress
    finally:
        fit_log.removeFilter(count_and_drop)
        finished.set()
        reporter.join()
