"""Between a table's rows, which hold a vector per token, and the kernels' work, which holds a vector per label."""

from typing import NamedTuple

import numpy as np

from noisybench_plugins.backbones.chain.simd import (
    LANES,
    add_to,
    load,
    new_square,
    prefetch,
    repeat,
    row_of,
    step,
    store,
    transpose,
)

Array = np.ndarray


class Singles(NamedTuple):
    """Position p has the entries `range(starts[p], starts[p + 1])`.

    Each adds its value to a cell, which is label × LANES + lane. `forward_backward` leaves its gradient in `errors`.
    """

    starts: Array
    cells: Array
    values: Array
    errors: Array


@step
def gather(table: Array, rows: Array, position: int, work: Array, first: int) -> None:
    """Sum each token's rows, and turn them from a vector per token into a vector per column, from `first` on."""
    square, ahead = new_square(), min(position + 1, len(rows) - 1)
    for part in range(table.shape[1] // LANES):
        for lane in range(LANES):
            store(square, lane, repeat(0.0))
        for slot in range(rows.shape[1]):
            for lane in range(LANES):
                add_to(square, lane, load(row_of(table, rows[position, slot, lane], table.strides[0]), part))
                prefetch(row_of(table, rows[ahead, slot, lane], table.strides[0]), part)
        transpose(square)
        for column in range(LANES):
            store(work, first + part * LANES + column, load(square, column))


@step
def scatter(work: Array, first: int, rows: Array, position: int, sink: Array) -> None:
    """The reverse of `gather`: add each token's values to each of its rows of the sink."""
    square, ahead = new_square(), max(position - 1, 0)
    for part in range(sink.shape[1] // LANES):
        for column in range(LANES):
            store(square, column, load(work, first + part * LANES + column))
        transpose(square)
        for slot in range(rows.shape[1]):
            for lane in range(LANES):
                add_to(row_of(sink, rows[position, slot, lane], sink.strides[0]), part, load(square, lane))
                prefetch(row_of(sink, rows[ahead, slot, lane], sink.strides[0]), part)


@step
def add_singles(singles: Singles, position: int, work: Array, first: int) -> None:
    for k in range(singles.starts[position], singles.starts[position + 1]):
        work[np.uintp(first * LANES + singles.cells[k])] += singles.values[k]


@step
def collect_singles(work: Array, first: int, singles: Singles, position: int) -> None:
    for k in range(singles.starts[position], singles.starts[position + 1]):
        singles.errors[k] = work[np.uintp(first * LANES + singles.cells[k])]
