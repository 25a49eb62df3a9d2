"""The labels' score when gold comes from `select`. Most of it is hard, so only its random part stands for the set."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from noisybench.core.task import Task
from noisybench.curation.intervals import Interval, score_interval
from noisybench.curation.overlap import Overlap
from noisybench.formats.matching import labels_from


@dataclass(frozen=True, eq=False)
class SharedTallies:
    """A row for each noisy sample that is in gold: of its `given` labels, and of the method's, `held_out`."""

    task: Task
    given: np.ndarray
    held_out: np.ndarray
    is_random: np.ndarray
    set_size: int

    @classmethod
    def of(cls, overlap: Overlap, tested: np.ndarray, labels: np.ndarray) -> SharedTallies:
        """`labels` are the method's for the `tested` gold samples, which are all the pairs."""
        (careful, _), shared = overlap.verdict, overlap.shared
        place_of = {overlap.gold_keys[index]: place for place, index in enumerate(tested.tolist())}
        partners = [place_of.get(overlap.noisy_keys[index]) for index in shared]
        held_out = labels_from(overlap.gold.take(tested).with_labels(labels), careful, partners)
        given, own = (careful.task.tallies(careful, each) for each in (overlap.noisy.take(shared).labels, held_out))
        set_size = len(overlap.noisy) + len(overlap.beyond.keys)
        return cls(careful.task, given, own, np.isin(shared, overlap.random_part), set_size)

    def of_whole_set(self, like_the_rest: np.ndarray, written: np.ndarray) -> Interval:
        """The score when these samples have the `written` tallies, and the others are labelled `like_the_rest`.

        The random part stands for the whole set, hard samples included. So the others have what is left of its
        tallies once those of gold's samples are taken away.
        """
        sampled = like_the_rest[self.is_random]
        sampled_share = len(sampled) / self.set_size
        rest = np.maximum(0, sampled.sum(axis=0) / sampled_share - like_the_rest.sum(axis=0))
        whole = float(self.task.score_tallies(rest + written.sum(axis=0)))
        of_sample = score_interval(self.task, sampled, widening=1 - sampled_share)
        return Interval(*(float(np.clip(whole + end - of_sample.value, 0, 1)) for end in of_sample))
