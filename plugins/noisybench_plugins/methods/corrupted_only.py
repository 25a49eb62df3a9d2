from dataclasses import dataclass

import noisybench as nb


@dataclass(frozen=True)
class CorruptedOnly(nb.Method):
    """Train on the noisy set as it is."""

    name = "corrupted-only"

    def fit(self, problem: nb.Problem) -> nb.Model:
        return problem.backbone.fit(problem.noisy)
