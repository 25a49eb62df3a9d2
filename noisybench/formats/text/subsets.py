"""Cutting some sentences out of a file with a token per line."""

from collections.abc import Sequence
from dataclasses import dataclass

from noisybench.formats.text.dialects import BLANKS


@dataclass(frozen=True)
class Block:
    """A sentence's lines, by their indices."""

    above: range
    """The breaks and comments since the sentence before."""
    rows: range
    marker: int | None
    """The line that marks its document, which may stand above an earlier sentence."""


def lines_of(lines: list[str], blocks: Sequence[Block], last_marker: int | None) -> list[list[str]]:
    """Each block's lines, with its document's marker unless an earlier block has brought that.

    `last_marker` is one that stands above all blocks already.
    """
    pieces = list[list[str]]()
    for block in blocks:
        above = [lines[index] for index in block.above]
        breaks = next((index for index, line in enumerate(above) if line.strip(BLANKS)), len(above))
        piece = above[:breaks] if pieces else []
        if block.marker not in (None, last_marker, *block.above):
            assert block.marker is not None
            marker = lines[block.marker]
            piece += [marker] if marker.startswith("#") else [marker, *above[:breaks]]
        pieces.append(piece + above[breaks:] + [lines[index] for index in block.rows])
        last_marker = block.marker
    return pieces
