"""Signs that a method which the user named has made the labels worse."""

from __future__ import annotations

import numpy as np

from noisybench.core.errors import Unsupported
from noisybench.core.plugins import Method, Problem
from noisybench.core.result import Result
from noisybench.core.samples import concat
from noisybench.curation.estimate import Estimate
from noisybench.curation.intervals import Interval, gain_interval, tallies_by_unit
from noisybench.curation.rules import Rules
from noisybench.curation.trial import bounded, has_labels, with_one_fold_apart
from noisybench.engine.cores import side_by_side

TOLERATED_LOSS = 0.005
SAFE_AGREEMENT = 0.98
"""New labels that score this much against the given ones cannot have lost much."""


def measured_harm(estimate: Estimate) -> str:
    """Empty if there is none."""
    if estimate.gain.value >= -TOLERATED_LOSS:
        return ""
    return f"on {estimate.samples:,} held-out gold samples, it changed {estimate.metric} by {estimate.gain:+.3f}"


def unmeasured_harm(method: Method, problem: Problem, labels: np.ndarray, rules: Rules) -> str:
    """Without paired gold: many changes, with no sign that they are for the better. Empty if there is none."""
    given = problem.noisy
    agreement = given.task.main_score(given, labels)
    if agreement >= SAFE_AGREEMENT or np.array_equal(given.labels, labels):
        return ""
    changes = f"its labels score only {agreement:.3f} {given.task.metrics[0]} against yours"
    try:
        gain = _gain_of_a_model(method, problem, rules)
    except Unsupported:
        return f"{changes}, and there is too little gold to show that they are better"
    if gain.low > 0:
        return ""
    return f"{changes}, yet a model trained on them is not clearly better on held-out gold: it gains {gain:+.3f}"


def _gain_of_a_model(method: Method, problem: Problem, rules: Rules) -> Interval:
    """Better labels train a better model. If the method's do not, gold has shown no fault in the given ones.

    The method runs again, on a bounded sample and half of gold. Its real labels have seen all of gold, and would pass
    that on to the model.
    """
    trainer, seed = problem.backbone, problem.seed
    known, test = with_one_fold_apart(problem.gold.take(bounded(problem.gold, seed)), 2, seed)
    if not (has_labels(known) and has_labels(test)):
        raise Unsupported("gold cannot be halved")
    given = problem.noisy.take(bounded(problem.noisy, seed))
    proposed = Result.of(method.fit(Problem(given, known, trainer, seed)), given).labels

    def tallies_of_model(labels: np.ndarray) -> np.ndarray:
        model = trainer.fit(concat([given.with_labels(labels), known]))
        return tallies_by_unit(test, model.predict(test.without_labels()), np.arange(len(test)))

    before, after = side_by_side(tallies_of_model, [given.labels, rules.apply(given, proposed)])
    return gain_interval(given.task, before, after)
