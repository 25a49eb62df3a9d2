from dataclasses import dataclass

import numpy as np

import noisybench as nb
from noisybench_plugins.methods.channel_em import Estimate, estimate

WORTH_CHECKING = 0.75
"""The input is tried as a condition only if it cuts the channel's entropy to this share."""
RESAMPLES, STANDARD_ERRORS = 30, 1.5


def _agreement(samples: nb.Samples, predicted: np.ndarray) -> float:
    return samples.task.score(samples, predicted)[samples.task.metrics[0]]


def _noise_follows_input(problem: nb.Problem, plain: Estimate, conditioned: Estimate) -> bool:
    """Whether the plain channel lets systematic errors through, judged against gold.

    A model of the noisy labels should agree with the inferred labels of unseen samples as much as it does
    with gold. If it agrees more, they have kept errors that it can predict from the input.
    """
    if conditioned.entropy > WORTH_CHECKING * plain.entropy or len(problem.noisy) < 3:
        return False
    rng = np.random.default_rng(problem.seed)
    held_out = rng.permutation(len(problem.noisy)) % 3 == 0
    model = problem.backbone.fit(problem.noisy.take(np.flatnonzero(~held_out)))
    unseen = [
        problem.noisy.with_labels(e.inference.labels).take(np.flatnonzero(held_out)) for e in (plain, conditioned)
    ]
    predicted, gold = model.predict(unseen[0]), problem.gold
    on_gold = gold.with_labels(model.predict(gold))
    misses = [abs(_agreement(each, predicted) - _agreement(gold, on_gold.labels)) for each in unseen]
    resamples = rng.integers(len(gold), size=(RESAMPLES, len(gold)))
    error = np.std([_agreement(gold.take(chosen), on_gold.take(chosen).labels) for chosen in resamples])
    return bool(misses[0] - misses[1] > STANDARD_ERRORS * error)


@dataclass(frozen=True)
class NoiseChannel(nb.Method):
    """Infer the true labels from a gold-tuned model and the observed labels together, then retrain.

    The channel is P(observed label | true labels, neighbourhood). Where the noise follows the input, it also
    conditions on what f predicts from that input, so an error that f can foresee is not counted as evidence.
    Each of the `passes` tunes the latest model on gold and infers anew. Inferred labels less likely than
    `certainty` are left out of training.
    """

    name = "noise-channel"
    passes: int = 2
    certainty: float = 0.65

    def __post_init__(self) -> None:
        if self.passes < 1:
            raise nb.UsageError(f"{self.name}: passes must be at least 1")

    def fit(self, problem: nb.Problem) -> nb.Model:
        noisy, gold, backbone = problem.noisy, problem.gold, problem.backbone
        backbone.require("start", "ignore")
        f = backbone.fit(noisy)
        teacher = backbone.fit(gold, start=f)
        candidates = [(estimate(teacher, noisy, each), each) for each in noisy.task.neighbourhoods(noisy)]
        best, around = min(candidates, key=lambda candidate: candidate[0].entropy)
        given = [f.predict(noisy)]
        conditioned = estimate(teacher, noisy, around, *given)
        best, given = (conditioned, given) if _noise_follows_input(problem, best, conditioned) else (best, [])

        def retrain(inferred: nb.Inference) -> nb.Relabelled:
            sure = np.where(inferred.confidence >= self.certainty, inferred.labels, nb.IGNORE)
            model = backbone.fit(nb.concat([noisy.with_labels(sure), gold]))
            return nb.Relabelled(model, inferred.labels, inferred.confidence)

        student = retrain(best.inference)
        for _ in range(self.passes - 1):
            teacher = backbone.fit(gold, start=student.model)
            student = retrain(estimate(teacher, noisy, around, *given).inference)
        return student
