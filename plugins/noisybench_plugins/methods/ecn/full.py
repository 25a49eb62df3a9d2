from dataclasses import dataclass

import noisybench as nb
from noisybench_plugins.methods.ecn.corrected import fit_ecn


@dataclass(frozen=True)
class EcnFull(nb.Method):
    """Error-correcting network (ECN): train on the noisy set, then train a second model on gold to correct the first.

    The corrector sees both the input and the first model's predictions around the element.
    """

    name = "ecn-full"
    neighbours: int | None = None

    def fit(self, problem: nb.Problem) -> nb.Model:
        return fit_ecn(problem, nb.RelevantSubset(neighbours=self.neighbours))
