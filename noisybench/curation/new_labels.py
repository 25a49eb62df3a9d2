"""From a method's result and gold's own labels to the labels of the whole noisy set."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from noisybench.core.model import Model
from noisybench.core.plugins import Method, Problem
from noisybench.core.result import Result
from noisybench.core.samples import IGNORE, Samples
from noisybench.core.trainer import Trainer
from noisybench.curation.overlap import Overlap
from noisybench.curation.rules import Rules


@dataclass(frozen=True, eq=False)
class NewLabels:
    """`samples` is the whole noisy set, and `confidence` is per element of it.

    `result` is the method's, with the labels that the rules allow. It is None if gold left the method nothing to do.
    """

    samples: Samples
    confidence: np.ndarray
    result: Result | None

    def labels_only(self) -> NewLabels:
        """Without confidence and suspicion, which take 8 bytes a pixel."""
        nothing = np.zeros(0)
        return NewLabels(
            self.samples, nothing, self.result and replace(self.result, confidence=nothing, suspicion=nothing)
        )


def new_labels(method: Method, problem: Problem, overlap: Overlap, rules: Rules) -> NewLabels:
    result = _result(method, problem, rules) if rules.allow_a_change(overlap.rest) else None
    return with_golds_labels(result, overlap, rules, problem.backbone)


def with_golds_labels(result: Result | None, overlap: Overlap, rules: Rules, trainer: Trainer) -> NewLabels:
    """`result` is for the samples that are not in gold."""
    noisy = overlap.noisy
    if result is not None and not len(overlap.shared):
        return NewLabels(noisy.with_labels(result.labels), result.confidence.astype(np.float16, copy=False), result)
    labels, confidence = noisy.labels.copy(), np.zeros(len(noisy.labels), dtype=np.float16)
    if result is not None:
        _put(labels, noisy, overlap.unshared, result.labels)
        _put(confidence, noisy, overlap.unshared, result.confidence)
    if len(overlap.shared):
        given = noisy.take(overlap.shared)
        careful, agreement = overlap.verdict
        taken = rules.apply_gold(given, careful.labels)
        if rules.fill and taken.min() == IGNORE:  # Gold skipped these too.
            model = trainer.fit(overlap.gold) if result is None else result.model
            taken, agreement = _filled(taken, agreement, model, given)
        _put(labels, noisy, overlap.shared, taken)
        _put(confidence, noisy, overlap.shared, agreement)
    return NewLabels(noisy.with_labels(labels), confidence, result)


def _result(method: Method, problem: Problem, rules: Rules) -> Result:
    result = Result.of(method.fit(problem), problem.noisy)
    labels, confidence = result.labels, result.confidence
    if rules.fill and labels.min() == IGNORE:
        labels, confidence = _filled(labels, confidence, result.model, problem.noisy)
    return replace(result, labels=rules.apply(problem.noisy, labels), confidence=confidence)


def _filled(
    labels: np.ndarray, confidence: np.ndarray, model: Model, samples: Samples
) -> tuple[np.ndarray, np.ndarray]:
    """With the model's own labels and confidence where `labels` has none."""
    models, is_open = Result.of(model, samples), labels == IGNORE
    return np.where(is_open, models.labels, labels), np.where(is_open, models.confidence, confidence)


def _put(target: np.ndarray, samples: Samples, indices: np.ndarray, values: np.ndarray) -> None:
    """Write the values, which run over the chosen samples' elements, into an array over all elements."""
    is_chosen = np.zeros(len(samples), dtype=bool)
    is_chosen[indices] = True
    target[samples.per_element(is_chosen)] = values
