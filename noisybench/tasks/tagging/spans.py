"""BIO tags, and the entities that they spell."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from noisybench.core.samples import Samples


def bio_classes(types: Iterable[str]) -> tuple[str, ...]:
    """The classes of a tagging set: O is 0, and entity type k has B at 2k + 1 and I at 2k + 2."""
    return ("O", *(f"{prefix}-{name}" for name in types for prefix in "BI"))


def entity_types(classes: tuple[str, ...]) -> list[str]:
    """The types in `bio_classes`, such as ["PER"] for ("O", "B-PER", "I-PER")."""
    return [name[2:] for name in classes[1::2]]


@dataclass(frozen=True, eq=False)
class Spans:
    """Entities in reading order. `start` and `end` (exclusive) index the flat tokens."""

    start: np.ndarray
    end: np.ndarray
    type: np.ndarray

    @classmethod
    def of(cls, samples: Samples) -> Spans:
        """Read as conlleval does: an I that continues nothing of its type starts an entity."""
        labels = samples.labels.astype(np.int32)
        types = np.where(labels > 0, (labels - 1) // 2, -1)
        inside = types >= 0
        continues = inside & (labels % 2 == 0) & (types == samples.inputs.shifted(types, -1, -1))
        start = np.flatnonzero(inside & ~continues)
        return cls(start, np.flatnonzero(inside & ~np.roll(continues, -1)) + 1, types[start])

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: np.ndarray) -> Spans:
        return Spans(self.start[chosen], self.end[chosen], self.type[chosen])

    def tokens(self) -> np.ndarray:
        """The index of every token of every entity."""
        lengths = self.end - self.start
        return np.repeat(self.end - np.cumsum(lengths), lengths) + np.arange(lengths.sum())

    def paint(self, labels: np.ndarray) -> np.ndarray:
        """A copy of the labels with these entities written over them."""
        painted = labels.copy()
        painted[self.tokens()] = np.repeat(2 * self.type + 2, self.end - self.start)
        painted[self.start] = 2 * self.type + 1
        return painted
