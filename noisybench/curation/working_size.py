"""Comparing methods on smaller copies of large images, where that changes little of what is scored."""

from __future__ import annotations

from collections.abc import Sequence
from math import isclose

import numpy as np

from noisybench.core.plugins import Backbone
from noisybench.core.samples import Samples
from noisybench.core.task import confusion
from noisybench.curation.compared_files import ComparedSets
from noisybench.curation.overlap import Overlap
from noisybench.tasks import review_of

SMALLEST_SIDE = 512
FINER_THAN_BACKBONE = 2
"""Methods also read the given labels, which can hold more detail than a backbone sees."""
SHARE_TOLERANCE = 0.05
"""By how much of itself a class's share of the elements may change."""
SCORE_TOLERANCE = 0.005


def at_working_size(full: ComparedSets, backbones: Sequence[Backbone]) -> tuple[ComparedSets, str]:
    """The sets, and a note that is empty if they are at their full size.

    That is so for a backbone with no `size`, which is the side to which it reduces images itself. The size is
    doubled until the smaller sets can stand for the full ones.
    """
    sizes = [getattr(backbone, "size", None) for backbone in backbones]
    if not all(isinstance(size, int) and size > 0 for size in sizes):
        return full, ""
    side = max(SMALLEST_SIDE, FINER_THAN_BACKBONE * max(filter(None, sizes)))
    while small := _shrunk(full, side):
        if _stands_for(small, full):
            return small, _note(small, full, side)
        side *= 2
    return full, ""


def _shrunk(full: ComparedSets, side: int) -> ComparedSets | None:
    """None if they are no larger than that."""
    overlap, tests = full.overlap, [] if full.test is None else [full.test]
    smaller = review_of(overlap.gold.task).shrunk([overlap.noisy, overlap.gold, *tests], side)
    if smaller is None:
        return None
    noisy, gold, test = smaller[0], smaller[1], smaller[2] if tests else None
    # Which samples are copies is still decided at the full size.
    small = Overlap(noisy, gold, overlap.partners, overlap.noisy_keys, overlap.gold_keys)
    return ComparedSets(full.noisy_name, small, test)


def _stands_for(small: ComparedSets, full: ComparedSets) -> bool:
    """Whether each class keeps its share of what is scored, and the given labels keep their score."""
    scored = [(small.overlap.gold, full.overlap.gold), (small.test, full.test)]
    for smaller, larger in scored:
        if smaller is None or larger is None:
            continue
        if not np.allclose(_class_shares(smaller), _class_shares(larger), rtol=SHARE_TOLERANCE, atol=0):
            return False
    return not len(full.overlap.pairs) or isclose(_given_score(small), _given_score(full), abs_tol=SCORE_TOLERANCE)


def _class_shares(samples: Samples) -> np.ndarray:
    return confusion(samples.labels, samples.labels, len(samples.classes)).diagonal() / len(samples.labels)


def _given_score(sets: ComparedSets) -> float:
    overlap = sets.overlap
    return overlap.gold.task.main_score(overlap.gold.take(overlap.pairs), overlap.paired.take(overlap.pairs).labels)


def _note(small: ComparedSets, full: ComparedSets, side: int) -> str:
    check = f"no class's share of gold's pixels is off by more than {SHARE_TOLERANCE:.0%} of itself"
    if len(full.overlap.pairs):
        check += f", and your labels score {_given_score(small):.3f}, against {_given_score(full):.3f} at full size"
    return (
        f"Images and masks were reduced to about {side:,} pixels a side, so finer detail is not compared. "
        f"At that size {check}. Pass `--full-size` to compare them as they are. `correct` always keeps their size."
    )
