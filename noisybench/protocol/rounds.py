"""Gold that is picked from the noisy set in rounds, as by a user of `noisybench select` who never errs."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.errors import Unsupported
from noisybench.core.trainer import Trainer
from noisybench.protocol.experiment import Draw
from noisybench.protocol.lottery import input_keys
from noisybench.protocol.picking import RANDOM_SHARE, Pool, pick, trained_judge


@dataclass(frozen=True)
class Rounds:
    """`select` and `per_round` count average samples. They are paid in elements, so a long sentence costs more."""

    select: int
    per_round: int = 100
    random_share: float = RANDOM_SHARE

    def __post_init__(self) -> None:
        if min(self.select, self.per_round) < 1 or not 0 <= self.random_share <= 1:
            raise ValueError("select and per_round must be positive, and random_share from 0 to 1")

    def labelled(self, drawn: Draw, trainer: Trainer) -> Draw:
        """The picked samples are gold, paired with their rough labels. They and their copies leave the noisy set."""
        if drawn.truth is None:
            raise Unsupported("the noisy set's true labels are not known")
        noisy, true = drawn.noisy, drawn.noisy.with_sources({}).with_labels(drawn.truth)
        # With the seed in them, each seed has a random part of its own.
        keys = [digest(key, trainer.seed) for key in input_keys(noisy)]
        sizes, picked = np.diff(noisy.offsets), np.arange(0)
        is_gold = np.zeros(len(noisy), dtype=bool)
        for total in (*range(self.per_round, self.select, self.per_round), self.select):
            judge = partial(trained_judge, noisy, true.take(picked), trainer)
            budget = max(0, total * sizes.mean() - sizes[picked].sum())
            picks = pick(Pool(noisy, keys, is_gold), judge, sizes, budget, self.random_share)
            picked = np.union1d(picked, np.array(picks.random + picks.doubted, dtype=np.int64))
            is_gold = np.isin(keys, [keys[index] for index in picked])
        rest = np.flatnonzero(~is_gold)
        if not len(rest):
            raise Unsupported("it picks the whole noisy set")
        return replace(
            drawn,
            noisy=noisy.take(rest),
            truth=true.take(rest).labels,
            gold=true.take(picked),
            paired=noisy.take(picked),
        )
