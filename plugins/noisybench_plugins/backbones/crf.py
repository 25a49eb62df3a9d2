from dataclasses import dataclass

import noisybench as nb
from noisybench_plugins.backbones.chain.features import extract
from noisybench_plugins.backbones.chain.settings import ChainBackbone


@dataclass(frozen=True)
class Crf(ChainBackbone):
    """CRFsuite's model and objective, trained by numba kernels.

    Its optimiser gets about as far in 50 iterations as CRFsuite's does in 100.
    Fine-tuning has no L1 penalty, and an L2 penalty of `finetune_c2` centred on the starting weights.
    """

    name = "crf"
    supports = frozenset({"weights", "ignore", "start", "channel", "threads"})
    iterations: int = 50
    finetune_c2: float = 0.5

    def needs(self) -> nb.Needs:
        return nb.Needs(memory=3 * 2**29)

    def fit(self, samples: nb.Samples, training: nb.Training) -> nb.Model:
        from noisybench_plugins.backbones.chain.model import Weights
        from noisybench_plugins.backbones.chain.objective import Objective
        from noisybench_plugins.backbones.chain.owlqn import minimise

        start, c1, c2 = Weights.untrained(samples.classes), self.c1, self.c2
        if training.start is not None:
            start = Weights(**training.start.state() or {}).for_classes(samples.classes)
            c1, c2 = 0.0, self.finetune_c2
        features = extract(samples, self.features, self.neighbours)
        objective = Objective(samples, features, start, training.channel, c2)
        best = minimise(objective, objective.step_scales(), c1, self.iterations)
        return self.restore(vars(objective.weights(best)))

    def restore(self, state: nb.State) -> nb.Model:
        from noisybench_plugins.backbones.chain.model import CrfModel, Weights

        return CrfModel(Weights(**state), self.features, self.neighbours)
