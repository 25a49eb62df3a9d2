"""Error-Correcting Networks (Abid and Zou, 2020): f learns the noisy set, and g learns on gold to mend f."""

from dataclasses import dataclass

import numpy as np

import noisybench as nb


@dataclass(eq=False)
class Corrected(nb.Model):
    """g(f(x))."""

    f: nb.Model
    g: nb.Model

    def probabilities(self, samples: nb.Samples) -> np.ndarray:
        return self.g.probabilities(samples.with_context(self.f))

    def predict(self, samples: nb.Samples) -> np.ndarray:
        return self.g.predict(samples.with_context(self.f))


def fit_ecn(problem: nb.Problem, subset: nb.RelevantSubset) -> Corrected:
    corrector = problem.backbone.corrector(subset)
    f = problem.backbone.fit(problem.noisy)
    return Corrected(f, corrector.fit(problem.gold.with_context(f)))


@dataclass(frozen=True)
class EcnX(nb.Method):
    """ECN whose corrector sees the input, and f's prediction for the element alone.

    The paper's image corrector is fed random numbers in place of all predictions.
    """

    name = "ecn-x"
    features: int | None = None

    def fit(self, problem: nb.Problem) -> nb.Model:
        return fit_ecn(problem, nb.RelevantSubset(features=self.features, neighbours=0))


@dataclass(frozen=True)
class EcnY(nb.Method):
    """ECN whose corrector sees f's predictions around the element, and no input.

    The paper's y-only numbers for text come from a corrector that kept the word features.
    """

    name = "ecn-y"
    neighbours: int | None = None

    def fit(self, problem: nb.Problem) -> nb.Model:
        return fit_ecn(problem, nb.RelevantSubset(features=0, neighbours=self.neighbours))


@dataclass(frozen=True)
class EcnFull(nb.Method):
    """ECN whose corrector sees both the input and f's predictions around the element."""

    name = "ecn-full"
    neighbours: int | None = None

    def fit(self, problem: nb.Problem) -> nb.Model:
        return fit_ecn(problem, nb.RelevantSubset(neighbours=self.neighbours))


@dataclass(frozen=True)
class EcnRetrain(nb.Method):
    """Train a new model, without gold, on the noisy set as ecn-full labels it (the paper's section 4.2)."""

    name = "ecn-retrain"

    def fit(self, problem: nb.Problem) -> nb.Model:
        labels = EcnFull().fit(problem).predict(problem.noisy)
        return nb.Relabelled(problem.backbone.fit(problem.noisy.with_labels(labels)), labels)


@dataclass(frozen=True)
class EcnJoint(nb.Method):
    """ecn-full, with f trained further along with its corrector (the paper's section 3.2)."""

    name = "ecn-joint"

    def fit(self, problem: nb.Problem) -> nb.Model:
        return fit_ecn(problem, nb.RelevantSubset(joint=True))
