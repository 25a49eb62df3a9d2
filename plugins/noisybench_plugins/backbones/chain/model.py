"""A trained CRF."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

import noisybench as nb
from noisybench_plugins.backbones.chain.features import Features, extract
from noisybench_plugins.backbones.chain.lattice import Evidence, Lattice
from noisybench_plugins.backbones.chain.scorer import Scorer
from noisybench_plugins.backbones.chain.simd import kernel

MOST_CLASSES_FOR_PAIRS = 48
"""With more, inference counts by [code, true] alone. Counts by the neighbour's label too would take gigabytes."""


@kernel
def _add_rows(sums: np.ndarray, to: np.ndarray, rows: np.ndarray) -> None:
    """As `np.add.at`, which is slow for rows."""
    for k in range(len(to)):
        for column in range(sums.shape[1]):
            sums[to[k], column] += rows[k, column]


@dataclass(frozen=True, eq=False)
class Weights:
    """The non-zero weights, as (attribute hash, label, value), and the transitions by [from, to]."""

    classes: np.ndarray
    attributes: np.ndarray
    labels: np.ndarray
    values: np.ndarray
    transitions: np.ndarray

    @classmethod
    def untrained(cls, classes: tuple[str, ...]) -> "Weights":
        attributes, labels, values = (np.empty(0, dtype) for dtype in (np.uint64, np.int16, np.float32))
        return cls(np.array(classes), attributes, labels, values, np.zeros((len(classes), len(classes))))

    def for_classes(self, classes: tuple[str, ...]) -> "Weights":
        """The same weights under another list of classes. New classes score 0."""
        places = np.array([classes.index(name) if name in classes else -1 for name in self.classes.tolist()])
        kept, shared = places[self.labels] >= 0, np.flatnonzero(places >= 0)
        transitions = np.zeros((len(classes), len(classes)))
        transitions[np.ix_(places[shared], places[shared])] = self.transitions[np.ix_(shared, shared)]
        labels = places[self.labels[kept]]
        return Weights(np.array(classes), self.attributes[kept], labels, self.values[kept], transitions)

    def among(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """Which of the values are for one of the features' attributes, and for those, that attribute's index."""
        indices = np.searchsorted(features.attributes, self.attributes).clip(max=len(features.attributes) - 1)
        found = features.attributes[indices] == self.attributes
        return found, indices[found]


@dataclass(eq=False)
class CrfModel(nb.Model):
    weights: Weights
    features: int | None = None
    neighbours: int | None = None

    def state(self) -> nb.State:
        return dict(vars(self.weights))

    def _lattice(self, samples: nb.Samples, channel: nb.Channel | None = None) -> Lattice:
        features = extract(samples, self.features, self.neighbours)
        evidence = Evidence.of(channel, samples.inputs) if channel else None
        found, attributes = self.weights.among(features)
        scorer = Scorer(features, attributes, self.weights.labels[found], len(self.weights.classes))
        lattice = Lattice(scorer, samples.offsets, evidence)
        lattice.set_weights(self.weights.values[found])
        return lattice

    def probabilities(self, samples: nb.Samples) -> np.ndarray:
        return self._lattice(samples).marginals(self.weights.transitions)[0]

    def predict(self, samples: nb.Samples) -> np.ndarray:
        return self._lattice(samples).best_path(self.weights.transitions).astype(samples.labels.dtype)

    def _posteriors(self, samples: nb.Samples, channel: nb.Channel) -> Iterator[tuple[Lattice, np.ndarray, np.ndarray]]:
        """For each chunk, its lattice, its marginals, and its expected counts as `nb.Inference` has them."""
        codes, classes = channel.table.shape[:2]
        table = channel.table
        if table.ndim == 2 and classes <= MOST_CLASSES_FOR_PAIRS:
            table = np.broadcast_to(table[..., None], (codes, classes, classes))
        for elements, chunk in samples.chunks():
            observed = channel.codes[elements]
            lattice = self._lattice(chunk, nb.Channel(observed, table, channel.side))
            marginals, pairs = lattice.marginals(self.weights.transitions)
            if table.ndim == 2:
                counts = np.zeros(table.shape)
                _add_rows(counts, observed.astype(np.intp), marginals)
            else:
                counts = pairs[1:] if channel.side == 1 else pairs[1:].transpose(0, 2, 1)
                at_end = chunk.inputs.shifted(np.zeros(len(observed), dtype=bool), channel.side, True)
                np.add.at(counts[:, :, 0], observed[at_end], marginals[at_end])
            yield lattice, marginals, counts

    def infer(self, samples: nb.Samples, channel: nb.Channel) -> nb.Inference:
        paths, confidence, total = [], [], np.zeros(())
        for lattice, marginals, counts in self._posteriors(samples, channel):
            paths.append(path := lattice.best_path(self.weights.transitions))
            confidence.append(marginals[np.arange(len(path)), path])
            total = total + counts
        return nb.Inference(np.concatenate(paths).astype(samples.labels.dtype), np.concatenate(confidence), total)

    def e_step(self, samples: nb.Samples, among: np.ndarray | None = None) -> Callable[[nb.Channel], np.ndarray]:
        """A token's posterior depends on what was observed around it, so each step runs the chain anew."""
        return lambda channel: reduce(np.add, (counts for _, _, counts in self._posteriors(samples, channel)))
