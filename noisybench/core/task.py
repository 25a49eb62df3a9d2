"""What every task defines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from noisybench.core.model import Model
from noisybench.core.samples import CHUNK_ELEMENTS, IGNORE, Samples

Scores = dict[str, float]


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """What surrounds each element, as small integers on which a `Channel`'s codes can depend.

    `context` sums up the given labels around it: for a token, the tag on one side, and for a pixel, which classes its
    mask has. For tokens, `side` is the other side, as in a Channel. For pixels, `across` is the label beyond the
    nearest edge (IGNORE if none is near), and `distance` grades how far that edge is.
    """

    context: np.ndarray
    side: int = 1
    across: np.ndarray | None = None
    distance: np.ndarray | None = None


@dataclass(frozen=True)
class Task(ABC):
    """Tagging, segmentation or classification: says what an element is, what is near it, and how to score labels."""

    name: ClassVar[str]
    metrics: ClassVar[tuple[str, ...]]
    """The scores that get a table each. The first is the main one. Higher is better."""

    @abstractmethod
    def sizes(self, inputs: Any) -> np.ndarray:
        """How many elements each sample has."""

    @abstractmethod
    def score(self, truth: Samples, predicted: np.ndarray) -> Scores:
        """All scores of the predicted labels. Elements whose true label is IGNORE do not count."""

    @abstractmethod
    def tallies(self, truth: Samples, predicted: np.ndarray) -> np.ndarray:
        """A row of counts for each sample. The main score of any set of samples follows from the sum of its rows."""

    @abstractmethod
    def score_tallies(self, total: np.ndarray) -> np.ndarray:
        """The main score of a sum of tallies, or of each row of several such sums."""

    def main_score(self, truth: Samples, predicted: np.ndarray) -> float:
        return float(self.score_tallies(self.tallies(truth, predicted).sum(axis=0)))

    def decode(self, samples: Samples, probabilities: np.ndarray) -> np.ndarray:
        """The likeliest labels that are valid together, from an (elements, classes) array."""
        return probabilities.argmax(axis=1).astype(samples.labels.dtype)

    def nearby(self, samples: Samples, values: np.ndarray) -> list[np.ndarray]:
        """What surrounds each element in an (elements, columns) array, as arrays of that shape, nearest first."""
        return []

    def neighbourhoods(
        self, samples: Samples, edge_grades: Sequence[float] = (0.01,), min_samples: int = 1
    ) -> list[Neighbourhood]:
        """The ways to describe what surrounds each element under the samples' labels.

        `edge_grades` are the distances from an edge to tell apart, as shares of an image's diagonal. Beyond the
        last, no edge is near. Contexts of a whole sample that fewer than `min_samples` have count as one.
        """
        return [Neighbourhood(np.zeros_like(samples.labels))]

    def evaluate(self, model: Model, test: Samples, trained_on: Samples) -> Scores:
        """A model's scores. It is never shown the test labels."""
        predicted = test.with_labels(model.predict(test.without_labels()))
        return self.score(test, predicted.labels)


def confusion(true: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts by [true, predicted]. An extra last column counts the predictions that are IGNORE."""
    counts = np.zeros((classes + 1) ** 2, dtype=np.int64)
    for start in range(0, len(true), CHUNK_ELEMENTS):
        part = slice(start, start + CHUNK_ELEMENTS)
        pairs = (true[part].astype(np.intp) - IGNORE) * (classes + 1) + predicted[part] - IGNORE
        counts += np.bincount(pairs, minlength=len(counts))
    return np.roll(counts.reshape(classes + 1, classes + 1)[1:], -1, axis=1)


def precision_and_recall(counts: np.ndarray) -> Scores:
    """From a confusion matrix. Each is a mean over the classes that are true or predicted somewhere."""
    hits, true, found = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)[:-1]
    classes = max(np.count_nonzero(true + found), 1)
    return {
        "precision": float((hits / np.maximum(found, 1)).sum() / classes),
        "recall": float((hits / np.maximum(true, 1)).sum() / classes),
    }
