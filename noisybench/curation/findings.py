"""The new labels of a whole noisy set, part by part, and what the tables and the review page say of them."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from noisybench.core.result import Result
from noisybench.core.samples import Samples
from noisybench.curation.changes import ListedChange, list_changes
from noisybench.curation.correcting import Corrected
from noisybench.curation.division import Division
from noisybench.curation.doubts import Doubted, doubted_in
from noisybench.curation.new_labels import NewLabels, with_golds_labels
from noisybench.curation.overlap import Overlap
from noisybench.curation.page import scenes_of
from noisybench.curation.progress import Progress
from noisybench.curation.rules import Rules
from noisybench.curation.tables import suspects_of
from noisybench.engine.cores import side_by_side
from noisybench.engine.encoded_cache import encoding_in_passing
from noisybench.formats.source import Part, Source
from noisybench.tasks.imitation import Imitation
from noisybench.tasks.review import Suspect


@dataclass(eq=False)
class Findings:
    """They grow as the parts are taken. `scenes` stays empty unless there is to be a page."""

    source: Source
    has_page: bool
    changes: list[ListedChange] = field(default_factory=list)
    suspects: list[Suspect] = field(default_factory=list)
    doubted: list[Doubted] = field(default_factory=list)
    scenes: dict[int, str] = field(default_factory=dict)
    changed_elements: int = 0
    samples_from_gold: int = 0

    def untrained_parts(
        self, division: Division, trained: Overlap, outcome: Corrected, progress: Progress
    ) -> Iterator[Part]:
        """With the labels to write."""
        done = 0
        for indices, overlap, new in _imitated(division.untrained_parts(trained), outcome):
            progress.stage = f"relabelling the other masks, {done:,} of {len(division.untrained):,}"
            yield self.note(indices, overlap, new)
            done += len(indices)
        progress.stage = "writing"

    def note(self, indices: np.ndarray, overlap: Overlap, new: NewLabels) -> Part:
        """Add one part's findings. Returns it with the labels to write."""
        before, after = overlap.noisy, self.source.part_as_written(Part(indices, new.samples))
        from_gold = set(indices[overlap.shared].tolist())
        changes = list_changes(self.source, indices, before, after, new.confidence, from_gold)
        self.changes += changes
        self.suspects += suspects_of(indices, overlap, new.result)
        self.doubted += doubted_in(indices, overlap, new.result, after)
        if self.has_page:
            self.scenes |= scenes_of(changes, indices, before, after, total=len(self.source))
        self.changed_elements += int(np.count_nonzero(before.labels != after.labels))
        self.samples_from_gold += len(from_gold)
        return Part(indices, after)


def _imitated(
    parts: Iterator[tuple[np.ndarray, Overlap]], outcome: Corrected
) -> Iterator[tuple[np.ndarray, Overlap, NewLabels]]:
    under_way = deque[tuple[np.ndarray, Overlap]]()

    def rests() -> Iterator[Samples]:
        for indices, overlap in parts:
            under_way.append((indices, overlap))
            yield overlap.rest

    for result in side_by_side(partial(_result, outcome.imitation, outcome.rules), rests()):
        indices, overlap = under_way.popleft()
        yield indices, overlap, with_golds_labels(result, overlap, outcome.rules, outcome.trainer)


def _result(imitation: Imitation | None, rules: Rules, given: Samples) -> Result | None:
    if imitation is None or not rules.allow_a_change(given):
        return None
    with encoding_in_passing():
        result = imitation.result(given)
    return replace(result, labels=rules.apply(given, result.labels))
