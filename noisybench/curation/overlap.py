"""The samples that are in both sets: they take gold's labels, and show how good the rough ones are."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from noisybench.core.plugins import Problem
from noisybench.core.samples import IGNORE, Samples, concat
from noisybench.core.trainer import Trainer
from noisybench.curation.stretches import with_stretches
from noisybench.formats.matching import Partners, labels_from
from noisybench.protocol.lottery import input_keys, random_part

FEWEST_PAIRS = 5
LEAST_PAIRED_SHARE = 1 / 3
"""Less of gold than this may be in both sets by chance: in news, a tenth of the words are in repeated sentences."""
LARGEST_COVERAGE_GAP = 0.5
"""If the labelled shares of the pairs and of the rest differ by more, gold was not drawn at random."""
FEW_GROUPS = 10
log = logging.getLogger("noisybench")


class Beyond(NamedTuple):
    """The samples of a large noisy set that are not in memory, with a few of them as an `example`."""

    keys: Sequence[str] = ()
    elements: int = 0
    example: Samples | None = None


NOTHING_BEYOND = Beyond()


@dataclass(frozen=True, eq=False)
class Overlap:
    """`partners` has each gold sample's rough copy in `noisy`. The keys are equal where the inputs are."""

    noisy: Samples
    gold: Samples
    partners: Partners
    noisy_keys: list[str]
    gold_keys: list[str]
    beyond: Beyond = NOTHING_BEYOND

    @classmethod
    def of(cls, noisy: Samples, gold: Samples) -> Overlap:
        """A gold sample that has a rough copy takes that copy's input, and with it the document around it."""
        if not len(gold):
            return cls(noisy, gold, [], [""] * len(noisy), [])
        noisy_keys, gold_keys = input_keys(noisy), input_keys(gold)
        partners = _partners(gold_keys, noisy_keys)
        if any(partner is not None for partner in partners):
            both = concat([noisy.without_labels(), gold.without_labels()])
            chosen = [len(noisy) + index if partner is None else partner for index, partner in enumerate(partners)]
            gold = with_stretches(both.take(chosen).with_labels(gold.labels), noisy, partners)
        return cls(noisy, gold, partners, noisy_keys, gold_keys)

    @cached_property
    def is_shared(self) -> np.ndarray:
        in_gold = set(self.gold_keys)
        return np.array([key in in_gold for key in self.noisy_keys])

    @property
    def shared(self) -> np.ndarray:
        """The indices of the noisy samples that take gold's labels."""
        return np.flatnonzero(self.is_shared)

    @property
    def unshared(self) -> np.ndarray:
        return np.flatnonzero(~self.is_shared)

    @cached_property
    def rest(self) -> Samples:
        """The noisy samples that are left to a method."""
        return self.noisy.take(self.unshared) if len(self.shared) else self.noisy

    @cached_property
    def pairs(self) -> np.ndarray:
        """The indices of the gold samples that have a rough copy."""
        return np.flatnonzero([partner is not None for partner in self.partners])

    @cached_property
    def random_part(self) -> np.ndarray:
        """The indices of the shared samples that `select` drew at random. Empty if gold was chosen in another way."""
        keys, in_gold = [*self.noisy_keys, *self.beyond.keys], set(self.gold_keys)
        drawn = random_part(keys, np.array([key in in_gold for key in keys]))
        return drawn[drawn < len(self.noisy)]

    @cached_property
    def typical_pairs(self) -> np.ndarray:
        """The pairs, without those that `select` picked for being hard."""
        drawn = {self.noisy_keys[index] for index in self.random_part}
        return self.pairs[[self.gold_keys[index] in drawn for index in self.pairs]] if drawn else self.pairs

    @cached_property
    def paired(self) -> Samples:
        """Gold with its rough labels and sources, which are IGNORE where it has no rough copy."""

        def on_gold(labels: np.ndarray) -> np.ndarray:
            return labels_from(self.noisy.with_labels(labels), self.gold, self.partners)

        sources = {name: on_gold(labels) for name, labels in self.noisy.sources.items()}
        return self.gold.with_labels(on_gold(self.noisy.labels)).with_sources(sources)

    def problem(self, trainer: Trainer) -> Problem:
        return Problem(self.rest, self.gold, trainer, trainer.seed, self.paired if len(self.pairs) else None)

    @property
    def why_unmeasurable(self) -> str:
        """Empty if the pairs can stand for the noisy set."""
        if not len(self.gold):
            return "there is no gold"
        if not len(self.pairs):
            return "no gold sample is also in the noisy set"
        if len(self.random_part):
            drawn = len(self.typical_pairs)
            return "" if drawn >= FEWEST_PAIRS else f"gold has only {drawn} of the samples that `select` drew at random"
        paired_elements = np.diff(self.gold.offsets)[self.pairs].sum()
        if len(self.pairs) < FEWEST_PAIRS or paired_elements < LEAST_PAIRED_SHARE * len(self.gold.labels):
            return f"too little of gold is also in the noisy set ({len(self.pairs):,} of {len(self.gold):,} samples)"
        if len(self.rest.labels):
            of_pairs, of_rest = (np.mean(each.labels != IGNORE) for each in (self.paired.take(self.pairs), self.rest))
            if abs(of_pairs - of_rest) > LARGEST_COVERAGE_GAP:
                return f"the noisy set is {of_pairs:.0%} labelled in gold's samples, but {of_rest:.0%} in the others"
        return ""

    def units(self, indices: np.ndarray) -> np.ndarray:
        """For these gold samples, a number from 0 that those share whose errors may go together: a document's.

        Where the few documents that they are from make up most of the noisy set, as one long text does, nothing is
        inferred about other documents. Each sample then stands alone.
        """
        groups = self.gold.take(indices).groups
        count = groups.max() + 1
        if count < FEW_GROUPS and self.noisy.groups.max() + 1 < 2 * count:
            return np.arange(len(indices))
        return groups

    @cached_property
    def _versions(self) -> dict[str, Counter[bytes]]:
        """For each of gold's inputs, its labellings, and how often each occurs."""
        versions = defaultdict[str, Counter[bytes]](Counter)
        for key, labels in zip(self.gold_keys, self.gold.per_sample(self.gold.labels), strict=True):
            versions[key][labels.tobytes()] += 1
        return versions

    @cached_property
    def verdict(self) -> tuple[Samples, np.ndarray]:
        """The shared samples with gold's labels, and for each element the share of gold's copies that agree."""
        rough = self.noisy.take(self.shared)
        labels, agreement = np.empty_like(rough.labels), np.empty(len(rough.labels), dtype=np.float16)
        parts = zip(self.shared.tolist(), *map(rough.per_sample, (rough.labels, labels, agreement)), strict=True)
        for index, given, own_labels, own_agreement in parts:
            own_labels[:], own_agreement[:] = _settled(self._versions[self.noisy_keys[index]], given)
        return rough.with_labels(labels), agreement

    def announce(self) -> None:
        if not len(self.gold):
            return
        in_noisy = set(self.noisy_keys)
        matching = sum(key in in_noisy for key in self.gold_keys)
        counts = (f"{count:,}" for count in (matching, len(self.gold), len(self.shared)))
        log.info("overlap: %s of %s gold samples match %s noisy samples", *counts)
        if len(self.random_part):
            log.info("gold comes from `select`, which drew %s of those at random", f"{len(self.random_part):,}")
        if disputed := sum(len(versions) > 1 for versions in self._versions.values()):
            log.warning("%s of gold's inputs occur more than once, with different labels", f"{disputed:,}")


