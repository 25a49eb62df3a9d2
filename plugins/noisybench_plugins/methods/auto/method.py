from dataclasses import dataclass

import noisybench as nb
from noisybench_plugins.methods.auto.cautious import cautiously
from noisybench_plugins.methods.auto.paired import choose_with_pairs, has_rough_labels
from noisybench_plugins.methods.auto.unpaired import choose_without_pairs
from noisybench_plugins.methods.dawid_skene.estimation import LEAST_PAIRED

FEWEST_SAMPLES = 5


@dataclass(frozen=True)
class Auto(nb.Method):
    """Try several ways to correct the labels on gold, and keep the labels unless one is a gain.

    With paired gold it scores fine-tuning, self-training, the noise channel and a combiner on held-out folds, and
    blends the best. With other gold it first checks that gold differs from the noisy set by its labels, and not by
    its inputs. With too little gold or none, it makes only the changes that are safe.
    """

    name = "auto"
    roles = ("default",)

    def fit(self, problem: nb.Problem) -> nb.Model:
        if not len(problem.gold):
            return cautiously(problem, "There is no gold")
        if min(len(problem.gold), len(problem.noisy)) < FEWEST_SAMPLES:
            return cautiously(problem, f"It takes {FEWEST_SAMPLES} samples in each set to choose a method")
        if not problem.backbone.supports("start", "ignore"):
            return cautiously(problem, f"{problem.backbone.base.name} cannot be fine-tuned on gold")
        if problem.paired is not None and _is_enough(problem.paired):
            return choose_with_pairs(problem, problem.paired)
        return choose_without_pairs(problem)


def _is_enough(paired: nb.Samples) -> bool:
    """A few rough labels may be those of chance copies, and no sample of the noisy set."""
    is_paired = has_rough_labels(paired)
    return bool(is_paired.sum() >= FEWEST_SAMPLES and paired.per_element(is_paired).mean() >= LEAST_PAIRED)
