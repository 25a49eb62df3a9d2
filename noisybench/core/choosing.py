"""Choosing inside gold: folds of a problem, and whether one labelling of gold is better than another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from noisybench.core.errors import Unsupported
from noisybench.core.groups import folds
from noisybench.core.plugins import Problem
from noisybench.core.samples import Samples

RESAMPLES = 200
FEWEST_GROUPS = 10
"""With fewer groups than this, resampling them says too little, so single samples are resampled."""


def gold_folds(problem: Problem, count: int) -> Iterator[tuple[Problem, np.ndarray]]:
    """Cross-validation on gold: for each fold, the problem without that fold, and the fold's indices in gold.

    A document stays in one fold.
    """
    if len(problem.gold) < count:
        raise Unsupported(f"it needs at least {count} gold samples")
    fold_of = folds(problem.gold, count, problem.seed)
    for fold in range(count):
        rest = np.flatnonzero(fold_of != fold)
        paired = None if problem.paired is None else problem.paired.take(rest)
        yield replace(problem, gold=problem.gold.take(rest), paired=paired), np.flatnonzero(fold_of == fold)


@dataclass(frozen=True)
class Gain:
    """The main scores of two labellings of the same samples, and the standard error of their difference."""

    before: float
    after: float
    error: float

    @classmethod
    def of(cls, truth: Samples, before: np.ndarray, after: np.ndarray) -> Gain:
        """Score the labels `before` and `after` against `truth`. The error comes from resampling documents."""
        task = truth.task
        groups = truth.groups if truth.groups.max() + 1 >= FEWEST_GROUPS else np.arange(len(truth))
        count = int(groups.max()) + 1
        times_drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)[:, groups]
        tallies = [task.tallies(truth, labels) for labels in (before, after)]
        resampled = [task.score_tallies(times_drawn.astype(float) @ each) for each in tallies]
        scores = [float(task.score_tallies(each.sum(axis=0))) for each in tallies]
        return cls(scores[0], scores[1], error=float(np.std(resampled[1] - resampled[0])))

    def exceeds(self, standard_errors: float) -> bool:
        return self.after - self.before > standard_errors * self.error
