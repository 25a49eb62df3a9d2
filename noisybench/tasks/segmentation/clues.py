"""What speaks for or against a change to some pixels of one mask."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noisybench.core.result import probability_of
from noisybench.core.samples import IGNORE

SURE = 0.95
"""A model that gives a label this much probability has no other class to propose."""
RADII = (0.005, 0.015, 0.04)
"""Of the circles that are looked at around a pixel, as shares of the image's diagonal."""
ANGLES = np.arange(8) * np.pi / 4


@dataclass(frozen=True, eq=False)
class MaskEvidence:
    """The labellings are flat. `probabilities` are a model's, and `sources` are the labellings of a set's sources."""

    shape: tuple[int, int]
    given: np.ndarray
    probabilities: np.ndarray
    sources: Sequence[np.ndarray]

    @cached_property
    def support(self) -> np.ndarray:
        """The model's probability of each given label."""
        return probability_of(self.given, self.probabilities)

    @cached_property
    def _doubted(self) -> np.ndarray:
        return np.flatnonzero(self.support < SURE)

    @cached_property
    def believed(self) -> np.ndarray:
        """The model's labels."""
        labels = self.given.copy()
        labels[self._doubted] = self.probabilities[self._doubted].argmax(axis=1)
        return labels

    @cached_property
    def rivals(self) -> np.ndarray:
        """The likeliest class other than the given one, or IGNORE where the model is sure of that."""
        is_given = self.given[self._doubted, None] == np.arange(self.probabilities.shape[1])
        labels = np.full_like(self.given, IGNORE)
        labels[self._doubted] = np.where(is_given, -1, self.probabilities[self._doubted]).argmax(axis=1)
        return labels

    def clues(self, pixels: np.ndarray, proposed: np.ndarray) -> list[np.ndarray]:
        """Each clue is a number for each of the `pixels`, on changing it to its `proposed` label."""
        given = self.given[pixels]
        return [
            self.probabilities[pixels, proposed],
            self.support[pixels],
            # Near a region that has the proposed label, the change only moves an outline.
            *self._on_circles(self.given, pixels, proposed),
            # A model's own errors are mostly thin strips, and an object that was missed is not.
            *self._on_circles(np.where(self.believed != self.given, self.believed, IGNORE), pixels, proposed),
            # An annotator may have skipped or mistaken a class in this whole mask.
            self._labelled_as[proposed, given],
            self._labelled_as[proposed, proposed],
            self._labelled_as[given, given],
            *self._votes(pixels, given, proposed),
        ]

    def _on_circles(self, labels: np.ndarray, pixels: np.ndarray, proposed: np.ndarray) -> list[np.ndarray]:
        """For each radius, how many points on that circle have the proposed label."""
        radii = [max(1, round(share * np.hypot(*self.shape))) for share in RADII]
        margin = max(radii)
        padded = np.pad(labels.reshape(self.shape), margin, mode="edge")
        rows, columns = np.divmod(pixels, self.shape[1])
        corners = rows * padded.shape[1] + columns
        counts = [np.zeros(len(pixels), dtype=np.uint8) for _ in radii]
        for radius, count in zip(radii, counts, strict=True):
            for angle in ANGLES:
                down, right = margin + round(radius * np.sin(angle)), margin + round(radius * np.cos(angle))
                count += padded.ravel()[down * padded.shape[1] + right :].take(corners) == proposed
        return counts

    @cached_property
    def _labelled_as(self) -> np.ndarray:
        """By [believed class, given label]: the share of that class's pixels that have this label. IGNORE is last."""
        size = self.probabilities.shape[1] + 1
        pairs = np.ravel_multi_index((self.believed, self.given), (size, size), mode="wrap")
        counts = np.bincount(pairs, minlength=size**2).reshape(size, size)
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def _votes(self, pixels: np.ndarray, given: np.ndarray, proposed: np.ndarray) -> list[np.ndarray]:
        """Each source's vote, 1 for the change and -1 against it, and their sum."""
        votes = [(each[pixels] == proposed).astype(np.int8) - (each[pixels] == given) for each in self.sources]
        return [*votes, np.sum(votes, axis=0)] if votes else []
