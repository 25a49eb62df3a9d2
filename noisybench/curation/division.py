"""Which of a noisy set's samples a method is run on: all of them, unless they are too many masks for the memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.curation.overlap import Beyond, Overlap
from noisybench.curation.sets import UserSets
from noisybench.formats.parts import SetInParts
from noisybench.protocol.lottery import input_keys

TRAINED_PIXELS = 64_000_000
ENOUGH_MASKS = 20
"""Of very large masks, a method gets this many all the same, if they have no more than MOST_PIXELS."""
MOST_PIXELS = 400_000_000
FEWEST_MASKS = 5


@dataclass(frozen=True, eq=False)
class Division:
    """Indices into the noisy set. Gold's rough copies are among the `trained`. `keys` are those of an `Overlap`."""

    sets: UserSets
    trained: np.ndarray
    untrained: np.ndarray
    keys: list[str]

    @classmethod
    def of(cls, sets: UserSets, masks: int | None, fill: bool, seed: int) -> Division:
        """`masks` is how many to train on beside gold's, if the user said so."""
        noisy = sets.noisy_parts
        _check_request(noisy, masks)
        if not noisy.has_parts:
            return cls(sets, np.arange(len(noisy)), np.arange(0), [])
        keys, gold_keys = noisy.keys(), input_keys(sets.gold)
        in_gold = set(gold_keys)
        others = np.flatnonzero([key not in in_gold for key in keys])
        drawn = _in_drawing_order(noisy, others, fill, seed)
        first_copies = _first_copies(keys, gold_keys)
        order = np.concatenate([drawn, np.setdiff1d(np.arange(len(noisy)), [*others, *first_copies])])
        count = masks or _fitting(noisy.sizes[order])
        return cls(sets, np.union1d(first_copies, order[:count]), np.sort(order[count:]), keys)

    def overlap(self) -> Overlap:
        """Of the trained part."""
        overlap = Overlap.of(self.sets.take_noisy(self.trained), self.sets.gold)
        if not len(self.untrained):
            return overlap
        noisy = self.sets.noisy_parts
        keys, elements = [self.keys[index] for index in self.untrained], int(noisy.sizes[self.untrained].sum())
        return replace(overlap, beyond=Beyond(keys, elements, noisy.take(next(noisy.split(self.untrained)))))

    def untrained_parts(self, trained: Overlap) -> Iterator[tuple[np.ndarray, Overlap]]:
        """They may hold further copies of gold's samples."""
        gold, gold_keys = trained.gold, trained.gold_keys
        for indices in self.sets.noisy_parts.split(self.untrained):
            keys = [self.keys[index] for index in indices]
            yield indices, Overlap(self.sets.take_noisy(indices), gold, [None] * len(gold), keys, gold_keys)

    def __str__(self) -> str:
        trained, untrained = len(self.trained), len(self.untrained)
        return (
            f"Trained on {trained:,} of the {trained + untrained:,} masks: any that are in gold, and a random part. "
            f"The other {untrained:,} follow the method's example."
        )


def _check_request(noisy: SetInParts, masks: int | None) -> None:
    if masks is not None and not noisy.has_parts:
        raise UsageError(f"--train-on is for masks, and {noisy.source.name} is always trained on whole")
    if masks is not None and masks < FEWEST_MASKS:
        raise UsageError(f"--train-on takes at least {FEWEST_MASKS} masks, not {masks}")


def _first_copies(keys: list[str], gold_keys: list[str]) -> np.ndarray:
    """A rough copy for each gold sample that has one."""
    wanted, copies = Counter(gold_keys), []
    for index, key in enumerate(keys):
        if wanted[key]:
            wanted[key] -= 1
            copies.append(index)
    return np.array(copies, dtype=np.int64)


def _in_drawing_order(noisy: SetInParts, indices: np.ndarray, fill: bool, seed: int) -> np.ndarray:
    """Shuffled, with the masks that have no label last.

    To `fill` gaps, a method must see both labels and gaps, however rare either is. So masks without labels, masks
    with gaps and complete ones then take turns.
    """
    shuffled = np.random.default_rng(seed).permutation(indices)
    is_empty, is_complete = noisy.labelled[shuffled] == 0, noisy.labelled[shuffled] == noisy.sizes[shuffled]
    turns = is_empty.astype(np.int64)
    if fill:
        for is_of_kind in (is_empty, is_complete, ~is_empty & ~is_complete):
            turns[is_of_kind] = np.arange(np.count_nonzero(is_of_kind))
    return shuffled[np.argsort(turns, kind="stable")]


def _fitting(sizes: np.ndarray) -> int:
    """How many of the first masks to train on."""
    usual, most = np.searchsorted(np.cumsum(sizes), [TRAINED_PIXELS, MOST_PIXELS], side="right")
    return int(max(usual, min(ENOUGH_MASKS, most)))
