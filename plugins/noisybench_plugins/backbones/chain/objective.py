"""The CRF's training objective."""

import numpy as np
from scipy.sparse import csr_array

import noisybench as nb
from noisybench_plugins.backbones.chain import kernels, simd
from noisybench_plugins.backbones.chain.features import Features
from noisybench_plugins.backbones.chain.lattice import Evidence, Lattice
from noisybench_plugins.backbones.chain.model import Weights

STIFFNESS_FLOOR, STIFFNESS_POWER = 10, 0.65
"""How the objective's curvature along a weight grows with its attribute's count. It affects only speed."""


def _lay_out(
    samples: nb.Samples, features: Features, channel: nb.Channel | None
) -> tuple[Lattice, np.ndarray, np.ndarray]:
    """The lattice, with each token's true label and weight.

    A sentence whose labels are uncertain costs log Z minus the log Z under its evidence. So it is laid out
    twice, with no truth: once plainly, and once with the evidence and a negative weight.
    """
    classes, lengths = len(samples.classes), samples.inputs.lengths
    sentence = np.repeat(np.arange(len(samples)), lengths)
    uncertain = np.full(len(samples), channel is not None)
    uncertain[sentence[samples.labels == nb.IGNORE]] = True
    if channel is None and uncertain.any():
        channel = nb.Channel(samples.labels + np.int32(1), np.vstack([np.ones(classes), np.eye(classes)]))
    tokens = np.concatenate([np.arange(len(sentence)), np.flatnonzero(uncertain[sentence])])
    observed = np.arange(len(tokens)) >= len(sentence)
    offsets = np.concatenate([samples.offsets, len(sentence) + np.cumsum(lengths[uncertain])])
    evidence = Evidence.of(channel, samples.inputs) if channel else None
    lattice = Lattice(features, classes, offsets, evidence, tokens, observed)
    source = tokens[lattice.order]
    truth = np.where(uncertain[sentence], np.int32(classes), samples.labels)[source]
    weights = samples.sample_weights[sentence[source]] * np.where(observed[lattice.order], -1, 1)
    return lattice, truth, weights.astype(np.float32)


def _transition_counts(samples: nb.Samples, labels: np.ndarray) -> np.ndarray:
    classes = len(samples.classes)
    following = samples.inputs.shifted(labels, 1, nb.IGNORE)
    known = (labels != nb.IGNORE) & (following != nb.IGNORE)
    weights = np.repeat(samples.sample_weights, samples.inputs.lengths)[known]
    pairs = labels[known].astype(np.intp) * classes + following[known]
    return np.bincount(pairs, weights, minlength=classes**2).reshape(classes, classes)


class Objective:
    """−Σ weight × log p(labels | words) + c2 × ‖x‖², where x is the change from `start`.

    As in CRFsuite, only the (attribute, label) pairs and the transitions that the labels show are free,
    along with those that `start` has. The others score 0.
    """

    def __init__(
        self, samples: nb.Samples, features: Features, start: Weights, channel: nb.Channel | None, c2: float
    ) -> None:
        self.start, self.c2, self.features = start, c2, features
        self.lattice, self.truth, self.token_weights = _lay_out(samples, features, channel)
        classes, rows = len(samples.classes), len(features.starts) - 1
        certain = np.empty_like(self.truth)
        certain[self.lattice.order] = np.where(self.truth < classes, self.truth, nb.IGNORE)
        self.true_transitions = _transition_counts(samples, certain[: len(samples.labels)])

        membership = csr_array((np.ones(len(features.members), bool), features.members, features.starts)).tocsc()
        self.rows_of = membership.indptr.astype(np.int64), membership.indices.astype(np.int32)
        self.dense, self.inherited = start.dense(features)
        self.row_gradient = simd.zeros(rows, classes)
        self.gradient = simd.zeros(len(self.dense), classes)

        known = samples.labels != nb.IGNORE
        labels = samples.labels[known]
        for slot in features.slots:
            self.row_gradient.reshape(-1)[slot[known] * np.intp(self.dense.shape[1]) + labels] = 1
        self._gather_gradient()
        free = (self.gradient != 0) | (self.dense != 0)
        free[:, classes:] = False
        self.free = np.flatnonzero(free)
        self.origin = self.dense.take(self.free)
        transitions = _transition_counts(samples, samples.labels)
        self.free_transitions = (transitions > 0) | (start.transitions != 0)

        weights = np.repeat(samples.sample_weights.astype(float), samples.inputs.lengths)
        attributes = sum(np.bincount(slot, weights, minlength=rows) for slot in features.slots) @ membership
        # A transition's attribute is the label before.
        labels_before = transitions.sum(axis=1)[np.nonzero(self.free_transitions)[0]]
        self.counts = np.concatenate([attributes[self.free // self.dense.shape[1]], labels_before])
        self.size = len(self.counts)

    def step_scales(self) -> np.ndarray:
        """The weights of frequent attributes must move in smaller steps."""
        return ((self.counts + STIFFNESS_FLOOR) ** -STIFFNESS_POWER).astype(np.float32)

    def _gather_gradient(self) -> None:
        kernels.sum_rows(simd.rows(self.row_gradient), *self.rows_of, simd.rows(self.gradient))

    def _transitions(self, x: np.ndarray) -> np.ndarray:
        transitions = self.start.transitions.copy()
        transitions[self.free_transitions] += x[len(self.free) :]
        return transitions

    # A step too far overflows. The line search sees that from the value, and steps back.
    @np.errstate(all="ignore")
    def __call__(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        self.dense.reshape(-1)[self.free] = self.origin + x[: len(self.free)]
        self.lattice.set_weights(self.dense)
        # Rounded as the kernel will: over a million tokens the difference would blur the line search.
        transitions = np.log(np.exp(self._transitions(x)).astype(np.float32), dtype=np.float64)
        self.row_gradient.fill(0)
        loss, expected = self.lattice.forward_backward(
            transitions, self.truth, self.token_weights, self.lattice.feature_slots, self.row_gradient
        )
        self._gather_gradient()
        loss += self.c2 * np.square(x).sum(dtype=np.float64) - (transitions * self.true_transitions).sum()
        by_transition = (expected.sum(axis=0) - self.true_transitions)[self.free_transitions]
        gradient = np.concatenate([self.gradient.take(self.free), by_transition], dtype=np.float32)
        gradient += np.float32(2 * self.c2) * x
        return float(loss), gradient

    def weights(self, x: np.ndarray) -> Weights:
        values = self.origin + x[: len(self.free)]
        rows, labels = np.divmod(self.free[values != 0], self.dense.shape[1])
        start, unseen = self.start, ~self.inherited
        return Weights(
            start.classes,
            np.concatenate([self.features.attributes[rows], start.attributes[unseen]]),
            np.concatenate([labels, start.labels[unseen]]).astype(np.int16),
            np.concatenate([values[values != 0], start.values[unseen]]),
            self._transitions(x),
        )
