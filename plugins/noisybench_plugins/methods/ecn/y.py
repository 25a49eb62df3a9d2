from dataclasses import dataclass

import noisybench as nb
from noisybench_plugins.methods.ecn.corrected import fit_ecn


@dataclass(frozen=True)
class EcnY(nb.Method):
    """ecn-full, but the corrector sees only the predictions around the element, and no input.

    The paper's y-only numbers for text come from a corrector that kept the word features.
    """

    name = "ecn-y"
    neighbours: int | None = None

    def fit(self, problem: nb.Problem) -> nb.Model:
        return fit_ecn(problem, nb.RelevantSubset(features=0, neighbours=self.neighbours))
