from dataclasses import dataclass

import noisybench as nb
from noisybench_plugins.methods.ecn.corrected import fit_ecn


@dataclass(frozen=True)
class EcnX(nb.Method):
    """ecn-full, but the corrector sees only the input and the prediction that it corrects.

    The paper's image corrector is fed random numbers in place of all predictions.
    """

    name = "ecn-x"
    features: int | None = None

    def fit(self, problem: nb.Problem) -> nb.Model:
        return fit_ecn(problem, nb.RelevantSubset(features=self.features, neighbours=0))
