"""Comparing the noisy labels with gold when no sample has both, through a model that saw neither."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

import noisybench as nb
from noisybench_plugins.methods.auto.labelling import commonest


@dataclass(frozen=True, eq=False)
class Witness:
    """A model of two thirds of the noisy set.

    If the labels are right and gold is of the same kind, it does on the last third just as it does on gold.
    """

    unseen: np.ndarray
    on_unseen: np.ndarray
    gold: nb.Samples
    on_gold: np.ndarray

    @classmethod
    def of(cls, model: nb.Model, problem: nb.Problem) -> Witness:
        """`model` was trained on `seen_by_witness(problem)`."""
        unseen = np.flatnonzero(_is_unseen(problem))
        return cls(unseen, model.predict(problem.noisy.take(unseen)), problem.gold, model.predict(problem.gold))

    def surplus(self, labelled: nb.Samples) -> float:
        """How much better it agrees with these labels of the noisy set than with gold."""
        score = labelled.task.main_score
        return score(labelled.take(self.unseen), self.on_unseen) - score(self.gold, self.on_gold)

    def bias(self, noisy: nb.Samples) -> float:
        """In standard errors: how much its excess of the commonest class differs between gold and the last third."""
        background = commonest(self.on_unseen, len(noisy.classes))
        ours, our_error = _excess(noisy.take(self.unseen), self.on_unseen, background)
        golds, golds_error = _excess(self.gold, self.on_gold, background)
        return abs(ours - golds) / max(np.hypot(our_error, golds_error), 1e-9)


def seen_by_witness(problem: nb.Problem) -> nb.Samples:
    return problem.noisy.take(np.flatnonzero(~_is_unseen(problem)))


def _is_unseen(problem: nb.Problem) -> np.ndarray:
    return nb.folds(problem.noisy, 3, problem.seed) == 0


def _excess(samples: nb.Samples, predicted: np.ndarray, label: int) -> tuple[float, float]:
    """By what share of a sample's elements the class is predicted more than labelled: the mean, and its error."""
    excesses = []
    for given, found in zip(samples.per_sample(samples.labels), samples.per_sample(predicted), strict=True):
        known = given != nb.IGNORE
        excess = np.count_nonzero(known & (found == label)) - np.count_nonzero(given == label)
        excesses.append(excess / max(int(known.sum()), 1))
    return float(np.mean(excesses)), float(np.std(excesses) / np.sqrt(max(len(excesses) - 1, 1)))