def _partners(gold_keys: list[str], noisy_keys: list[str]) -> Partners:
    """Only identical inputs pair: gold is a selection, so a sentence that is nearly the same may well be another.

    Of several rough copies, a sample takes the one that follows the previous sample's, and else the first free one.
    """
    free = defaultdict[str, dict[int, None]](dict)  # As ordered sets.
    for index, key in enumerate(noisy_keys):
        free[key][index] = None
    partners: Partners = []
    following = 0
    for key in gold_keys:
        partner = following if following in free[key] else next(iter(free[key]), None)
        partners.append(partner)
        if partner is not None:
            del free[key][partner]
            following = partner + 1
    return partners


def _settled(versions: Counter[bytes], given: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
    """Gold's labels for one input, and the share of its copies that agree.

    Where the copies differ, given labels that equal one of them stand. Otherwise each element gets its commonest
    label, or IGNORE if there is a tie. The order of the copies never matters.
    """
    if given.tobytes() in versions:
        return given, 1.0
    labellings = np.array([np.frombuffer(each, dtype=given.dtype) for each in versions])
    if len(labellings) == 1:
        return labellings[0], 1.0
    copies = np.array(list(versions.values()))
    votes = np.array([copies @ (labellings == each) * (each != IGNORE) for each in labellings])
    most = votes.max(axis=0)
    commonest = np.take_along_axis(labellings, votes.argmax(axis=0)[None], axis=0)[0]
    is_tied = ((votes == most) & (labellings != commonest)).any(axis=0)
    voters = copies @ (labellings != IGNORE)
    return np.where(is_tied, IGNORE, commonest), most / np.maximum(voters, 1)
