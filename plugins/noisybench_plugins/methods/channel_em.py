"""Estimating a noise channel by EM, from a model's beliefs and the observed labels alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import noisybench as nb

ROUNDS = 4
SMOOTHING = 3.0
"""How many elements a coarser estimate counts for, beside a finer one."""
EDGE_VOTE = 2.0
CHUNK = 2**22

EStep = Callable[[nb.Channel], np.ndarray]


@dataclass(frozen=True, eq=False)
class Estimate:
    """`entropy` is that of an observed label given the truth: the lower, the better the channel fits."""

    channel: nb.Channel
    entropy: float


def encode(*fields: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Number the combinations of the fields that occur. Returns each element's code, and each code's fields."""
    import pandas as pd

    sizes = [int(field.max()) + 2 for field in fields]
    parts = [slice(start, start + CHUNK) for start in range(0, len(fields[0]), CHUNK)]

    def keys(part: slice) -> np.ndarray:
        return np.asarray(np.ravel_multi_index([field[part].astype(np.intp) + 1 for field in fields], sizes))

    known = np.unique(np.concatenate([pd.unique(keys(part)) for part in parts]))
    codes, index = (np.empty(len(fields[0]), dtype=np.int16 if len(known) < 2**15 else np.int32), pd.Index(known))
    for part in parts:
        codes[part] = index.get_indexer(keys(part))
    return codes, [values - 1 for values in np.unravel_index(known, sizes)]


def _pooled(counts: np.ndarray, *fields: np.ndarray) -> np.ndarray:
    """For each code, the sum of the counts of all codes that agree with it in these fields."""
    from scipy.sparse import csr_array

    groups = encode(*fields)[0] if fields else np.zeros(len(counts), dtype=int)
    members = csr_array((np.ones(len(groups), counts.dtype), (groups, np.arange(len(groups)))))
    return (members @ counts.reshape(len(counts), -1))[groups].reshape(counts.shape)


def _table(counts: np.ndarray, label: np.ndarray, contexts: list[np.ndarray]) -> np.ndarray:
    """P(observed label | truth, contexts). Each added condition is smoothed toward the estimate without it."""

    def refined(table: np.ndarray, counts: np.ndarray, *given: np.ndarray) -> np.ndarray:
        return (_pooled(counts, label, *given) + SMOOTHING * table) / (_pooled(counts, *given) + SMOOTHING)

    own = counts if counts.ndim == 2 else counts.sum(axis=2)
    table = (_pooled(own, label) + 0.01) / (_pooled(own) + 0.01 * own.shape[1])
    table = refined(table, own, contexts[0])
    if counts.ndim == 3:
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
    fields = (channel.codes, noisy.labels, around.across, around.distance)
    codes, (coarse, label, across, _) = encode(*fields)
    table = channel.table[coarse].astype(float)
    counts = e_step(nb.Channel(codes, table)) + 1e-3
    where = counts / _pooled(counts, coarse)
    near = np.flatnonzero((across != nb.IGNORE) & (label != nb.IGNORE))
    theirs, ours = (near, across[near]), (near, label[near])
    table[theirs] *= where[theirs] / where[ours]
    counts = e_step(nb.Channel(codes, table)) + 1e-3
    table[theirs] *= (counts[theirs] / counts[ours]) ** EDGE_VOTE
    return nb.Channel(codes, table / table.max(axis=1, keepdims=True))


def estimate(e_step: EStep, noisy: nb.Samples, around: nb.Neighbourhood, *given: np.ndarray) -> Estimate:
    """The channel P(observed | true, context, *given). `e_step` is a model's, on the noisy set."""
    codes, (label, *contexts) = encode(noisy.labels, around.context, *given)
    channel = nb.Channel(codes, np.ones((len(label), len(noisy.classes))), around.side)
    for _ in range(ROUNDS):
        # Single precision: with a hundred tags, a chain's table has tens of millions of entries.
        counts = e_step(channel).astype(np.float32)
        channel = nb.Channel(codes, _table(counts, label, contexts), around.side)
    entropy = -float((counts * np.log(channel.table)).sum(dtype=float) / counts.sum(dtype=float))
    if around.across is not None:
        channel = _with_edges(e_step, noisy, channel, around)
    return Estimate(channel, entropy)
