"""Scores and gains with confidence intervals, from a sample of the labels.

All take tallies with a row for each unit. A unit is a set of samples whose errors may go together, such as a document.
"""

from __future__ import annotations

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from noisybench.core.samples import Samples
from noisybench.core.task import Task

LEVEL = 0.95
RESAMPLES = 1000


class Interval(NamedTuple):
    """An estimate, and the ends of its confidence interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        value, low, high = (format(each, spec or ".3f") for each in self)
        return f"{value} ({low} to {high})"


def tallies_by_unit(truth: Samples, labels: np.ndarray, units: np.ndarray) -> np.ndarray:
    by_sample = truth.task.tallies(truth, labels)
    by_unit = np.zeros((units.max() + 1, by_sample.shape[1]))
    np.add.at(by_unit, units, by_sample)
    return by_unit


def score_interval(task: Task, tallies: np.ndarray, widening: float = 1.0) -> Interval:
    """Wilson's interval, for as many independent trials as would vary like the bootstrap's scores.

    Unlike the bootstrap's own percentiles, it holds with few units, and for scores near 0 or 1.
    `widening` multiplies the variance.
    """
    score = float(task.score_tallies(tallies.sum(axis=0)))
    units = int(tallies.any(axis=1).sum())
    if units < 2:
        return Interval(score, 0.0, 1.0)
    variance = _resampled(task, tallies).var() * units / (units - 1)
    # If all units score alike, say 1, the bootstrap sees no spread. Each unit then counts as one trial.
    trials = score * (1 - score) / variance if variance > 1e-12 else units
    pull = _t_value(units, LEVEL) ** 2 * widening / trials
    centre = (score + pull / 2) / (1 + pull)
    reach = sqrt(pull * score * (1 - score) + pull**2 / 4) / (1 + pull)
    return Interval(score, max(0.0, centre - reach), min(1.0, centre + reach))


def gain_interval(task: Task, before: np.ndarray, after: np.ndarray, level: float = LEVEL) -> Interval:
    """Both labellings are resampled alike, so what they share does not widen it."""
    gain, units = float(task.score_tallies(after.sum(axis=0)) - task.score_tallies(before.sum(axis=0))), len(before)
    reach = inf
    if units > 1:
        variance = (_resampled(task, after) - _resampled(task, before)).var() * units / (units - 1)
        reach = _t_value(units, level) * sqrt(variance)
    return Interval(gain, max(-1.0, gain - reach), min(1.0, gain + reach))


def _resampled(task: Task, tallies: np.ndarray) -> np.ndarray:
    """The scores of draws with replacement. Equally many units always get the same draws."""
    rng, units = np.random.default_rng(0), len(tallies)
    draws_at_once = 50
    scores = []
    for _ in range(RESAMPLES // draws_at_once):
        times_drawn = rng.multinomial(units, np.full(units, 1 / units), size=draws_at_once)
        scores.append(task.score_tallies(times_drawn @ tallies))
    return np.concatenate(scores)


def _t_value(units: int, level: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(units - 1, (1 + level) / 2))
