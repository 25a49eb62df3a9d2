"""What the two CRF backbones share: the model's settings, and how its corrector differs."""

from abc import ABC
from dataclasses import dataclass, replace
from typing import Self

import noisybench as nb
from noisybench_plugins.backbones.chain.features import FEATURES

CORRECTOR_NEIGHBOURS = 3


@dataclass(frozen=True)
class ChainBackbone(nb.Backbone, ABC):
    """`c1` and `c2` weigh the L1 and L2 penalties. `features` and `neighbours` are set for a corrector."""

    tasks = ("tagging",)
    c1: float = 0.1
    c2: float = 0.1
    iterations: int = 100
    features: int | None = None
    neighbours: int | None = None

    def __post_init__(self) -> None:
        if min(self.c1, self.c2, self.iterations, self.features or 0, self.neighbours or 0) < 0:
            raise nb.UsageError(f"{self.name}: no parameter may be negative")
        if self.features == 0 and self.neighbours is None:
            raise nb.UsageError(f"{self.name}: with features=0 there is nothing to learn from")

    def corrector(self, subset: nb.RelevantSubset) -> Self:
        if subset.joint:
            raise nb.Unsupported(f"{self.name} decodes to hard labels, so no gradient passes from g to f")
        return replace(
            self,
            features=len(FEATURES) if subset.features is None else subset.features,
            neighbours=CORRECTOR_NEIGHBOURS if subset.neighbours is None else subset.neighbours,
        )
