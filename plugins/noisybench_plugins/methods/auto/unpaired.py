"""Choosing with gold whose samples have no rough labels, so that the noise can't be seen directly.

A model of the noisy labels may do badly on gold because those labels are wrong, or because gold is of another
kind, such as another genre. Correcting toward gold helps in the first case and does harm in the second.
"""

import numpy as np

import noisybench as nb
from noisybench_plugins.methods.auto.cautious import cautiously, slip_rate
from noisybench_plugins.methods.auto.witness import Witness, seen_by_witness
from noisybench_plugins.methods.combined import Combined
from noisybench_plugins.methods.gold_finetune import GoldFinetune
from noisybench_plugins.methods.gold_upweighted import GoldUpweighted
from noisybench_plugins.methods.noise_channel.method import NoiseChannel
from noisybench_plugins.methods.self_training import SelfTraining

FOLDS = 2
LARGEST_ERROR = 0.12
"""Gold that measures a gain less precisely than this is too small to learn from."""
ALIKE = 0.05
"""Gold is like the noisy set if a model scores no more than this lower on it."""
CLEAR_GAIN, CLEAR_BIAS = 2.0, 3.0
"""In standard errors."""
SMALLEST_GAIN = 0.01
CLEAR_SLIP_RATE = 0.03
JOINT_GOLD_SHARE = 0.25
CONFLICT = 0.4
"""The sets contradict each other if a model of both misses this share of what fine-tuning gains."""
NEGLIGIBLE = 0.02
"""New labels that differ less than this from the given ones differ by no more than the method's own errors."""


def choose_without_pairs(problem: nb.Problem) -> nb.Relabelled:
    noisy, gold = problem.noisy, problem.gold
    f, of_a_part = nb.side_by_side(problem.backbone.fit, [noisy, seen_by_witness(problem)])
    witness = Witness.of(of_a_part, problem)
    tuned = _out_of_fold(problem, GoldFinetune())
    gain = nb.Gain.of(gold, f.predict(gold), tuned)
    moved = f"from {gain.before:.3f} to {gain.after:.3f} on held-out gold"
    if gain.error > LARGEST_ERROR:
        return cautiously(problem, "Gold is too small to show whether the labels can be improved")

    surplus = witness.surplus(noisy)
    is_alike = surplus <= ALIKE
    # Gold of another kind would leave fine-tuning much to learn.
    is_nearly_alike = surplus <= 2 * ALIKE and gain.after - gain.before <= ALIKE
    is_biased = (is_alike or is_nearly_alike) and witness.bias(noisy) > CLEAR_BIAS
    if gain.exceeds(CLEAR_GAIN) and gain.after - gain.before > SMALLEST_GAIN:
        if not (is_alike or is_biased) and (doubt := _sign_of_another_kind(problem, tuned, gain)):
            return cautiously(problem, doubt, GoldFinetune().fit(problem))
        return _corrected(problem, f"Fine-tuning took a model of the labels {moved}", witness, gain.error)
    if is_biased:
        return _corrected(problem, "A model of the labels is clearly biased on gold")
    if is_alike and slip_rate(f, noisy) > CLEAR_SLIP_RATE:
        return _corrected(problem, "A model that suits gold contradicts many labels where it is surest")
    return cautiously(problem, f"Fine-tuning took a model of the labels {moved}, which is no clear gain")


def _out_of_fold(problem: nb.Problem, method: nb.Method) -> np.ndarray:
    gold, labels = problem.gold, np.empty_like(problem.gold.labels)

    def label(fold: tuple[nb.Problem, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        rest, indices = fold
        return indices, method.fit(rest).predict(gold.take(indices))

    for indices, of_fold in nb.side_by_side(label, nb.gold_folds(problem, FOLDS)):
        labels[gold.per_element(np.isin(np.arange(len(gold)), indices))] = of_fold
    return labels


def _sign_of_another_kind(problem: nb.Problem, tuned: np.ndarray, gain: nb.Gain) -> str | None:
    """If both sets are right, one model can learn both, and does nearly as well on gold as a fine-tuned one."""
    joint_methods: list[nb.Method] = [Combined()]
    is_light = len(problem.gold) / FOLDS < JOINT_GOLD_SHARE * len(problem.noisy)
    if is_light and problem.backbone.supports("weights"):
        joint_methods.append(GoldUpweighted(JOINT_GOLD_SHARE))
    for method in joint_methods:
        missed = nb.Gain.of(problem.gold, _out_of_fold(problem, method), tuned)
        if not missed.exceeds(CLEAR_GAIN) or missed.after - missed.before < CONFLICT * (gain.after - gain.before):
            scores = f"a model of both sets scores {missed.before:.3f} on it, and a fine-tuned one {missed.after:.3f}"
            return f"Gold may just be of another kind than the noisy set: {scores}"
    return None


def _corrected(problem: nb.Problem, why: str, witness: Witness | None = None, error: float = 0.0) -> nb.Relabelled:
    """By the noise channel, unless a `witness` finds that its labels keep errors that follow from the input."""
    noisy = problem.noisy
    inferred = nb.Result.of(NoiseChannel().fit(problem), noisy)
    if witness and witness.surplus(noisy.with_labels(inferred.labels)) > ALIKE + error / 2:
        reason = f"{why}. The errors follow from the input, so the labels come from self-training."
        return nb.Relabelled(SelfTraining().fit(problem), reason=reason)
    if noisy.task.main_score(noisy, inferred.labels) > 1 - NEGLIGIBLE:
        kept = np.where(noisy.labels == nb.IGNORE, inferred.labels, noisy.labels)
        reason = "The noise channel found next to nothing to change, so the labels are kept."
        return nb.Relabelled(inferred.model, kept, suspicion=inferred.suspicion, reason=reason)
    reason = f"{why}, so the labels come from the noise channel."
    return nb.Relabelled(inferred.model, inferred.labels, inferred.confidence, inferred.suspicion, reason)
