"""How good the whole noisy set's labels are, before and after, judged by its samples that are also in gold."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from noisybench.core.plugins import Method
from noisybench.core.trainer import Trainer
from noisybench.curation.held_out import folds_of, labels_for_fold
from noisybench.curation.intervals import LEVEL, Interval, gain_interval, score_interval, tallies_by_unit
from noisybench.curation.new_labels import NewLabels
from noisybench.curation.overlap import Overlap
from noisybench.curation.rules import Rules
from noisybench.curation.selected_gold import SharedTallies
from noisybench.tasks import review_of

TRIAL_FOLDS = 3
"""A method that did not try itself on gold is run once more, on one of so many folds."""

Tried = tuple[np.ndarray, np.ndarray]
"""The indices of some gold samples, and the labels that a method gave them without seeing gold's."""


@dataclass(frozen=True)
class Estimate:
    """The estimated `metric` of the whole noisy set's labels, `before` and `after` correction.

    `gain` is what the method gained on held-out gold, and `samples` is how many gold samples that was. If gold
    `is_selected`, they are the ones that `select` drew at random.
    """

    metric: str
    before: Interval
    after: Interval
    gain: Interval
    samples: int
    is_selected: bool = False

    def __str__(self) -> str:
        scores = f"Estimated {self.metric} of the labels: {self.before} before, {self.after} after."
        if self.is_selected:
            basis = f"the {self.samples:,} samples that `select` drew at random"
            return f"{scores} These {LEVEL:.0%} intervals rest on {basis}."
        basis = f"the {self.samples:,} gold samples behind them"
        return f"{scores} These {LEVEL:.0%} intervals hold if {basis} were drawn at random."


def how_to_measure(overlap: Overlap) -> str:
    amount = review_of(overlap.noisy.task).enough_gold
    return f"Draw {amount} from the noisy set at random or by `select`, correct them with care, and give them as GOLD."


def tried_on_a_fold(method: Method, overlap: Overlap, trainer: Trainer, rules: Rules) -> Tried:
    """On every fold, if gold comes from `select`: too little of one would be random."""
    folds = folds_of(overlap, overlap.pairs, TRIAL_FOLDS, trainer.seed)
    if not len(overlap.random_part):
        folds = folds[:1]
    labels = [labels_for_fold(method, overlap, fold, trainer, rules) for fold in folds]
    return np.concatenate(folds), np.concatenate(labels)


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
    if len(overlap.random_part):
        return _from_selected_gold(overlap, tested, labels, in_shared)
    truth, units = overlap.gold.take(tested), overlap.units(tested)
    before = tallies_by_unit(truth, overlap.paired.take(tested).labels, units)
    after = tallies_by_unit(truth, labels, units)
    rest_per_tested = (len(overlap.rest.labels) + overlap.beyond.elements) / len(truth.labels)
    return Estimate(
        truth.task.metrics[0],
        _of_whole_set(overlap, overlap.noisy.take(overlap.shared).labels, before, rest_per_tested),
        _of_whole_set(overlap, in_shared, after, rest_per_tested),
        gain_interval(truth.task, before, after),
        len(tested),
    )


def _from_selected_gold(overlap: Overlap, tested: np.ndarray, labels: np.ndarray, in_shared: np.ndarray) -> Estimate:
    shared, (careful, _) = SharedTallies.of(overlap, tested, labels), overlap.verdict
    task, given, held_out = shared.task, shared.given, shared.held_out
    return Estimate(
        task.metrics[0],
        shared.of_whole_set(given, written=given),
        shared.of_whole_set(held_out, written=task.tallies(careful, in_shared)),
        gain_interval(task, given[shared.is_random], held_out[shared.is_random]),
        len(overlap.random_part),
        is_selected=True,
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
    rest_share = 1 - len(careful.labels) / (len(overlap.noisy.labels) + overlap.beyond.elements)
    low, high = (whole + rest_share * (end - rest.value) for end in (rest.low, rest.high))
    return Interval(whole, max(0.0, low), min(1.0, high))
