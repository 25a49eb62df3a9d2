"""Trained models, and the noise channel through which they can read observed labels."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noisybench.digest import digest
from noisybench.errors import Unsupported
from noisybench.samples import Samples

State = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Channel:
    """How likely each element's observation is under each true label.

    Element j was observed as `codes[j]`, and `table[code, true]` is the probability of that. For a model
    whose labels form a chain, the table may be `table[code, true, neighbour's true]`. The neighbour is the
    next element if `side` is 1, and the previous if it is -1. Past a sample's end it counts as class 0.
    """

    codes: np.ndarray
    table: np.ndarray
    side: int = 1

    @property
    def fingerprint(self) -> str:
        return digest(self.codes, self.table, self.side)


@dataclass(frozen=True, eq=False)
class Inference:
    """The true labels that a model infers through a channel.

    `confidence` is the posterior probability of each label. `counts` holds the expected number of elements
    per `[code, true]`, or per `[code, true, neighbour's true]` from a chain model: the channel's E step.
    """

    labels: np.ndarray
    confidence: np.ndarray
    counts: np.ndarray


class Model(ABC):
    """Anything that labels samples. It never reads their `labels`, except for the array's shape."""

    @abstractmethod
    def probabilities(self, samples: Samples) -> np.ndarray:
        """An (elements, classes) array. For a large set, call it on `samples.chunks()`."""

    def predict(self, samples: Samples) -> np.ndarray:
        """One label per element."""
        labels = np.empty_like(samples.labels)
        for elements, chunk in samples.chunks():
            labels[elements] = self.probabilities(chunk).argmax(axis=1)
        return labels

    def infer(self, samples: Samples, channel: Channel) -> Inference:
        """Combine this model's belief with what was observed, element by element."""
        labels = np.empty_like(samples.labels)
        confidence = np.empty(len(labels), dtype=np.float16)
        counts = np.zeros(channel.table.shape)
        table = channel.table.astype(np.float32)
        for elements, chunk in samples.chunks():
            codes = channel.codes[elements].astype(np.intp)
            # The floor keeps an observation possible when the model rules its label out.
            posterior = np.ascontiguousarray(((self.probabilities(chunk) + 1e-12) * table.take(codes, 0)).T)
            posterior /= posterior.sum(axis=0)
            labels[elements], confidence[elements] = posterior.argmax(axis=0), posterior.max(axis=0)
            for true, share in enumerate(posterior):
                counts[:, true] += np.bincount(codes, share, minlength=len(table))
        return Inference(labels, confidence, counts)

    def state(self) -> State | None:
        """Plain arrays from which the backbone's `restore` rebuilds this model. None keeps it uncached."""
        return None

    @cached_property
    def fingerprint(self) -> str:
        state = self.state()
        if state is None:
            raise Unsupported(f"{type(self).__name__} has no state(), so no other fit can build on it")
        return digest(*(part for name in sorted(state) for part in (name, state[name])))


@dataclass(eq=False)
class Relabelled(Model):
    """A model, with the labels that its method gave the noisy set, and optionally their confidence."""

    model: Model
    labels: np.ndarray
    confidence: np.ndarray | None = None

    def probabilities(self, samples: Samples) -> np.ndarray:
        return self.model.probabilities(samples)

    def predict(self, samples: Samples) -> np.ndarray:
        return self.model.predict(samples)
