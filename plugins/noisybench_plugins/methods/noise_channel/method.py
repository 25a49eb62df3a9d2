from dataclasses import dataclass

import numpy as np

import noisybench as nb
from noisybench_plugins.methods.noise_channel.estimation import e_step_of, estimate, fits_in_memory, neighbourhoods

WORTH_CHECKING = 0.75
"""The input is tried as a condition only if it cuts the channel's entropy to this share."""
RESAMPLES, STANDARD_ERRORS = 30, 1.5


def _agreement(samples: nb.Samples, predicted: np.ndarray) -> float:
    return samples.task.main_score(samples, predicted)


def _noise_follows_input(problem: nb.Problem, plain: np.ndarray, conditioned: np.ndarray) -> bool:
    """Whether the labels inferred through the plain channel keep systematic errors, judged against gold.

    A model of the noisy labels should agree with the inferred labels of unseen samples as much as it does
    with gold. If it agrees more, they have kept errors that it can predict from the input.
    """
    noisy, gold = problem.noisy, problem.gold
    rng = np.random.default_rng(problem.seed)
    held_out = rng.permutation(len(noisy)) % 3 == 0
    model = problem.backbone.fit(noisy.take(np.flatnonzero(~held_out)))
    unseen = [noisy.with_labels(labels).take(np.flatnonzero(held_out)) for labels in (plain, conditioned)]
    predicted, on_gold = model.predict(unseen[0]), gold.with_labels(model.predict(gold))
    misses = [abs(_agreement(each, predicted) - _agreement(gold, on_gold.labels)) for each in unseen]
    resamples = rng.integers(len(gold), size=(RESAMPLES, len(gold)))
    error = np.std([_agreement(gold.take(chosen), on_gold.take(chosen).labels) for chosen in resamples])
    return bool(misses[0] - misses[1] > STANDARD_ERRORS * error)


def _suspicion(noisy: nb.Samples, inferred: nb.Inference) -> np.ndarray:
    """How sure it is of another label or, where it keeps the given one, how unsure of that."""
    return np.where(inferred.labels == noisy.labels, 1 - inferred.confidence, inferred.confidence)


def _first_pass(problem: nb.Problem) -> tuple[nb.Inference, nb.Neighbourhood, list[np.ndarray]]:
    """The inferred labels, and what the channel was found to need: a neighbourhood, and perhaps f's prediction."""
    noisy = problem.noisy
    f = problem.backbone.fit(noisy)
    teacher = problem.backbone.fit(problem.gold, start=f)
    e_step = e_step_of(teacher, noisy)
    candidates = [(estimate(e_step, noisy, each), each) for each in neighbourhoods(noisy)]
    plain, around = min(candidates, key=lambda candidate: candidate[0].entropy)
    inferred = teacher.infer(noisy, plain.channel)

    foreseen = f.predict(noisy)
    if not fits_in_memory(noisy, around, foreseen):
        return inferred, around, []
    conditioned = estimate(e_step, noisy, around, foreseen)
    if conditioned.entropy <= WORTH_CHECKING * plain.entropy and len(noisy) >= 3:
        rival = teacher.infer(noisy, conditioned.channel)
        if _noise_follows_input(problem, inferred.labels, rival.labels):
            return rival, around, [foreseen]
    return inferred, around, []


@dataclass(frozen=True)
class NoiseChannel(nb.Method):
    """Learn how the labels err, infer the true ones from a fine-tuned model and the given ones, and retrain.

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
        inferred, around, given = _first_pass(problem)
        student = self._retrain(problem, inferred)
        for _ in range(self.passes - 1):
            teacher = backbone.fit(gold, start=student)
            channel = estimate(e_step_of(teacher, noisy), noisy, around, *given).channel
            inferred = teacher.infer(noisy, channel)
            student = self._retrain(problem, inferred)
        return nb.Relabelled(student, inferred.labels, inferred.confidence, _suspicion(noisy, inferred))

    def _retrain(self, problem: nb.Problem, inferred: nb.Inference) -> nb.Model:
        sure = np.where(inferred.confidence >= self.certainty, inferred.labels, nb.IGNORE)
        return problem.backbone.fit(nb.concat([problem.noisy.with_labels(sure), problem.gold]))
