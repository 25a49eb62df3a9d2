"""Reading the sets that `correct` and `compare` are given."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.samples import IGNORE, Samples
from noisybench.formats.built_in import BUILT_IN
from noisybench.formats.format import Format
from noisybench.formats.joining import joint_classes
from noisybench.formats.matching import Partners, announce_respelt, labels_from, match
from noisybench.formats.parts import SetInParts, in_parts
from noisybench.formats.reading import Data, announce, read_all, require_labels, require_trainable
from noisybench.formats.source import ReadOptions, Source

log = logging.getLogger("noisybench")


class Further(NamedTuple):
    """A further labelling, with its partners of NOISY's samples."""

    labelling: SetInParts
    partners: Partners

    def labels_of(self, indices: np.ndarray, samples: Samples) -> np.ndarray:
        """For NOISY's `samples` at these indices, with IGNORE in those that it lacks."""
        partners = [self.partners[index] for index in indices.tolist()]
        theirs = sorted(partner for partner in partners if partner is not None)
        place_of: dict[int | None, int] = {partner: place for place, partner in enumerate(theirs)}
        return labels_from(self.labelling.take(np.array(theirs, dtype=int)), samples, list(map(place_of.get, partners)))


@dataclass(frozen=True, eq=False)
class UserSets:
    """All with the same classes. Without GOLD, `gold` is empty. `files` starts with NOISY's."""

    noisy_parts: SetInParts
    gold: Samples
    test: Samples | None
    files: list[Source]
    further: dict[str, Further]
    noisy_name: str

    @classmethod
    def read(
        cls,
        noisy: Data,
        gold: Data | None,
        also: Sequence[Data],
        options: ReadOptions,
        test: Data | None = None,
        formats: Sequence[Format] = BUILT_IN,
    ) -> UserSets:
        """An option with a value for each set has them in the order of these arguments."""
        before, after = [noisy] if gold is None else [noisy, gold], [] if test is None else [test]
        files = read_all([*before, *also, *after], options, formats)
        further_files = files[len(before) : len(before) + len(also)]
        main_files = [file for file in files if file not in further_files]
        require_trainable(main_files)
        partners, classes = [_partners(files[0], file) for file in further_files], joint_classes(files, options)

        sets, further = in_parts(main_files, options, classes=classes), {}
        for file, own_partners in zip(further_files, partners, strict=True):
            # A further labelling gives labels alone. It need not have the images or POS tags, so it can't cost them.
            (labelling,) = in_parts([file], options, images=False, classes=classes)
            further[file.name] = Further(labelling, own_partners)
        careful = sets[0].take(np.arange(0)) if gold is None else _labelled_part(sets[1].whole())
        tested = None if test is None else sets[-1].whole().with_sources({})
        return cls(sets[0], careful.with_sources({}), tested, files, further, files[0].name)

    def take_noisy(self, indices: np.ndarray) -> Samples:
        """With further labellings, `sources` has NOISY's own labels or annotators first, and then each of those."""
        samples = self.noisy_parts.take(indices)
        others = {name: further.labels_of(indices, samples) for name, further in self.further.items()}
        own = samples.sources or {self.noisy_name: samples.labels}
        return samples.with_sources({**own, **others}) if others else samples

    @cached_property
    def noisy(self) -> Samples:
        """The whole set."""
        return self.take_noisy(np.arange(len(self.noisy_parts)))

    @property
    def main_files(self) -> list[Source]:
        """All but the further labellings."""
        further_files = [each.labelling.source for each in self.further.values()]
        return [file for file in self.files if file not in further_files]

    def announce(self) -> None:
        further_files = [each.labelling.source for each in self.further.values()]
        announce(self.main_files, training=True)
        for file, (_, partners) in zip(further_files, self.further.values(), strict=True):
            announce([file])
            announce_respelt(self.files[0], file, partners)
            covered = len(partners) - partners.count(None)
            spare = len(file) - covered
            unused = f"; {spare:,} of its own have no partner there, and are not used" if spare else ""
            log.info("%s labels %s of the %s noisy samples%s", file.name, f"{covered:,}", f"{len(partners):,}", unused)


def _labelled_part(gold: Samples) -> Samples:
    """A tool also exports the samples that nobody has labelled yet. As gold, they would shield their noisy copies."""
    labelled = [index for index, labels in enumerate(gold.per_sample(gold.labels)) if (labels != IGNORE).any()]
    return gold if len(labelled) == len(gold) else gold.take(labelled)


def _partners(noisy: Source, further: Source) -> Partners:
    require_labels(further)
    partners = match(noisy, further)
    if all(partner is None for partner in partners):
        raise UsageError(f"{further.name} has no sample of {noisy.name}: --also takes other labels of the same samples")
    return partners
