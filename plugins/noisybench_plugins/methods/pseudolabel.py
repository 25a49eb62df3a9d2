from dataclasses import dataclass

import noisybench as nb


@dataclass(frozen=True)
class Pseudolabel(nb.Method):
    """Train on the noisy set's inputs, labelled by the gold-only model."""

    name = "pseudolabel"

    def fit(self, problem: nb.Problem) -> nb.Model:
        labels = problem.backbone.fit(problem.gold).predict(problem.noisy)
        return nb.Relabelled(problem.backbone.fit(problem.noisy.with_labels(labels)), labels)
