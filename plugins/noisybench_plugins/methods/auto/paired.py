"""Choosing with paired gold, on which each way to label can be tried and scored."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any

import numpy as np

import noisybench as nb
from noisybench_plugins.methods.auto.candidates import Evidence, Models, candidates
from noisybench_plugins.methods.auto.labelling import Ensemble, Labelling
from noisybench_plugins.methods.auto.regression import Regression
from noisybench_plugins.methods.noise_channel.estimation import e_step_of, estimate, neighbourhoods
from noisybench_plugins.methods.self_training import retrained

FOLDS = 4
MOST_BLENDED = 3
STANDARD_ERRORS = 0.5
"""How clear a gain on gold must be for any label to change."""
COMBINER_PROBABILITIES = 2**19
"""The combiner learns from about this many elements times classes of gold."""
ELEMENTS_PER_SAMPLE = 300
"""The pixels of one image tell no more than this many independent elements would."""


@dataclass(frozen=True, eq=False)
class Fold:
    """Some paired gold samples, and the models that never saw them."""

    indices: np.ndarray
    models: Models


@dataclass(frozen=True, eq=False)
class Part:
    """A chunk of the fold with this number, and the elements of gold that it covers."""

    fold: int
    elements: np.ndarray
    evidence: Callable[[], Evidence]
    """Made by whoever works on the part, so that its probabilities are freed when that is done."""


@dataclass(frozen=True, eq=False)
class Trial:
    """Gold with its rough labels, in folds. `channel` has the codes of gold's elements."""

    gold: nb.Samples
    rough: nb.Samples
    folds: Sequence[Fold]
    channel: nb.Channel

    def parts(self) -> Iterator[Part]:
        """Fold by fold, and chunk by chunk."""
        for number, fold in enumerate(self.folds):
            elements = np.flatnonzero(self.gold.per_element(np.isin(np.arange(len(self.gold)), fold.indices)))
            for span, chunk in self.rough.take(fold.indices).chunks():
                channel = replace(self.channel, codes=self.channel.codes[elements[span]])
                yield Part(number, elements[span], partial(Evidence, chunk, fold.models, channel))

    def combiners(self) -> tuple[list[Regression], Regression]:
        """For each fold one that learnt from the other folds, and one that learnt from all."""
        examples = nb.side_by_side(_examples, self._draws())
        clues, truth, owner = (np.concatenate(each) for each in zip(*examples, strict=True))
        weight = min(1, ELEMENTS_PER_SAMPLE * len(self.checked) / max(len(owner), 1))

        def fit_without(fold: int) -> Regression:
            return Regression.fit(clues[owner != fold], truth[owner != fold], weight)

        *by_fold, overall = nb.side_by_side(fit_without, range(len(self.folds) + 1))
        return by_fold, overall

    def _draws(self) -> Iterator[tuple[Part, np.ndarray, np.ndarray]]:
        """Each part, which of its elements the combiner learns from, and their true labels."""
        rng = np.random.default_rng(0)
        share = COMBINER_PROBABILITIES / (len(self.gold.labels) * len(self.gold.classes))
        for part in self.parts():
            truth = self.gold.labels[part.elements]
            kept = np.flatnonzero((rng.random(len(truth)) < share) & (truth != nb.IGNORE))
            yield part, kept, truth[kept]

    def labels(self, combiners: Sequence[Regression], blends: Sequence[tuple[str, ...]]) -> list[np.ndarray]:
        """The labels that each blend of candidates gives gold out of fold. The empty blend keeps the rough ones."""
        found = [self.rough.labels.copy() for _ in blends]
        for elements, by_blend in nb.side_by_side(partial(_labels_by_blend, combiners, blends), self.parts()):
            for labels, of_part in zip(found, by_blend, strict=True):
                labels[elements] = of_part
        return found

    @property
    def checked(self) -> np.ndarray:
        return np.concatenate([fold.indices for fold in self.folds])

    def gain(self, before: np.ndarray, after: np.ndarray) -> nb.Gain:
        """On the gold samples that have rough labels."""
        old, new = (self.gold.with_labels(each).take(self.checked).labels for each in (before, after))
        return nb.Gain.of(self.gold.take(self.checked), old, new)


def has_rough_labels(paired: nb.Samples) -> np.ndarray:
    return np.array([(labels != nb.IGNORE).any() for labels in paired.per_sample(paired.labels)], dtype=bool)


def _probabilities(evidence: Evidence, combiner: Regression, blend: tuple[str, ...]) -> np.ndarray:
    """The mean over the named candidates. With none, the combiner says how suspect the labels are."""
    if not blend:
        return combiner.probabilities(evidence.clues())
    named = candidates(combiner)
    return np.add.reduce([named[name](evidence) for name in blend]) / len(blend)


