"""How good the whole noisy set's labels are, before and after, judged by its samples that are also in gold."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from noisybench.core.plugins import Method
from noisybench.core.trainer import Trainer
from noisybench.curation.held_out import labels_for_fold, paired_folds
from noisybench.curation.intervals import LEVEL, Interval, gain_interval, score_interval, tallies_by_unit
from noisybench.curation.new_labels import NewLabels
from noisybench.curation.overlap import Overlap
from noisybench.curation.rules import Rules
from noisybench.tasks import review_of

TRIAL_FOLDS = 3
"""A method that did not try itself on gold is run once more, on one of so many folds."""

Tried = tuple[np.ndarray, np.ndarray]
"""The indices of some gold samples, and the labels that a method gave them without seeing gold's."""


@dataclass(frozen=True)
class Estimate:
    """`before` and `after` are for the whole set. `gain` is the method's own, on so many gold `samples`."""

    metric: str
    before: Interval
    after: Interval
    gain: Interval
    samples: int

    def __str__(self) -> str:
        return (
            f"Estimated {self.metric} of the labels: {self.before} before, {self.after} after. "
            f"These {LEVEL:.0%} intervals hold if the {self.samples:,} gold samples behind them were drawn at random."
        )


def how_to_measure(overlap: Overlap) -> str:
    amount = review_of(overlap.noisy.task).enough_gold
    return f"Draw {amount} from the noisy set at random, correct them with care, and give them as GOLD."


def tried_on_a_fold(method: Method, overlap: Overlap, trainer: Trainer, rules: Rules) -> Tried:
    tested = paired_folds(overlap, TRIAL_FOLDS, trainer.seed)[0]
    return tested, labels_for_fold(method, overlap, tested, trainer, rules)


def estimate(new: NewLabels, overlap: Overlap, rules: Rules, try_on_a_fold: Callable[[], Tried]) -> Estimate:
    """From the method's own `held_out` labels, or else from one more run of it."""
    tested, rough = overlap.pairs, overlap.paired.take(overlap.pairs)
    if new.result is None:
        labels = rough.labels
    elif new.result.held_out is not None:
        labels = rules.apply(rough, overlap.gold.with_labels(new.result.held_out).take(tested).labels)
    else:
        tested, labels = try_on_a_fold()
    return estimate_from(overlap, tested, labels, new.samples.take(overlap.shared).labels)


def estimate_from(overlap: Overlap, tested: np.ndarray, labels: np.ndarray, in_shared: np.ndarray) -> Estimate:
    """`labels` are the method's for the `tested` gold samples. `in_shared` are those written for the shared ones."""
    truth, units = overlap.gold.take(tested), overlap.units(tested)
    before = tallies_by_unit(truth, overlap.paired.take(tested).labels, units)
    after = tallies_by_unit(truth, labels, units)
    rest_per_tested = len(overlap.rest.labels) / len(truth.labels)
    return Estimate(
        truth.task.metrics[0],
        _of_whole_set(overlap, overlap.noisy.take(overlap.shared).labels, before, rest_per_tested),
        _of_whole_set(overlap, in_shared, after, rest_per_tested),
        gain_interval(truth.task, before, after),
        len(tested),
    )


def _of_whole_set(overlap: Overlap, in_shared: np.ndarray, sampled: np.ndarray, rest_per_tested: float) -> Interval:
    """The shared samples are counted exactly. Only the rest is unsure: it is taken to be like `sampled`."""
    careful, _ = overlap.verdict
    task = careful.task
    counted = task.tallies(careful, in_shared).sum(axis=0)
    whole = float(task.score_tallies(counted + rest_per_tested * sampled.sum(axis=0)))
    if not rest_per_tested:
        return Interval(whole, whole, whole)
    # The rest is a sample too, so a small one strays from the tested samples for reasons of its own.
    rest = score_interval(task, sampled, widening=1 + 1 / rest_per_tested)
    rest_share = len(overlap.rest.labels) / len(overlap.noisy.labels)
    low, high = (whole + rest_share * (end - rest.value) for end in (rest.low, rest.high))
    return Interval(whole, max(0.0, low), min(1.0, high))
