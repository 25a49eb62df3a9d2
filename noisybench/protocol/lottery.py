"""A fixed shuffle of any noisy set, which marks the samples that were drawn at random.

It depends on the inputs alone. So the mark survives any tool that keeps them, and needs no file or column.
Users' gold carries it: the order must never change.
"""

from collections import Counter
from collections.abc import Sequence
from math import ceil, log

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.samples import Samples

CHANCE = 1e-3
"""Gold that was drawn in another way is taken for marked at most this often."""
LOST_SHARE = 0.1
"""About this share of the drawn samples may never come back as gold."""


def input_keys(samples: Samples) -> list[str]:
    """Equal where the inputs are."""
    return [digest(samples.inputs[index]) for index in range(len(samples))]


def drawing_order(keys: Sequence[str]) -> np.ndarray:
    """The samples' indices, shuffled. Each copy of an input has a ticket of its own."""
    copies, tickets = Counter[str](), []
    for key in keys:
        tickets.append(digest(key, copies[key]))
        copies[key] += 1
    return np.argsort(tickets)


def random_part(keys: Sequence[str], is_gold: np.ndarray) -> np.ndarray:
    """The gold samples that open the drawing order, if there are too many for chance. Otherwise none."""
    if is_gold.all() or not is_gold.any():
        return np.arange(0)
    order = drawing_order(keys)
    evidence = np.cumsum(np.where(is_gold[order], _evidence_of_a_hit(is_gold.mean()), log(LOST_SHARE)))
    opening = order[: evidence.argmax() + 1] if evidence.max() >= -log(CHANCE) else order[:0]
    return opening[is_gold[opening]]


def shortest_mark(gold_share: float) -> int:
    """How many samples `random_part` needs, with a gap among them, if this share of the set is gold."""
    return ceil(-log(CHANCE * LOST_SHARE) / _evidence_of_a_hit(gold_share))


def _evidence_of_a_hit(gold_share: float) -> float:
    """The log of how much likelier a sample is to be gold if it was drawn than if it was not."""
    return log((1 - LOST_SHARE * (1 - gold_share)) / gold_share)
