"""Sentences laid out for the kernels, with the evidence of a noise channel if there is one."""

from dataclasses import dataclass

import numpy as np

import noisybench as nb
from noisybench_plugins.backbones.chain import kernels, simd
from noisybench_plugins.backbones.chain.features import Features

IMPOSSIBLE = -1e4


def _log(probabilities: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(probabilities).clip(min=IMPOSSIBLE)


@dataclass(frozen=True, eq=False)
class Evidence:
    """A channel as fixed scores. Token k adds `scores[rows[k]]` to its own, and multiplies the transitions
    that lead to it by `factors[links[k]]`. Row 0 and link 0 change nothing."""

    rows: np.ndarray
    scores: np.ndarray
    links: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, channel: nb.Channel, sentences: nb.Sentences) -> "Evidence":
        table, codes = channel.table, channel.codes.astype(np.int32) + 1
        labels = table.shape[1]
        neutral = np.ones((1, labels, labels), dtype=np.float32)
        if table.ndim == 2:
            return cls(codes, _log(np.vstack([neutral[:, 0], table])), np.zeros_like(codes), neutral)
        # All that does not depend on the neighbour goes into the token's score, where zeros are exact.
        peak = table.max(axis=2)
        factors = np.ones((1 + len(table), labels, labels), dtype=np.float32)
        np.divide(table, peak[..., None], out=factors[1:], where=peak[..., None] > 0)
        at_end = sentences.shifted(codes, channel.side, 0) == 0
        scores = _log(np.vstack([neutral[:, 0], peak, table[:, :, 0]]))
        if channel.side == 1:
            links = sentences.shifted(codes, -1, 0)
        else:
            links, factors = codes * ~at_end, factors.transpose(0, 2, 1)
        return cls(codes + at_end * len(table), scores, links, factors)


class Lattice:
    """`tokens` lists, sentence by sentence, the tokens to lay out; one may be listed twice. `observed` says
    for each listed token whether the evidence applies. Arrays here are in the kernels' order: see `order`."""

    def __init__(
        self,
        features: Features,
        labels: int,
        offsets: np.ndarray,
        evidence: Evidence | None = None,
        tokens: np.ndarray | None = None,
        observed: np.ndarray | None = None,
    ) -> None:
        self.features, self.labels = features, labels
        self.order, self.previous = np.empty((2, offsets[-1]), dtype=np.int32)
        kernels.interleave(offsets, self.order, self.previous, np.empty(kernels.SENTENCES_PER_BLOCK, int))
        self.blocks = np.append(offsets[: -1 : kernels.SENTENCES_PER_BLOCK], offsets[-1])
        source = self.order if tokens is None else tokens[self.order]
        self.feature_slots = self.slots = features.slots.take(source, axis=1)
        self.feature_rows = len(features.starts) - 1
        self.links = np.zeros_like(self.order)
        self.factors = np.ones((1, labels, labels), dtype=np.float32)
        self.table = simd.zeros(self.feature_rows + (len(evidence.scores) if evidence else 0), labels)
        if evidence:
            applies = True if observed is None else observed[self.order]
            rows = (self.feature_rows + evidence.rows[source] * applies).astype(np.int32)
            self.slots = np.vstack([self.slots, rows])
            self.links, self.factors = evidence.links[source] * applies, evidence.factors
            self.table[self.feature_rows :, :labels] = evidence.scores
        self._layout = (simd.constant(labels), self.blocks, self.previous, self.links, self.slots)
        longest = int(np.diff(self.blocks).max(initial=0))
        sizes = (longest, longest, longest, len(self.factors) * labels)
        self._work = tuple(simd.rows(simd.zeros(size, labels)) for size in sizes)
        self._one_hot = simd.rows(simd.padded(np.eye(labels + 1, labels)))
        self._scales = np.empty(len(self.order), dtype=np.float32)

    def set_weights(self, weights: np.ndarray) -> None:
        """Score the rows. `weights` has a row per attribute, with IMPOSSIBLE in the padding."""
        kernels.sum_rows(simd.rows(weights), self.features.starts, self.features.members, simd.rows(self.table))

    def forward_backward(
        self, transitions: np.ndarray, truth: np.ndarray, weights: np.ndarray, slots: np.ndarray, sink: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """As the kernel. Returns Σ weight × (log Z − true token scores), and the transitions' counts by link."""
        into = np.exp(transitions).astype(np.float32) * self.factors
        pair_sums = np.zeros((len(into) * self.labels, self.labels))
        loss = kernels.forward_backward(
            self._layout,
            truth,
            weights,
            simd.rows(self.table),
            simd.rows(simd.padded(into)),
            simd.rows(simd.padded(into.transpose(0, 2, 1))),
            self._one_hot,
            self._work,
            self._scales,
            slots,
            simd.rows(sink),
            pair_sums,
        )
        logs = np.log(self._scales, out=self._scales)
        logs *= weights
        pairs = pair_sums.reshape(into.shape)
        pairs *= into
        return loss + float(logs.sum(dtype=np.float64)), pairs

    def marginals(self, transitions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each token's marginals in reading order, and the expected transition counts by link."""
        count = len(self.order)
        sink = simd.zeros(count, self.labels)
        no_truth, weights = np.full(count, self.labels, dtype=np.int32), np.ones(count, dtype=np.float32)
        _, pairs = self.forward_backward(transitions, no_truth, weights, self.order[None], sink)
        return sink[:, : self.labels], pairs

    def best_path(self, transitions: np.ndarray) -> np.ndarray:
        """The most likely labels in reading order."""
        path = np.full(len(self.order), -1, dtype=np.int32)
        scores = simd.rows(simd.padded(transitions.astype(np.float32) + _log(self.factors)))
        kernels.viterbi(self._layout, simd.rows(self.table), scores, self._work[0], path)
        labels = np.empty_like(path)
        labels[self.order] = path
        return labels


def blank_weights(attributes: int, labels: int) -> np.ndarray:
    """Zero weights, padded so that the lanes beyond the last label never win."""
    weights = simd.zeros(attributes, labels)
    weights[:, labels:] = IMPOSSIBLE
    return weights
