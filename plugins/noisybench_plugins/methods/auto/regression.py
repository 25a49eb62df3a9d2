"""A softmax regression on clues that each say something of every class."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

SHARED_PENALTY, BY_CLASS_PENALTY = 0.3, 30.0
ITERATIONS = 60
MOST_CLASSES_FOR_PAIRS = 100
"""With more classes, gold shows too few of their pairs to learn a weight for each."""


def softmax(scores: np.ndarray) -> np.ndarray:
    from scipy.special import softmax

    return softmax(scores, axis=1)


@dataclass(frozen=True, eq=False)
class Regression:
    """A clue is an (elements, classes) array. `weights[clue, a, b]` is how much its column a speaks for class b.

    With many classes, a column speaks only for its own class, by `weights[clue, a]`.
    """

    weights: np.ndarray

    def probabilities(self, clues: Iterable[np.ndarray]) -> np.ndarray:
        scores = np.zeros((), dtype=np.float32)
        for clue, weights in zip(clues, self.weights, strict=True):
            scores = scores + (clue @ weights if weights.ndim == 2 else clue * weights)
        return softmax(scores)

    @classmethod
    def fit(cls, clues: np.ndarray, truth: np.ndarray, element_weight: float) -> Regression:
        """`clues` is (elements, clues, classes).

        Each clue has one weight that all classes share, which little gold suffices to learn. The weights between
        single classes only add to that, and are held closer to 0. With no evidence, the first clue alone counts.
        """
        from scipy.optimize import minimize

        elements, count, classes = clues.shape
        flat, rows = clues.reshape(elements, count * classes), np.arange(elements)
        in_pairs = classes <= MOST_CLASSES_FOR_PAIRS
        own_class = np.eye(classes) if in_pairs else np.ones(classes)
        shape = (count, *own_class.shape)
        penalties = np.repeat([SHARED_PENALTY, BY_CLASS_PENALTY], [count, count * own_class.size])
        first_alone = np.arange(count) == 0

        def weights_of(x: np.ndarray) -> np.ndarray:
            shared, by_class = first_alone + x[:count], x[count:].reshape(shape)
            return (np.multiply.outer(shared, own_class) + by_class).astype(np.float32)

        def loss_and_gradient(x: np.ndarray) -> tuple[float, np.ndarray]:
            weights = weights_of(x)
            errors = softmax(
                flat @ weights.reshape(-1, classes) if in_pairs else np.einsum("eka,ka->ea", clues, weights)
            )
            loss = -np.log(errors[rows, truth] + 1e-30).sum(dtype=float)
            errors[rows, truth] -= 1
            by_class = (flat.T @ errors).reshape(shape) if in_pairs else np.einsum("eka,ea->ka", clues, errors)
            shared = by_class.trace(axis1=1, axis2=2) if in_pairs else by_class.sum(axis=1)
            gradient = np.concatenate([shared, by_class.ravel()])
            return element_weight * loss + penalties @ x**2 / 2, element_weight * gradient + penalties * x

        found = minimize(
            loss_and_gradient, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}
        )
        return cls(weights_of(found.x))
