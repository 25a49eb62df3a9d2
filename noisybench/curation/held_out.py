"""The labels that a method gives gold's samples when it sees only their rough ones."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from noisybench.core.groups import folds
from noisybench.core.plugins import Method
from noisybench.core.result import Relabelled
from noisybench.core.samples import IGNORE, concat
from noisybench.core.trainer import Trainer
from noisybench.curation.overlap import Overlap
from noisybench.curation.rules import Rules


def paired_folds(overlap: Overlap, count: int, seed: int) -> list[np.ndarray]:
    """Of the gold samples that stand for the noisy set."""
    return folds_of(overlap, overlap.typical_pairs, count, seed)


def folds_of(overlap: Overlap, indices: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
    """These indices into gold, in folds. A document stays whole."""
    fold_of = folds(overlap.gold.take(indices), count, seed)
    return [indices[fold_of == fold] for fold in np.unique(fold_of)]


def labels_for_fold(method: Method, overlap: Overlap, fold: np.ndarray, trainer: Trainer, rules: Rules) -> np.ndarray:
    """The fold goes into the noisy set with its rough labels. It leaves gold, and so does every copy of it."""
    tested = {overlap.gold_keys[index] for index in fold}
    kept = np.flatnonzero([key not in tested for key in overlap.gold_keys])
    rough = overlap.paired.take(fold)
    problem = replace(
        overlap.problem(trainer),
        noisy=concat([overlap.rest, rough]),
        gold=overlap.gold.take(kept),
        paired=overlap.paired.take(kept) if np.isin(kept, overlap.pairs).any() else None,
    )
    returned = method.fit(problem)
    if not isinstance(returned, Relabelled) or returned.labels is None:
        return rules.apply(rough, returned.predict(rough))
    labels = problem.noisy.with_labels(returned.labels).labels[len(overlap.rest.labels) :]
    if rules.fill and labels.min() == IGNORE:
        labels = np.where(labels == IGNORE, returned.predict(rough), labels)
    return rules.apply(rough, labels)
