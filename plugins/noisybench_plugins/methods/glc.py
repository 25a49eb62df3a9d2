from dataclasses import dataclass

import numpy as np

import noisybench as nb


def corruption_matrix(f: nb.Model, gold: nb.Samples) -> np.ndarray:
    """C[true, observed]: f's mean prediction on the gold elements of each class."""
    sums = np.zeros((len(gold.classes), len(gold.classes)))
    for _, chunk in gold.chunks():
        known = chunk.labels != nb.IGNORE
        for observed, shares in enumerate(f.probabilities(chunk)[known].T):
            sums[:, observed] += np.bincount(chunk.labels[known], shares, minlength=len(sums))
    sums += np.diag(sums.sum(axis=1) == 0)
    return sums / sums.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Glc(nb.Method):
    """Gold loss correction (Hendrycks et al., 2018): train on noisy labels through a corruption matrix.

    The source has one label per sample. Here one matrix serves every element, and a CRF sums over all
    label sequences. A class that gold lacks is taken as uncorrupted.
    """

    name = "glc"

    def fit(self, problem: nb.Problem) -> nb.Model:
        problem.backbone.require("channel")
        if not len(problem.gold):
            raise nb.Unsupported("it needs a gold set")
        matrix = corruption_matrix(problem.backbone.fit(problem.noisy), problem.gold)
        both = nb.concat([problem.noisy, problem.gold])
        # Three kinds of code: a noisy label, a gold label, and no label.
        codes = both.labels.astype(np.int16)
        codes[len(problem.noisy.labels) :] += len(matrix)
        codes[both.labels == nb.IGNORE] = 2 * len(matrix)
        table = np.vstack([matrix.T, np.eye(len(matrix)), np.ones(len(matrix))])
        return problem.backbone.fit(both, channel=nb.Channel(codes, table))
