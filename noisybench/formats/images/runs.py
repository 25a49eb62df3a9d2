"""A mask as runs of equal pixels. Masks have large flat areas, so this is small, and quick to count and to renumber."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Runs:
    """Row by row, each of the `values` is repeated so many times as its entry in `lengths` says."""

    values: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray) -> Runs:
        flat = pixels.ravel()
        starts = np.flatnonzero(np.concatenate([[True], flat[1:] != flat[:-1]]))
        lengths = np.diff(starts, append=len(flat))
        return cls(flat[starts], lengths.astype(np.min_scalar_type(lengths.max())))

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + self.lengths.nbytes

    def pixels(self, table: np.ndarray | None = None) -> np.ndarray:
        """Flat. With a `table`, each value is looked up in it."""
        return np.repeat(self.values if table is None else table[self.values], self.lengths)

    def counts(self) -> list[int]:
        """How many pixels have the value 0, the value 1, and so on."""
        return np.bincount(self.values, self.lengths).astype(np.int64).tolist()
