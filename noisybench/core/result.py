"""What a method gives back: a model, labels for the noisy set, and how suspect each given label is."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from noisybench.core.model import Model
from noisybench.core.samples import IGNORE, Samples


@dataclass(eq=False)
class Relabelled(Model):
    """A method's model, with what it says of the noisy set's labels. Whatever is left out is taken from the model.

    These have a value for each element of the noisy set:

    - `labels`: the new label.
    - `confidence`: the probability that the new label is right.
    - `suspicion`: any number. The higher, the likelier the given label is wrong.

    A method that chooses among several says why in `reason`. If it tried its choice on folds of paired gold, `held_out`
    has the label that it gave each gold element there, without seeing that sample's true labels.
    """

    model: Model
    labels: np.ndarray | None = None
    confidence: np.ndarray | None = None
    suspicion: np.ndarray | None = None
    reason: str = ""
    held_out: np.ndarray | None = None

    def probabilities(self, samples: Samples) -> np.ndarray:
        return self.model.probabilities(samples)

    def predict(self, samples: Samples) -> np.ndarray:
        return self.model.predict(samples)


@dataclass(frozen=True, eq=False)
class Result:
    """What a method gave back, with every field of `Relabelled` filled in."""

    model: Model
    labels: np.ndarray
    confidence: np.ndarray
    suspicion: np.ndarray
    reason: str = ""
    held_out: np.ndarray | None = None

    @classmethod
    def of(cls, returned: Model, noisy: Samples) -> Result:
        """From what a method's `fit` returned. The model's own suspicion is 1 minus the given label's probability."""
        own = returned if isinstance(returned, Relabelled) else Relabelled(returned)
        model, labels, confidence, suspicion = own.model, own.labels, own.confidence, own.suspicion
        if labels is None and type(model).predict is not Model.predict:
            labels = model.predict(noisy)
        if labels is not None:
            labels = noisy.with_labels(labels).labels
        if labels is None or confidence is None or suspicion is None:
            labels, models_confidence, models_suspicion = _judged(model, noisy, labels)
            confidence = models_confidence if confidence is None else confidence
            suspicion = models_suspicion if suspicion is None else suspicion
        if np.shape(confidence) != labels.shape or np.shape(suspicion) != labels.shape:
            raise ValueError("confidence and suspicion need one number per element of the noisy set")
        return cls(model, labels, confidence, suspicion, own.reason, own.held_out)


def probability_of(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each element's probability of its label, and 0 where that is IGNORE."""
    chosen = np.take_along_axis(probabilities, labels[:, None], axis=1)[:, 0]
    return np.where(labels == IGNORE, 0, chosen)


def _judged(model: Model, noisy: Samples, labels: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labels, confidence and suspicion, from one pass of the model. With no `labels`, the likeliest are taken."""
    chosen = np.empty_like(noisy.labels) if labels is None else labels
    confidence = np.empty(len(chosen), dtype=np.float16)
    suspicion = np.empty(len(chosen), dtype=np.float32)
    for elements, chunk in noisy.chunks():
        probabilities = model.probabilities(chunk)
        if labels is None:
            chosen[elements] = probabilities.argmax(axis=1)
        confidence[elements] = probability_of(chosen[elements], probabilities)
        suspicion[elements] = 1 - probability_of(chunk.labels, probabilities)
    return chosen, confidence, suspicion
