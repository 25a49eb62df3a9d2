import warnings
from dataclasses import dataclass

import numpy as np

import noisybench as nb

CHUNK_ELEMENTS = 2**23


def pruned(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The labels, with those that cleanlab finds wrong set to IGNORE."""
    from cleanlab.filter import find_label_issues

    known, result = np.flatnonzero(labels != nb.IGNORE), labels.copy()
    if len(np.unique(labels[known])) > 1:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "May not flag all label issues")
            wrong = find_label_issues(labels[known].astype(int), probabilities[known].clip(0, 1), n_jobs=1)
        result[known[wrong]] = nb.IGNORE
    return result


@dataclass(frozen=True)
class ConfidentLearning(nb.Method):
    """Confident learning (Northcutt et al., 2021): drop the labels that out-of-fold models contradict.

    Unlike the source, it prunes single elements and not samples, uses three folds and not five, does not
    reweight the classes, and adds the gold set. A very large set is pruned in chunks of 8 million elements.
    """

    name = "confident-learning"
    folds: int = 3

    def fit(self, problem: nb.Problem) -> nb.Model:
        problem.backbone.require("ignore")
        noisy = problem.noisy
        fold_of = np.random.default_rng(problem.seed).permutation(len(noisy)) % self.folds
        models = [problem.backbone.fit(noisy.take(np.flatnonzero(fold_of != k))) for k in range(self.folds)]
        labels, done = np.empty_like(noisy.labels), 0
        for elements, chunk in noisy.chunks(CHUNK_ELEMENTS):
            folds, done = fold_of[done : done + len(chunk)], done + len(chunk)
            probabilities = np.empty((len(chunk.labels), len(noisy.classes)), dtype=np.float32)
            for k in np.unique(folds):
                held_out = np.repeat(folds == k, np.diff(chunk.offsets))
                probabilities[held_out] = models[k].probabilities(chunk.take(np.flatnonzero(folds == k)))
            labels[elements] = pruned(chunk.labels, probabilities)
        return problem.backbone.fit(nb.concat([noisy.with_labels(labels), problem.gold]))
