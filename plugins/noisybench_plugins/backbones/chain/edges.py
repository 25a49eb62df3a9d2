"""A transition matrix as a constant plus a sparse matrix.

A transition that training never saw weighs 0. With 300 labels, that holds for 99 of 100. The kernels treat all of
these at once, and go through only the others, the edges, one by one.
"""

from typing import NamedTuple

import numpy as np


class Edges(NamedTuple):
    """Edge e leads from the label `sources[e]` to `targets[e]`.

    Those out of label a are `range(out_starts[a], out_starts[a + 1])`, and those into label b are
    `inward[in_starts[b]:in_starts[b + 1]]`. `has_rest[b]` is 1 if the constant stands in for other transitions into b,
    and 0 if all of them are edges.
    """

    sources: np.ndarray
    targets: np.ndarray
    out_starts: np.ndarray
    inward: np.ndarray
    in_starts: np.ndarray
    has_rest: np.ndarray

    @classmethod
    def of(cls, listed: np.ndarray, in_full: np.ndarray) -> "Edges":
        """The transitions that are `listed`, by [from, to], and all transitions into the labels that are `in_full`."""
        labels = np.arange(len(listed) + 1)
        sources, targets = np.divmod(np.flatnonzero(listed | in_full), len(listed))
        inward = np.argsort(targets, kind="stable")
        out_starts, in_starts = np.searchsorted(sources, labels), np.searchsorted(targets[inward], labels)
        # Unsigned, so that numba does not test each index for a minus sign.
        unsigned = (each.astype(np.uintp) for each in (sources, targets, out_starts, inward, in_starts))
        return cls._make([*unsigned, (~in_full).astype(np.float32)])
