"""What all of auto's ways to label share: models that are averaged, and labels from probabilities."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

import noisybench as nb

FLOOR = 1e-3
"""Added to a model's probabilities, so that enough evidence can overrule it."""
MANY_CLASSES = 64
SMALL_CHUNK = 2**18

Judge = Callable[[slice, nb.Samples], np.ndarray]
"""From a chunk of a set, and the elements that it covers, to the probabilities of their true labels."""


@dataclass(eq=False)
class Ensemble(nb.Model):
    """The mean of several models' probabilities."""

    members: tuple[nb.Model, ...]

    def probabilities(self, samples: nb.Samples) -> np.ndarray:
        total = np.zeros((len(samples.labels), len(samples.classes)), dtype=np.float32)
        for member in self.members:
            total += member.probabilities(samples)
        total /= len(self.members)
        return total

    def predict(self, samples: nb.Samples) -> np.ndarray:
        labels = np.empty_like(samples.labels)
        for elements, chunk in _chunks(samples):
            labels[elements] = samples.task.decode(chunk, self.probabilities(chunk))
        return labels


def _chunks(samples: nb.Samples) -> Iterator[tuple[slice, nb.Samples]]:
    """A judge holds ten arrays of probabilities. With many classes, even a small set's would take a gigabyte."""
    return samples.chunks(SMALL_CHUNK) if len(samples.classes) > MANY_CLASSES else samples.chunks()


def one_hot(labels: np.ndarray, classes: int) -> np.ndarray:
    """An (elements, classes) array. The row of an unlabelled element is all 0."""
    return np.eye(classes + 1, classes, dtype=np.float32)[labels]


def vote_shares(samples: nb.Samples) -> np.ndarray:
    """For each element and class, the share of the sources' votes. Where none votes, its own label has them all."""
    classes = len(samples.classes)
    own = one_hot(samples.labels, classes)
    if not samples.sources:
        return own
    votes = np.zeros_like(own)
    for labels in samples.sources.values():
        votes += one_hot(labels, classes)
    cast = votes.sum(axis=1, keepdims=True)
    return np.where(cast > 0, votes / cast.clip(min=1), own)


def commonest(labels: np.ndarray, classes: int) -> int:
    return int(nb.confusion(labels, labels, classes).diagonal().argmax())


def normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Labelling:
    """The fields are those of `nb.Relabelled`."""

    labels: np.ndarray
    confidence: np.ndarray
    suspicion: np.ndarray

    @classmethod
    def of(cls, probabilities: np.ndarray, samples: nb.Samples, keep: bool = False) -> "Labelling":
        """With `keep`, only unlabelled elements get new labels. The others still get a suspicion."""
        labels = samples.task.decode(samples, probabilities)
        if keep:
            labels = np.where(samples.labels == nb.IGNORE, labels, samples.labels)
        suspicion = 1 - nb.probability_of(samples.labels, probabilities)
        return cls(labels, nb.probability_of(labels, probabilities), suspicion)

    @classmethod
    def by(cls, judge: Judge, samples: nb.Samples, keep: bool = False) -> "Labelling":
        """The same for a set of any size."""
        labels = np.empty_like(samples.labels)
        confidence = np.empty(len(labels), dtype=np.float16)
        suspicion = np.empty(len(labels), dtype=np.float32)

        def label(piece: tuple[slice, nb.Samples]) -> tuple[slice, Labelling]:
            elements, chunk = piece
            return elements, cls.of(judge(elements, chunk), chunk, keep)

        for elements, part in nb.side_by_side(label, _chunks(samples)):
            labels[elements], confidence[elements], suspicion[elements] = part.labels, part.confidence, part.suspicion
        return cls(labels, confidence, suspicion)

    def returned_with(self, model: nb.Model, reason: str, held_out: np.ndarray | None = None) -> nb.Relabelled:
        return nb.Relabelled(model, self.labels, self.confidence, self.suspicion, reason, held_out)
