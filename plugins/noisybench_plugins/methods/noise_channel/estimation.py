"""Estimating a noise channel by EM, from a model's beliefs and the observed labels alone.

A code stands for what was observed of an element: its label, and its contexts. The E step counts how often each
code goes with each true label, as far as the model can tell. The M step turns those counts into probabilities.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import noisybench as nb
from noisybench_plugins.methods.noise_channel.codes import encode, pooled

ROUNDS = 4
SMOOTHING = 3.0
"""How many elements a coarser estimate counts for, beside a finer one."""
KEPT_PROBABILITIES = 2**25
"""How many of a model's probabilities the E step holds in memory."""
EDGE_GRADES = (0.0025, 0.006, 0.0085, 0.0125, 0.0175, 0.025, 0.04)
"""Distances from an edge that are told apart, as shares of the diagonal. Beyond the last, no edge is near."""
EDGE_VOTE = 2.0
MIN_SAMPLES = 10
"""A context that fewer samples have is too rare to be told apart."""
LARGEST_TABLE = 2**24
"""A further condition is dropped if it leads to more codes times classes than this. Most would be seen only once."""
MANY_CLASSES = 48
"""With more classes, the two ways to read a sentence are not told apart by entropy alone: one can reach a low entropy
by copying the labels, errors and all. So a channel is also charged for how far it overrules the model."""

EStep = Callable[[nb.Channel], np.ndarray]


@dataclass(frozen=True, eq=False)
class Estimate:
    """`entropy` is that of an observed label given the truth: the lower, the better the channel fits.

    With MANY_CLASSES, it includes the cost of overruling the model.
    """

    channel: nb.Channel
    entropy: float


def neighbourhoods(noisy: nb.Samples) -> list[nb.Neighbourhood]:
    return noisy.task.neighbourhoods(noisy, EDGE_GRADES, MIN_SAMPLES)


def e_step_of(model: nb.Model, noisy: nb.Samples) -> EStep:
    """Of a very large set, only elements drawn from all over it are counted."""
    total, room = len(noisy.labels), KEPT_PROBABILITIES // len(noisy.classes)
    if total <= room:
        return model.e_step(noisy)
    return model.e_step(noisy, np.unique(np.random.default_rng(0).integers(total, size=room)))


def fits_in_memory(noisy: nb.Samples, around: nb.Neighbourhood, *given: np.ndarray) -> bool:
    """Whether `estimate` can take these conditions."""
    classes = len(noisy.classes)
    most_codes = (classes + 1) * (int(around.context.max()) + 2) * classes ** len(given)
    if most_codes * classes <= LARGEST_TABLE:
        return True
    _, (label_of_code, *_) = encode(noisy.labels, around.context, *given)
    return len(label_of_code) * classes <= LARGEST_TABLE


def estimate(e_step: EStep, noisy: nb.Samples, around: nb.Neighbourhood, *given: np.ndarray) -> Estimate:
    """The channel P(observed | true, context, *given). `e_step` is a model's, on the noisy set."""
    codes, (label, *contexts) = encode(noisy.labels, around.context, *given)
    uninformative = np.ones((len(label), len(noisy.classes)))
    channel = nb.Channel(codes, uninformative, around.side)
    # Single precision: a table may have millions of entries.
    believed = counts = e_step(channel).astype(np.float32)
    for number in range(ROUNDS):
        if number:
            counts = e_step(channel).astype(np.float32)
        channel = nb.Channel(codes, _m_step(counts, label, contexts), around.side)
    log_likelihood = (counts * np.log(channel.table)).sum(dtype=float)
    if len(noisy.classes) > MANY_CLASSES:
        log_likelihood -= _overruling(counts, believed)
    entropy = -float(log_likelihood / counts.sum(dtype=float))
    if around.across is not None:
        channel = _with_edges(e_step, noisy, channel, around)
    return Estimate(channel, entropy)


def _overruling(counts: np.ndarray, believed: np.ndarray) -> float:
    """The log-likelihood that it costs to take the model from the counts that it `believed` to these."""
    return float((counts * np.log((counts + 1e-9) / (believed + 1e-9))).sum(dtype=float))


def _m_step(counts: np.ndarray, label: np.ndarray, contexts: list[np.ndarray]) -> np.ndarray:
    """P(observed label | truth, contexts). Each added condition is smoothed toward the estimate without it."""

    def refined(coarser: np.ndarray, counts: np.ndarray, *given: np.ndarray) -> np.ndarray:
        with_this_label = pooled(counts, label, *given) + SMOOTHING * coarser
        with_any_label = pooled(counts, *given) + SMOOTHING
        return with_this_label / with_any_label

    knows_neighbour = counts.ndim == 3
    by_own_truth = counts.sum(axis=2) if knows_neighbour else counts
    classes = by_own_truth.shape[1]
    table = (pooled(by_own_truth, label) + 0.01) / (pooled(by_own_truth) + 0.01 * classes)
    table = refined(table, by_own_truth, contexts[0])
    if knows_neighbour:
        table = refined(table[..., None], counts, contexts[0])
    for depth in range(2, len(contexts) + 1):
        table = refined(table, counts, *contexts[:depth])
    table[label == nb.IGNORE] = 1
    return table


def _with_edges(e_step: EStep, noisy: nb.Samples, channel: nb.Channel, around: nb.Neighbourhood) -> nb.Channel:
    """Near an edge, adjust the odds that an element belongs to the class across it.

    The channel has said how often labels are wrong, and this only says where. Estimated freely it would
    mistake the model's errors, which also crowd at edges, for noise. For that same reason the elements at
    one distance from one kind of edge vote: what most of them are outweighs the model's view of a single one.
    """
    assert around.across is not None and around.distance is not None
    codes, (coarse_code, label, across, _) = encode(channel.codes, noisy.labels, around.across, around.distance)
    if len(label) * len(noisy.classes) > LARGEST_TABLE:
        return channel
    table = channel.table[coarse_code].astype(float)
    near_edge = np.flatnonzero((across != nb.IGNORE) & (label != nb.IGNORE))
    class_across, own_class = (near_edge, across[near_edge]), (near_edge, label[near_edge])

    counts = e_step(nb.Channel(codes, table)) + 1e-3
    share_here = counts / pooled(counts, coarse_code)
    table[class_across] *= share_here[class_across] / share_here[own_class]

    counts = e_step(nb.Channel(codes, table)) + 1e-3
    table[class_across] *= (counts[class_across] / counts[own_class]) ** EDGE_VOTE
    return nb.Channel(codes, table / table.max(axis=1, keepdims=True))
