from dataclasses import dataclass

import noisybench as nb


@dataclass(frozen=True)
class GoldUpweighted(nb.Method):
    """Train on both sets, with gold carrying `share` of the total weight. The mean weight stays 1."""

    name = "gold-upweighted"
    share: float = 0.5

    def __post_init__(self) -> None:
        if not 0 < self.share < 1:
            raise nb.UsageError(f"{self.name}: share must be between 0 and 1, not {self.share}")

    def fit(self, problem: nb.Problem) -> nb.Model:
        total = len(problem.noisy) + len(problem.gold)
        sets = ((problem.noisy, 1 - self.share), (problem.gold, self.share))
        weighted = [samples.with_weights(share * total / len(samples)) for samples, share in sets if len(samples)]
        return problem.backbone.fit(nb.concat(weighted))
