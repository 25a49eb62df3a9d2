"""The work of `select`, from samples to picks. It reads and writes no file of the user's."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from noisybench.core.errors import Unsupported, UsageError
from noisybench.core.model import Model
from noisybench.curation.backbone_choice import BackboneChoice, choose_backbone
from noisybench.curation.overlap import Overlap
from noisybench.curation.progress import Progress
from noisybench.engine.registry import Registry
from noisybench.protocol.lottery import input_keys
from noisybench.protocol.picking import Picks, Pool, pick, trained_judge

FITS = 2


@dataclass(frozen=True)
class Picked:
    """`backbone` is None if all picks are random, so that nothing was trained."""

    picks: Picks
    backbone: BackboneChoice | None


def pool_of(overlap: Overlap) -> Pool:
    keys = overlap.noisy_keys if len(overlap.gold) else input_keys(overlap.noisy)
    return Pool(overlap.noisy, keys, overlap.is_shared)


def check_enough_left(pool: Pool, count: int) -> None:
    left = len(np.unique(pool.input_numbers[~pool.is_gold]))
    if count > left:
        raise UsageError(f"-n is {count:,}, but the noisy set has {left:,} distinct samples that are not in gold")


def pick_samples(
    pool: Pool,
    overlap: Overlap,
    count: int,
    random_share: float,
    registry: Registry,
    backbone: str | None,
    seed: int,
    progress: Progress,
) -> Picked:
    """`backbone` is the name that the user gave, if any."""
    choice = None

    def judge() -> Model:
        nonlocal choice
        choice = choose_backbone(registry, backbone, overlap.rest, overlap.gold, seed, FITS, progress)
        progress.begin(f"training {choice.name} to find what it doubts")
        try:
            return trained_judge(overlap.noisy, overlap.gold, progress.trainer(choice.plugin, seed))
        except Unsupported as cause:
            raise UsageError(f"{choice.name} cannot be used here: {cause}") from None

    picks = pick(pool, judge, np.ones(len(pool.noisy)), count, random_share)
    return Picked(picks, choice)
