"""Choosing the noisy, gold and test sets. Part of the protocol: a change here makes every record stale."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.errors import UsageError, unknown
from noisybench.core.groups import folds
from noisybench.core.samples import Samples


@dataclass(frozen=True)
class Split:
    """The sizes of the sets, and the partitions that they come from. The noisy set comes from "train".

    None means all that is left. The test set is drawn first, then gold, then the noisy set, which may so end up smaller
    than asked. With `overlap`, gold's samples stay in the noisy set too. With `folds`, the test set is one fold of its
    partition, chosen by the seed. `distinct` drops every copy of a test input from training. `classes` keeps only the
    first so many. With `grouped`, the test set and gold take whole documents, so they may be a little larger than
    asked.
    """

    noisy: int | None = None
    gold: int | None = None
    test: int | None = None
    gold_from: str = "train"
    test_from: str = "test"
    overlap: bool = False
    folds: int | None = None
    distinct: bool = False
    classes: int | None = None
    grouped: bool = False


class _Deck:
    """A partition's indices, shuffled. `left` holds those that no set has taken."""

    def __init__(self, name: str, samples: Samples, seed: int, grouped: bool) -> None:
        self.name, self.samples, self.seed, self.grouped = name, samples, seed, grouped
        self.groups = samples.groups if grouped else np.arange(len(samples))
        count = int(self.groups.max(initial=-1)) + 1
        shuffled_groups = np.random.default_rng([seed, len(samples)]).permutation(count)
        self.left = np.argsort(np.argsort(shuffled_groups)[self.groups], kind="stable")

    def deal(self, role: str, size: int | None) -> np.ndarray:
        if size is not None and size > len(self.left):
            raise UsageError(f"the {role} set needs {size} samples, but '{self.name}' has only {len(self.left)} left")
        end = len(self.left) if size is None else size
        while 0 < end < len(self.left) and self.groups[self.left[end]] == self.groups[self.left[end - 1]]:
            end += 1
        chosen, self.left = np.split(self.left, [end])
        return chosen

    def deal_fold(self, fold: int, count: int) -> np.ndarray:
        if count > len(self.left):
            raise UsageError(f"'{self.name}' has only {len(self.left)} samples, too few for {count} folds")
        in_turn = np.arange(len(self.left)) % count
        fold_of = folds(self.samples, count, self.seed)[self.left] if self.grouped else in_turn
        chosen, self.left = self.left[fold_of == fold], self.left[fold_of != fold]
        return chosen

    def discard(self, digests: set[str]) -> None:
        kept = [digest(self.samples.inputs[index]) not in digests for index in self.left]
        self.left = self.left[np.array(kept, dtype=bool)]


def choose(partitions: Mapping[str, Samples], split: Split, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The noisy, gold and test sets, as indices into their partitions."""
    shuffle, fold = divmod(seed, split.folds or 1)
    decks = {}
    for name in ("train", split.gold_from, split.test_from):
        if name not in partitions:
            raise unknown("partition", name, partitions)
        decks[name] = _Deck(name, partitions[name], shuffle, split.grouped)
    # Two of these, or all three, may be one deck.
    for_noisy, for_gold, for_test = decks["train"], decks[split.gold_from], decks[split.test_from]

    test = for_test.deal_fold(fold, split.folds) if split.folds else for_test.deal("test", split.test)
    if not len(test):
        raise UsageError("the test set is empty")
    gold_size = split.gold
    if split.distinct:
        tested = {digest(for_test.samples.inputs[index]) for index in test}
        for deck in {for_noisy, for_gold}:
            deck.discard(tested)
        gold_size = gold_size and min(gold_size, len(for_gold.left))

    # Gold comes from one end and noisy from the other, so smaller sets of either are subsets of larger ones.
    with_gold = for_noisy.left
    gold = for_gold.deal("gold", gold_size)
    noisy = (with_gold if split.overlap else for_noisy.left)[::-1][: split.noisy]
    return np.sort(noisy), np.sort(gold), np.sort(test)
