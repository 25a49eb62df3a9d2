from dataclasses import dataclass

import noisybench as nb
from noisybench_plugins.methods.ecn.corrected import fit_ecn


@dataclass(frozen=True)
class EcnJoint(nb.Method):
    """ecn-full, with the first model trained further along with its corrector (the paper's section 3.2)."""

    name = "ecn-joint"

    def fit(self, problem: nb.Problem) -> nb.Model:
        return fit_ecn(problem, nb.RelevantSubset(joint=True))
