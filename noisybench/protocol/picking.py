"""Picking the samples to label next. `noisybench select` and a suite's `select` rows both run this."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from noisybench.core.model import Model
from noisybench.core.samples import IGNORE, Samples, concat
from noisybench.core.task import confusion
from noisybench.core.trainer import Trainer
from noisybench.protocol.lottery import drawing_order, shortest_mark

if TYPE_CHECKING:
    from scipy.sparse import csr_array

RANDOM_SHARE = 0.2
FEWEST_RANDOM = 5
LABELS_WEIGHT = 0.2
"""How much the given labels count beside the model. Where they contradict it or each other, doubt grows."""
OVERHEAD = 1 / 3
"""Taking up a sample costs as much as labelling this share of an average one."""
CROWDING = 0.25
"""A sample's worth is divided by 1 plus this for each one of its document that is labelled."""


@dataclass(frozen=True, eq=False)
class Pool:
    """The noisy set, with the `input_keys` of its samples. `is_gold` marks those that are labelled already."""

    noisy: Samples
    keys: list[str]
    is_gold: np.ndarray

    @cached_property
    def input_numbers(self) -> np.ndarray:
        return np.unique(self.keys, return_inverse=True)[1]

    def copies_of(self, index: int) -> np.ndarray:
        return self.input_numbers == self.input_numbers[index]


@dataclass(frozen=True)
class Picks:
    """Indices into the noisy set. `doubted` has the one that is most worth labelling first."""

    random: list[int]
    doubted: list[int]


def pick(pool: Pool, judge: Callable[[], Model], costs: np.ndarray, budget: float, random_share: float) -> Picks:
    """Samples until their `costs` reach the budget, or none is left. `judge` is not called if all are random."""
    is_taken, spent = pool.is_gold.copy(), 0.0
    _, distinct = np.unique(pool.input_numbers, return_index=True)
    gold_share = is_taken.mean() + budget / costs[distinct].sum()
    fewest = max(FEWEST_RANDOM, shortest_mark(gold_share)) if 0 < gold_share < 1 else len(costs)
    picks = Picks([], [])
    for place, index in enumerate(drawing_order(pool.keys).tolist()):
        if spent >= budget or (spent >= random_share * budget and place >= fewest):
            break
        if not is_taken[index]:
            picks.random.append(index)
            is_taken |= pool.copies_of(index)
            spent += costs[index]
    if spent < budget and not is_taken.all():
        for index in _by_worth(pool, _doubts(judge(), pool.noisy), is_taken):
            picks.doubted.append(index)
            spent += costs[index]
            if spent >= budget:
                break
    return picks


def trained_judge(noisy: Samples, gold: Samples, trainer: Trainer) -> Model:
    """A model of all the rough labels, which is the same in every round, fine-tuned on gold."""
    if not len(gold):
        return trainer.fit(noisy)
    if trainer.supports("start"):
        return trainer.fit(gold, start=trainer.fit(noisy))
    return trainer.fit(concat([noisy, gold]))


def _by_worth(pool: Pool, doubts: csr_array, is_taken: np.ndarray) -> Iterator[int]:
    """Most doubt for the effort first. A class or a document counts for less, the more of it has been picked."""
    sizes, documents = np.diff(pool.noisy.offsets), pool.noisy.groups
    effort = sizes + OVERHEAD * sizes.mean()
    labelled_in = np.bincount(documents, weights=is_taken)
    settled = np.zeros(doubts.shape[1])
    is_open = ~is_taken
    while is_open.any():
        worth = doubts @ (1 / np.sqrt(1 + settled)) / effort / (1 + CROWDING * labelled_in[documents])
        best = int(np.where(is_open, worth, -1).argmax())
        yield best
        is_open &= ~pool.copies_of(best)
        labelled_in[documents[best]] += 1
        settled += doubts[[best]].toarray()[0]


def _doubts(model: Model, noisy: Samples) -> csr_array:
    """By [sample, class]: how many elements the best guess is expected to get wrong.

    An element counts for its likeliest class other than the set's commonest, which is usually the background.
    """
    from scipy.sparse import csr_array, vstack

    classes = len(noisy.classes)
    commonest = confusion(noisy.labels, noisy.labels, classes).diagonal().argmax()
    parts = []
    for _, chunk in noisy.chunks():
        beliefs = _with_given_labels(model.probabilities(chunk), chunk)
        doubt = 1 - beliefs.max(axis=1)
        beliefs[:, commonest] = -1
        places = (chunk.per_element(np.arange(len(chunk))), beliefs.argmax(axis=1))
        parts.append(csr_array((doubt, places), shape=(len(chunk), classes)))
    return csr_array(vstack(parts))


def _with_given_labels(probabilities: np.ndarray, samples: Samples) -> np.ndarray:
    """Each source that has labelled an element gets a vote."""
    weights = np.array(probabilities, dtype=np.float32) * (1 - LABELS_WEIGHT)
    for labels in samples.sources.values() or [samples.labels]:
        labelled = np.flatnonzero(labels != IGNORE)
        weights[labelled, labels[labelled]] += LABELS_WEIGHT
    return weights / weights.sum(axis=1, keepdims=True)
