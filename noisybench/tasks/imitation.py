"""Relabelling further masks as a method relabelled those that it was run on. Other tasks' sets are always whole.

A model learns the method's labels. That model and each further source propose changes to a mask's given labels, and
a small classifier says which of them the method would make. The classifier learns on masks that the model has not
seen, since the model errs more on those, as it will on all the further ones.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from noisybench.core.groups import folds
from noisybench.core.model import Model
from noisybench.core.result import Result
from noisybench.core.samples import IGNORE, Samples, concat
from noisybench.core.trainer import Trainer
from noisybench.tasks.segmentation.clues import MaskEvidence

FOLDS = 3
"""The classifier learns on one of so many folds of the masks, and the model on the others."""
MOST_EXAMPLES = 300_000
TREES, LEAVES = 20, 16


class Proposal(NamedTuple):
    """New labels for some of a mask's pixels, which have the labels `old`."""

    pixels: np.ndarray
    old: np.ndarray
    new: np.ndarray

    def where(self, chosen: np.ndarray) -> Proposal:
        return Proposal(self.pixels[chosen], self.old[chosen], self.new[chosen])


@dataclass(frozen=True, eq=False)
class Imitation:
    """`accepted[old, new]` is the share of such proposals that the method made. Where it is 0, none is ever made."""

    model: Model
    fill: bool
    accepted: np.ndarray
    classifier: Any = None

    @classmethod
    def learn(cls, given: Samples, labels: np.ndarray, gold: Samples, trainer: Trainer, fill: bool) -> Imitation:
        """`labels` are the method's for `given`. The model learns `gold` too."""
        relabelled, classes = given.with_labels(labels), len(given.classes)
        # With --fill and no further source, the model's labels are the only ones on offer.
        has_choices = not np.array_equal(given.labels, labels) and (not fill or bool(given.sources))
        is_apart = folds(given, FOLDS, trainer.seed) == 0 if has_choices else np.zeros(len(given), dtype=bool)
        seen = np.flatnonzero(is_apart if is_apart.all() else ~is_apart)
        model = trainer.fit(concat([relabelled.with_sources({}).take(seen), gold]))
        keeping = cls(model, fill, np.zeros((classes, classes)))
        if not has_choices:
            return keeping
        apart = np.flatnonzero(is_apart)
        return keeping._taught(given.take(apart), relabelled.take(apart), trainer.seed)

    def _taught(self, given: Samples, relabelled: Samples, seed: int) -> Imitation:
        from sklearn.ensemble import HistGradientBoostingClassifier
        from threadpoolctl import threadpool_limits

        rng, examples = np.random.default_rng(seed), []
        share = MOST_EXAMPLES // len(given) // max(1, len(given.sources)) + 1
        for evidence, wanted in zip(self._evidence(given), given.per_sample(relabelled.labels), strict=True):
            for proposal in self._proposals(evidence):
                if count := len(proposal.pixels):
                    some = proposal.where(rng.choice(count, min(count, share), replace=False))
                    clues = np.column_stack(evidence.clues(some.pixels, some.new))
                    weights = np.full(len(clues), count / len(clues))
                    examples.append((some.old, some.new, clues, weights, wanted[some.pixels] == some.new))
        if not examples:
            return self
        old, new, clues, weights, is_made = map(np.concatenate, zip(*examples, strict=True))
        proposed, made = np.zeros((2, *self.accepted.shape))
        np.add.at(proposed, (old, new), weights)
        np.add.at(made, (old, new), weights * is_made)
        accepted = made / np.maximum(proposed, 1)
        if is_made.all() or not is_made.any():
            return replace(self, accepted=accepted)
        classifier = HistGradientBoostingClassifier(
            max_iter=TREES, max_leaf_nodes=LEAVES, learning_rate=0.3, early_stopping=False, random_state=seed
        )
        with threadpool_limits(1):  # The order of its sums would follow the number of cores.
            classifier.fit(np.column_stack([accepted[old, new], clues]), is_made, weights / weights.mean())
        return replace(self, accepted=accepted, classifier=classifier)

    def result(self, given: Samples) -> Result:
        """The confidence in a change is the chance that the method would have made it."""
        labels = np.empty_like(given.labels)
        confidence = np.zeros(len(labels), dtype=np.float16)
        suspicion = np.empty(len(labels), dtype=np.float32)
        masks = zip(self._evidence(given), *map(given.per_sample, (labels, confidence, suspicion)), strict=True)
        for evidence, own_labels, own_confidence, own_suspicion in masks:
            self._relabel(evidence, own_labels, own_confidence)
            own_suspicion[:] = 1 - evidence.support
        return Result(self.model, labels, confidence, suspicion)

    def _relabel(self, evidence: MaskEvidence, labels: np.ndarray, confidence: np.ndarray) -> None:
        """Write one mask's labels, and the confidence in those that change."""
        labels[:] = self._start(evidence)
        filled = np.flatnonzero(labels != evidence.given)
        confidence[filled] = evidence.probabilities[filled, labels[filled]]
        best = np.full(len(labels), 0.5, dtype=np.float32)
        for proposal in self._proposals(evidence):
            possible = proposal.where(self.accepted[proposal.old, proposal.new] > 0)
            chances = self._chances(evidence, possible)
            wins = chances > best[possible.pixels]
            pixels = possible.pixels[wins]
            labels[pixels] = possible.new[wins]
            best[pixels] = confidence[pixels] = chances[wins]

    def _chances(self, evidence: MaskEvidence, proposal: Proposal) -> np.ndarray:
        accepted = self.accepted[proposal.old, proposal.new]
        if self.classifier is None or not len(accepted):
            return accepted
        clues = np.column_stack([accepted, *evidence.clues(proposal.pixels, proposal.new)])
        return self.classifier.predict_proba(clues)[:, 1]

    def _start(self, evidence: MaskEvidence) -> np.ndarray:
        """The labels if no proposal is accepted."""
        return np.where(evidence.given == IGNORE, evidence.believed, evidence.given) if self.fill else evidence.given

    def _proposals(self, evidence: MaskEvidence) -> Iterator[Proposal]:
        start, may_change = self._start(evidence), (evidence.given == IGNORE) == self.fill
        for labels in (evidence.rivals, *evidence.sources):
            pixels = np.flatnonzero(may_change & (labels != start) & (labels != IGNORE))
            yield Proposal(pixels, start[pixels], labels[pixels])

    def _evidence(self, given: Samples) -> Iterator[MaskEvidence]:
        for _, chunk in given.chunks():
            flat = chunk.labels, self.model.probabilities(chunk), *chunk.sources.values()
            masks = zip(chunk.inputs.arrays, *map(chunk.per_sample, flat), strict=True)
            for image, labels, probabilities, *sources in masks:
                yield MaskEvidence(image.shape[:2], labels, probabilities, sources)
