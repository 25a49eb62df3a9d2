"""The CRF's training objective."""

import numpy as np
from scipy.sparse import csr_array

import noisybench as nb
from noisybench_plugins.backbones.chain.features import Features
from noisybench_plugins.backbones.chain.lattice import Evidence, Lattice
from noisybench_plugins.backbones.chain.model import Weights
from noisybench_plugins.backbones.chain.scorer import Scorer, membership

STIFFNESS_FLOOR, STIFFNESS_POWER = 10, 0.65
"""How the objective's curvature along a weight grows with its attribute's count. It affects only speed."""


def _lay_out(
    samples: nb.Samples, scorer: Scorer, channel: nb.Channel | None, truths: np.ndarray, weights: np.ndarray
) -> tuple[Lattice, np.ndarray, np.ndarray]:
    """The lattice, with each token's true label and weight laid out for it.

    A sentence whose `truths` are IGNORE costs log Z minus the log Z under its evidence. So it is laid out twice: once
    plainly, and once with the evidence and a negative weight.
    """
    classes, again = len(samples.classes), np.flatnonzero(truths == nb.IGNORE)
    if not len(again):
        lattice = Lattice(scorer, samples.offsets)
        return lattice, lattice.laid_out(truths), lattice.laid_out(weights)
    channel = channel or nb.Channel(samples.labels + np.int32(1), np.vstack([np.ones(classes), np.eye(classes)]))
    tokens = np.concatenate([np.arange(len(truths)), again])
    observed = np.arange(len(tokens)) >= len(truths)
    # A certain sentence has no tokens the second time.
    offsets = np.concatenate([samples.offsets[:-1], len(truths) + np.searchsorted(again, samples.offsets)])
    lattice = Lattice(scorer, offsets, Evidence.of(channel, samples.inputs), tokens, observed)
    return lattice, lattice.laid_out(truths[tokens]), lattice.laid_out(np.concatenate([weights, -weights[again]]))


def _certain_labels(samples: nb.Samples, channel: nb.Channel | None) -> np.ndarray:
    """IGNORE throughout each sentence that lacks a label, and everywhere under a channel."""
    uncertain = np.full(len(samples), channel is not None)
    uncertain[np.searchsorted(samples.offsets, np.flatnonzero(samples.labels == nb.IGNORE), side="right") - 1] = True
    return np.where(samples.per_element(uncertain), nb.IGNORE, samples.labels)


def _transition_counts(samples: nb.Samples, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By [from, to]. Pairs with an IGNORE, which is -1, fall into a first row and column that are dropped."""
    size = len(samples.classes) + 1
    pairs = (labels + np.intp(1)) * size + (samples.inputs.shifted(labels, 1, nb.IGNORE) + 1)
    return np.bincount(pairs, weights, minlength=size**2).reshape(size, size)[1:, 1:]


def _shown_pairs(samples: nb.Samples, features: Features) -> np.ndarray:
    """The attributes and labels that some token has together, each pair as attribute × classes + label."""
    classes = len(samples.classes)
    # IGNORE falls into a last column that is dropped.
    in_row = np.zeros((len(features.starts) - 1, classes + 1), dtype=bool)
    for slot in features.slots:
        in_row[slot, samples.labels] = True
    attributes, labels = (membership(features).T @ csr_array(in_row[:, :classes])).tocoo().coords
    return attributes.astype(np.intp) * classes + labels


class Objective:
    """−Σ weight × log p(labels | words) + c2 × ‖x‖², where x is the change from `start`.

    As in CRFsuite, only the (attribute, label) pairs and the transitions that the labels show are free,
    along with those that `start` has. The others score 0.
    """

    def __init__(
        self, samples: nb.Samples, features: Features, start: Weights, channel: nb.Channel | None, c2: float
    ) -> None:
        self.start, self.c2, self.features = start, c2, features
        classes, rows = len(samples.classes), len(features.starts) - 1
        truths, weights = _certain_labels(samples, channel), samples.per_element(samples.sample_weights.astype(float))

        self.inherited, attributes = start.among(features)
        inherited_pairs = attributes * classes + start.labels[self.inherited]
        pairs = np.sort(np.concatenate([_shown_pairs(samples, features), inherited_pairs]))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]  # As np.unique, which is slower.
        self.attributes, self.labels = np.divmod(pairs, classes)
        scorer = Scorer(features, self.attributes, self.labels, classes)
        self.lattice, self.truths, self.token_weights = _lay_out(samples, scorer, channel, truths, weights)
        self.origin = np.zeros(len(pairs), dtype=np.float32)
        self.origin[np.searchsorted(pairs, inherited_pairs)] = start.values[self.inherited]

        transitions = _transition_counts(samples, samples.labels, weights)
        self.is_free_transition = (transitions > 0) | (start.transitions != 0)
        self.free_transitions = np.nonzero(self.is_free_transition)
        self.true_transitions = _transition_counts(samples, truths, weights)[self.free_transitions]

        by_attribute = sum(np.bincount(slot, weights, minlength=rows) for slot in features.slots) @ membership(features)
        # A transition's attribute is the label before.
        labels_before = transitions.sum(axis=1)[self.free_transitions[0]]
        self.counts = np.concatenate([by_attribute[self.attributes], labels_before])
        self.size = len(self.counts)

    def step_scales(self) -> np.ndarray:
        """The weights of frequent attributes must move in smaller steps."""
        return ((self.counts + STIFFNESS_FLOOR) ** -STIFFNESS_POWER).astype(np.float32)

    def _transitions(self, x: np.ndarray) -> np.ndarray:
        transitions = self.start.transitions.copy()
        transitions[self.free_transitions] += x[len(self.origin) :]
        return transitions

    # A step too far overflows. The line search sees that from the value, and steps back.
    @np.errstate(all="ignore")
    def __call__(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        transitions = self._transitions(x)
        self.lattice.set_weights(self.origin + x[: len(self.origin)])
        loss, expected, by_pair = self.lattice.loss(
            transitions, self.is_free_transition, self.truths, self.token_weights
        )
        loss -= (transitions[self.free_transitions] * self.true_transitions).sum()
        loss += self.c2 * np.square(x).sum(dtype=np.float64)
        by_transition = expected.sum(axis=0)[self.free_transitions] - self.true_transitions
        gradient = np.concatenate([by_pair, by_transition], dtype=np.float32)
        gradient += np.float32(2 * self.c2) * x
        return float(loss), gradient

    def weights(self, x: np.ndarray) -> Weights:
        values = self.origin + x[: len(self.origin)]
        attributes, labels = self.attributes[values != 0], self.labels[values != 0]
        start, unseen = self.start, ~self.inherited
        return Weights(
            start.classes,
            np.concatenate([self.features.attributes[attributes], start.attributes[unseen]]),
            np.concatenate([labels, start.labels[unseen]]).astype(np.int16),
            np.concatenate([values[values != 0], start.values[unseen]]),
            self._transitions(x),
        )
