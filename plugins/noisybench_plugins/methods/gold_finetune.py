from dataclasses import dataclass

import noisybench as nb


@dataclass(frozen=True)
class GoldFinetune(nb.Method):
    """Train on the noisy set, then continue on gold with the backbone's own fine-tuning defaults."""

    name = "gold-finetune"

    def fit(self, problem: nb.Problem) -> nb.Model:
        problem.backbone.require("start")
        return problem.backbone.fit(problem.gold, start=problem.backbone.fit(problem.noisy))
