from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import noisybench as nb

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class GeneralisedCrossEntropy(nb.Loss):
    q: float

    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor:
        log_p = logits.log_softmax(dim=1).gather(1, labels.unsqueeze(1)).squeeze(1)
        return (1 - (self.q * log_p).exp()) / self.q


@dataclass(frozen=True)
class Gce(nb.Method):
    """Generalised cross-entropy (Zhang and Sabuncu, 2018): the loss (1 − p^q) / q, which forgives outliers.

    This is the source's plain loss, not its truncated one. It has no gold set; here gold joins the noisy set.
    It also starts from a model that cross-entropy trained. From nothing, a rare class never gets likely enough for
    this loss to heed it.
    """

    name = "gce"
    q: float = 0.7

    def fit(self, problem: nb.Problem) -> nb.Model:
        backbone = problem.backbone
        backbone.require("loss", "start")
        both = nb.concat([problem.noisy, problem.gold])
        return backbone.fit(both, start=backbone.fit(both), loss=GeneralisedCrossEntropy(self.q))
