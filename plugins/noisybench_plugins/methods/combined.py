from dataclasses import dataclass

import noisybench as nb


@dataclass(frozen=True)
class Combined(nb.Method):
    """Train on the noisy and the gold set together."""

    name = "combined"

    def fit(self, problem: nb.Problem) -> nb.Model:
        return problem.backbone.fit(nb.concat([problem.noisy, problem.gold]))
