"""Sentences laid out for the kernels, with the evidence of a noise channel if there is one."""

from dataclasses import dataclass

import numpy as np

import noisybench as nb
from noisybench_plugins.backbones.chain import kernels, simd
from noisybench_plugins.backbones.chain.edges import Edges
from noisybench_plugins.backbones.chain.rows import Singles
from noisybench_plugins.backbones.chain.scorer import Scorer
from noisybench_plugins.backbones.chain.simd import LANES

IMPOSSIBLE = -1e4
STEEP = -6.0
"""Below this weight, 1 + (exp(weight) − 1) loses too many digits in float32."""
EVERY = slice(None)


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
    for each listed token whether the evidence applies."""

    def __init__(
        self,
        scorer: Scorer,
        offsets: np.ndarray,
        evidence: Evidence | None = None,
        tokens: np.ndarray | slice = EVERY,
        observed: np.ndarray | bool = True,
    ) -> None:
        self._scorer, labels = scorer, scorer.classes
        self._lengths, self._blocks, self._places = _side_by_side(offsets)
        feature_rows = self._as_rows(*(slot[tokens] for slot in scorer.features.slots))
        self._singles, self._single_weights = _singles(scorer, feature_rows)
        self._scorers_rows = self._rows = scorer.table_row.astype(np.uint32)[feature_rows]
        self._links = np.zeros((self._blocks[-1], 1, LANES), dtype=np.uint32)
        self._factors = np.ones((1, labels, labels), dtype=np.float32)
        self._table = simd.zeros(scorer.table_rows + (len(evidence.scores) if evidence else 0), labels)
        if evidence:
            self._table[scorer.table_rows :, :labels] = evidence.scores
            evidence_rows = self._as_rows(scorer.table_rows + evidence.rows[tokens] * observed)
            self._rows = np.concatenate([self._rows, evidence_rows], axis=1)
            self._links, self._factors = self._as_rows(evidence.links[tokens] * observed), evidence.factors
        largest_block = int(self._lengths.max(initial=0)) * self._table.shape[1]
        self._work = simd.zeros(largest_block).ravel(), simd.zeros(largest_block).ravel()
        self._scales = simd.zeros(self._blocks[-1])
        self._table_gradient = simd.zeros(scorer.table_rows, labels)

    def set_weights(self, weights: np.ndarray) -> None:
        """The attributes' weights, in the scorer's order."""
        self._scorer.fill(self._table, weights)
        self._singles.values[:] = weights.take(self._single_weights)

    def laid_out(self, values: np.ndarray, dtype: type = np.float32) -> np.ndarray:
        """A value for each listed token, by [position, lane]. Past a sentence's end there is 0."""
        laid: np.ndarray = np.zeros(self._blocks[-1] * LANES, dtype)
        laid[self._places] = values.astype(dtype, copy=False)
        return laid.reshape(-1, LANES)

    def _as_rows(self, *slots: np.ndarray) -> np.ndarray:
        """The rows that each listed token names, by [position, slot, lane]."""
        return np.stack([self.laid_out(slot, np.uint32) for slot in slots], axis=1)

    def _edges(self, listed: np.ndarray, is_too_low: np.ndarray) -> Edges:
        """The constant stands in for nothing where a weight is too low, or where a channel scales the transitions."""
        is_scaled = np.full(len(listed), len(self._factors) > 1)
        return Edges.of(listed, in_full=np.logical_or(is_too_low.any(axis=0), is_scaled))

    def _chain(self, link_values: np.ndarray) -> kernels.Chain:
        """`link_values` is by [link, edge]."""
        link_values = simd.padded(link_values)
        values = simd.zeros(link_values.shape[1])
        values[:] = link_values[0, :, None]
        return kernels.Chain(
            self._blocks, self._rows, self._table, self._singles, values.ravel(), self._links, link_values
        )

    def loss(
        self, transitions: np.ndarray, listed: np.ndarray, truths: np.ndarray, weights: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """What `_forward_backward` returns, and the gradient of the attributes' weights."""
        loss, expected = self._forward_backward(
            transitions, listed, truths, weights, self._scorers_rows, self._table_gradient
        )
        gradient = self._scorer.collect(self._table_gradient)
        np.add.at(gradient, self._single_weights, self._singles.errors)
        return loss, expected, gradient

    def _forward_backward(
        self,
        transitions: np.ndarray,
        listed: np.ndarray,
        truths: np.ndarray,
        weights: np.ndarray,
        sink_rows: np.ndarray,
        sink: np.ndarray,
    ) -> tuple[float, np.ndarray]:
        """As the kernel. Returns Σ weight × (log Z − true token scores), and the expected counts by [link, from, to].

        Transitions that are not `listed` must weigh 0, and are counted only under a channel that scales them.
        """
        edges = self._edges(listed, transitions < STEEP)
        exact, constant = transitions[edges.sources, edges.targets], edges.has_rest[edges.targets]
        values = (np.exp(exact) - constant).astype(np.float32)
        factors = self._factors[:, edges.sources, edges.targets]
        chain, pair_sums = self._chain(values * factors), np.zeros(factors.shape)
        work = (*self._work, simd.zeros(len(values)))
        loss = kernels.forward_backward(chain, edges, truths, weights, work, self._scales, sink_rows, sink, pair_sums)
        logs = np.log(self._scales, out=self._scales)
        logs *= weights

        as_rounded = values.astype(float) + constant
        pair_sums *= as_rounded * factors
        # Over a million tokens, the rounding of the values would blur the line search. To first order, this undoes it.
        rounding = (pair_sums * (exact - np.log(as_rounded))).sum()
        expected = np.zeros(self._factors.shape)
        expected[:, edges.sources, edges.targets] = pair_sums
        return float(loss + logs.sum(dtype=np.float64) + rounding), expected

    def marginals(self, transitions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each listed token's marginals, and the expected transition counts as `_forward_backward` has them."""
        count = len(self._places)
        sink, own_row = simd.zeros(count, self._scorer.classes), self._as_rows(np.arange(count))
        no_truth, weights = self.laid_out(np.full(count, nb.IGNORE)), self.laid_out(np.ones(count))
        _, expected = self._forward_backward(transitions, transitions != 0, no_truth, weights, own_row, sink)
        return sink[:, : self._scorer.classes], expected

    def best_path(self, transitions: np.ndarray) -> np.ndarray:
        """Each listed token's label in the most likely sequences."""
        edges = self._edges(transitions != 0, transitions < 0)
        by_link = transitions.astype(np.float32) + _log(self._factors)
        chain = self._chain(by_link[:, edges.sources, edges.targets])
        by_target = np.ascontiguousarray(by_link.transpose(0, 2, 1))
        paths = np.zeros((self._blocks[-1], LANES), dtype=np.uint32)
        kernels.viterbi(chain, edges, by_target, self._lengths, self._work[0], paths)
        return paths.reshape(-1)[self._places]


def _side_by_side(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Put sentences of like length in blocks.

    Returns their lengths by [block, lane], the blocks' bounds, and each token's place: position × LANES + lane.
    """
    lengths = np.diff(offsets)
    longest_first = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    by_lane = np.pad(lengths[longest_first], (0, -len(longest_first) % LANES)).reshape(-1, LANES)
    blocks = np.concatenate([[0], np.cumsum(by_lane[:, 0])])
    block, lane = np.divmod(np.arange(len(longest_first)), LANES)
    first_place = np.zeros_like(lengths)
    first_place[longest_first] = blocks[block] * LANES + lane
    places = np.repeat(first_place - offsets[:-1] * LANES, lengths)
    places += np.arange(0, offsets[-1] * LANES, LANES)
    return by_lane, blocks, places


def _singles(scorer: Scorer, feature_rows: np.ndarray) -> tuple[Singles, np.ndarray]:
    """With the index of each one's weight. `feature_rows` is by [position, slot, lane]."""
    positions, slots, _ = feature_rows.shape
    rows = feature_rows.reshape(-1)
    with_some = np.flatnonzero((np.diff(scorer.singles.indptr) > 0)[rows])
    owners, indices = scorer.singles[rows[with_some]].tocoo().coords
    position, lane = with_some[owners] // (slots * LANES), with_some[owners] % LANES
    starts = np.searchsorted(position, np.arange(positions + 1))
    cells = scorer.labels[indices].astype(np.intp) * LANES + lane
    values, errors = np.zeros((2, len(cells)), dtype=np.float32)
    return Singles(starts.astype(np.uintp), cells.astype(np.uint32), values, errors), indices.astype(np.intp)