def _examples(draw: tuple[Part, np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The clues, the true label and the fold of each drawn element."""
    part, kept, truth = draw
    clues = np.stack([clue[kept] for clue in part.evidence().clues()], axis=1)
    return clues, truth, np.full(len(kept), part.fold)


def _labels_by_blend(
    combiners: Sequence[Regression], blends: Sequence[tuple[str, ...]], part: Part
) -> tuple[np.ndarray, list[np.ndarray]]:
    evidence, labels = part.evidence(), []
    for blend in blends:
        shares = _probabilities(evidence, combiners[part.fold], blend)
        labels.append(Labelling.of(shares, evidence.samples, keep=not blend).labels)
    return part.elements, labels


def _reader_and_channels(
    problem: nb.Problem, rough: nb.Samples, f: nb.Model
) -> tuple[nb.Model, nb.Channel, nb.Channel]:
    """`f` tuned on all of gold, and its noise channel: with the codes of the noisy set, and with those of gold."""
    reader = problem.backbone.fit(problem.gold, start=f)
    both = nb.concat([problem.noisy, rough])
    e_step = e_step_of(reader, both)
    estimates = (estimate(e_step, both, around) for around in neighbourhoods(both))
    channel = min(estimates, key=lambda each: each.entropy).channel
    of_noisy, of_gold = np.split(channel.codes, [len(problem.noisy.labels)])
    return reader, replace(channel, codes=of_noisy), replace(channel, codes=of_gold)


def _fold(rest: nb.Problem, indices: np.ndarray, f: nb.Model) -> Fold:
    tuned = rest.backbone.fit(rest.gold, start=f)
    student = retrained(rest, tuned.predict(rest.noisy))
    return Fold(indices, Models(f, tuned, student, reader=tuned))


def _choose(trial: Trial, combiners: list[Regression]) -> tuple[tuple[str, ...], np.ndarray, str]:
    """The candidates to blend, the labels that this gives gold, and why. With no candidate, the labels are kept."""
    names = list(candidates(combiners[0]))
    kept, *each_alone = trial.labels(combiners, [(), *((name,) for name in names)])
    labels = dict(zip(names, each_alone, strict=True))
    ranked = sorted(names, key=lambda name: -trial.gain(kept, labels[name]).after)
    # Gold can't tell these from the best, and their mean is steadier than any one of them.
    blend = tuple(name for name in ranked[:MOST_BLENDED] if not trial.gain(labels[name], labels[ranked[0]]).exceeds(1))
    (blended,) = trial.labels(combiners, [blend])
    gain = trial.gain(kept, blended)
    scores = f"{gain.after:.3f} against {gain.before:.3f} for the given labels"
    measured = f"On {len(trial.checked):,} held-out gold samples"
    if not gain.exceeds(STANDARD_ERRORS):
        return (), kept, f"{measured} the best change scored {scores}. That is no clear gain, so the labels are kept."
    chosen = blend[0] if len(blend) == 1 else f"the mean of: {'; '.join(blend)}"
    return blend, blended, f"The labels come from {chosen}. {measured} that scored {scores}."


def choose_with_pairs(problem: nb.Problem, rough: nb.Samples) -> nb.Relabelled:
    noisy, is_paired = problem.noisy, has_rough_labels(rough)
    # A model learns some wrong labels by heart. It must do so on gold too, or gold would make it look more careful.
    widened = replace(problem, noisy=nb.concat([noisy, rough.take(np.flatnonzero(is_paired))]))
    f = problem.backbone.fit(widened.noisy)
    steps: list[Callable[[], Any]] = [
        partial(_reader_and_channels, problem, rough, f),
        *(partial(_fold, rest, indices[is_paired[indices]], f) for rest, indices in nb.gold_folds(widened, FOLDS)),
    ]
    (reader, channel, golds_channel), *folds = nb.side_by_side(call, steps)
    trial = Trial(problem.gold, rough, folds, golds_channel)
    combiners, combiner = trial.combiners()
    blend, held_out, reason = _choose(trial, combiners)

    tuned = Ensemble(tuple(fold.models.tuned for fold in trial.folds))
    students = Ensemble(tuple(fold.models.student for fold in trial.folds))
    models = Models(f, tuned, students, reader)

    def judge(elements: slice, chunk: nb.Samples) -> np.ndarray:
        return _probabilities(Evidence.of(chunk, models, channel, elements), combiner, blend)

    labelling = Labelling.by(judge, noisy, keep=not blend)
    model = Ensemble((tuned, students, retrained(problem, labelling.labels)))
    return labelling.returned_with(model, reason, held_out)
