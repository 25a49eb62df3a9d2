"""How a token's scores are put together from the weights.

A common attribute, such as "is capitalised", has its weights added as whole vectors. Tokens with the same common
attributes share a row of a table, where that is done once for all of them. A rare attribute, such as most words, has
few weights and few tokens, so each weight is added singly to each token. That keeps the table within the cache.
"""

import numpy as np
from scipy.sparse import csr_array

from noisybench_plugins.backbones.chain import simd
from noisybench_plugins.backbones.chain.features import Features
from noisybench_plugins.backbones.chain.simd import LANES, add_to, kernel, load, repeat, store

SINGLES_PER_VECTOR = 8
"""Adding so many single weights takes about as long as one vector of the table costs."""
Array = np.ndarray


@kernel
def _sum_members(source: Array, starts: Array, members: Array, sums: Array) -> None:
    """sums[r] = the sum of the source rows members[starts[r]:starts[r + 1]]."""
    parts = source.shape[1] // LANES
    for row in range(len(starts) - 1):
        for part in range(parts):
            vector = repeat(0.0)
            for k in range(starts[row], starts[row + 1]):
                vector = vector + load(source, members[k] * parts + part)
            store(sums, row * parts + part, vector)


@kernel
def _move_to_members(source: Array, starts: Array, members: Array, sums: Array) -> None:
    """The reverse: add each source row to the sums of all its members, and clear it."""
    parts = source.shape[1] // LANES
    for row in range(len(starts) - 1):
        for part in range(parts):
            vector = load(source, row * parts + part)
            store(source, row * parts + part, repeat(0.0))
            for k in range(starts[row], starts[row + 1]):
                add_to(sums, members[k] * parts + part, vector)


def membership(features: Features) -> csr_array:
    """Which row has which attribute."""
    ones = np.ones(len(features.members), dtype=np.float32)
    return csr_array((ones, features.members, features.starts), (len(features.starts) - 1, len(features.attributes)))


class Scorer:
    """Weight k belongs to the attribute `attributes[k]` and the label `labels[k]`.

    The features' row r stands for the table's row `table_row[r]`, plus the weights in row r of `singles`.
    """

    def __init__(self, features: Features, attributes: Array, labels: Array, classes: int) -> None:
        self.features, self.labels, self.classes = features, labels, classes
        width, members = simd.zeros(0, classes).shape[1], membership(features)
        tokens = sum(np.bincount(slot, minlength=members.shape[0]) for slot in features.slots) @ members
        additions = tokens * np.bincount(attributes, minlength=len(tokens))
        is_common = additions > SINGLES_PER_VECTOR * width // LANES

        common = members[:, np.flatnonzero(is_common)]
        # The attributes are hashes, so their sum tells one set of them from another.
        keys = common.astype(np.uint64) @ features.attributes[is_common]
        _, distinct, self.table_row = np.unique(keys, return_index=True, return_inverse=True)
        in_table = common[distinct]
        self.table_rows, self._members = (
            len(distinct),
            (in_table.indptr.astype(np.uintp), in_table.indices.astype(np.uint32)),
        )
        self._common = simd.zeros(common.shape[1], classes)
        self._common_weights = np.flatnonzero(is_common[attributes])
        self._common_cells = ((np.cumsum(is_common) - 1)[attributes] * width + labels)[self._common_weights]

        rare = np.flatnonzero(~is_common[attributes])
        owned = csr_array((np.ones(len(rare), np.float32), (attributes[rare], rare)), (len(tokens), len(attributes)))
        self.singles = members @ owned

    def fill(self, table: Array, weights: Array) -> None:
        """Write the first `table_rows` rows of the table."""
        self._common.fill(0)
        self._common.put(self._common_cells, weights.take(self._common_weights))
        _sum_members(self._common, *self._members, table)

    def collect(self, table_gradient: Array) -> Array:
        """The weights' gradient, which is 0 for those of rare attributes. It leaves `table_gradient` at zero."""
        self._common.fill(0)
        _move_to_members(table_gradient, *self._members, self._common)
        gradient = np.zeros(len(self.labels), dtype=np.float32)
        gradient[self._common_weights] = self._common.take(self._common_cells)
        return gradient
