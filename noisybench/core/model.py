"""Trained models, and the noise channel through which they can read observed labels."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.errors import Unsupported
from noisybench.core.samples import Samples

if TYPE_CHECKING:
    from noisybench.core.plugins import Origin

State = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Channel:
    """How labels get spoilt: the probability of what was observed of each element, for each true label.

    What was observed of element j is numbered `codes[j]`. In the simplest case that is its given label. `table[code,
    true]` is the probability of that code if the element's true class is `true`. docs/plugins.md has a worked example.

    For a CRF, the table may be `table[code, true, neighbour's true]`, to describe errors such as an entity that runs
    on. The neighbour is the next element if `side` is 1, and the previous if it is -1. Past a sample's end it counts as
    class 0.
    """

    codes: np.ndarray
    table: np.ndarray
    side: int = 1

    @property
    def fingerprint(self) -> str:
        return digest(self.codes, self.table, self.side)


@dataclass(frozen=True, eq=False)
class Inference:
    """The true labels that a model infers from its own belief and a `Channel`.

    `confidence` is the probability that each label is right. `counts[code, true]` is the expected number of elements
    that have that code and that true class, from which a better table can be estimated. A CRF's has a third axis, for
    the neighbour's true class.
    """

    labels: np.ndarray
    confidence: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, probabilities: np.ndarray, codes: np.ndarray, table: np.ndarray) -> Inference:
        """Bayes' rule for each element alone, from a model's probabilities and a Channel's codes and table."""
        from noisybench.core.posterior import posterior

        beliefs, table = (np.ascontiguousarray(each, dtype=np.float32) for each in (probabilities, table))
        if beliefs.shape != (len(codes), *table.shape[1:]) or codes.min(initial=0) < 0:
            raise ValueError("a channel needs a code of 0 or more per element, and a table of [code, true label]")
        if codes.max(initial=0) >= len(table):
            raise ValueError("a channel's table needs a row for every code")
        return cls(*posterior(beliefs, codes.astype(np.int32, copy=False), table))


class Model(ABC):
    """Anything that labels samples. It never reads their `labels`, except for the array's shape."""

    origin: Origin | None = None
    """The backbone that trained it, which `problem.backbone` fills in. A model made of other models has none."""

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
        """The likeliest true labels, given both this model's probabilities and what the channel observed."""
        labels = np.empty_like(samples.labels)
        confidence = np.empty(len(labels), dtype=np.float16)
        counts = np.zeros(channel.table.shape)
        for elements, chunk in samples.chunks():
            part = Inference.of(self.probabilities(chunk), channel.codes[elements], channel.table)
            labels[elements], confidence[elements] = part.labels, part.confidence
            counts += part.counts
        return Inference(labels, confidence, counts)

    def e_step(self, samples: Samples, among: np.ndarray | None = None) -> Callable[[Channel], np.ndarray]:
        """A function that gives `infer(samples, channel).counts` for any channel, without running the model again.

        It is the E step for learning a channel's table by expectation-maximisation. The model's probabilities are kept
        in memory. To keep fewer, `among` may name the only elements to count, in ascending order. A CRF keeps none, and
        counts all elements.
        """
        kept = np.arange(len(samples.labels)) if among is None else among
        beliefs = np.empty((len(kept), len(samples.classes)), dtype=np.float32)
        for elements, chunk in samples.chunks():
            part = slice(*np.searchsorted(kept, [elements.start, elements.stop]))
            beliefs[part] = self.probabilities(chunk).take(kept[part] - elements.start, axis=0)
        return lambda channel: Inference.of(beliefs, channel.codes[kept], channel.table).counts

    def state(self) -> State | None:
        """Plain arrays from which the backbone's `restore` rebuilds this model. None keeps it uncached."""
        return None

    @cached_property
    def fingerprint(self) -> str:
        state = self.state()
        if state is None:
            raise Unsupported(f"{type(self).__name__} has no state(), so no other fit can build on it")
        return digest(*(part for name in sorted(state) for part in (name, state[name])))
