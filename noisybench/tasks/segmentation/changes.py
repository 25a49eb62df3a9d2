"""Finding a mask's changed pixels, and packing them small enough for a table's cell."""

from __future__ import annotations

import zlib
from collections.abc import Iterator

import numpy as np

from noisybench.core.samples import CHUNK_ELEMENTS
from noisybench.tasks.review import Change, Edit, Kind

SPECK_SHARE = 0.0005
"""A change to less of its mask than this is a speck."""


def in_parts(pixels: int) -> list[slice]:
    """A large mask is counted part by part, to bound the memory."""
    return [slice(start, start + CHUNK_ELEMENTS) for start in range(0, pixels, CHUNK_ELEMENTS)]


def changes_of_mask(
    sample: int, old: np.ndarray, new: np.ndarray, confidence: np.ndarray, names: np.ndarray
) -> Iterator[Change]:
    """One for each pair of an old class and a new one, with the mean confidence of its pixels."""
    parts = [_changed_runs(old, new, confidence, len(names), part) for part in in_parts(len(old))]
    pairs, starts, lengths, confidence_sums = map(np.concatenate, zip(*parts, strict=True))
    by_pair = np.argsort(pairs, kind="stable")
    distinct, firsts = np.unique(pairs[by_pair], return_index=True)
    for pair, runs in zip(distinct.tolist(), np.split(by_pair, firsts)[1:], strict=True):
        was, now = divmod(pair, len(names))
        pixels = int(lengths[runs].sum())
        edit = Edit((names[was],), (names[now],), pixels=_packed(starts[runs], lengths[runs]))
        kind = Kind.SPECK if pixels < SPECK_SHARE * len(old) else _kind(was, now, is_labelled=names[was] is not None)
        yield Change(float(confidence_sums[runs].sum() / pixels), sample, edit, kind, pixels)


def _changed_runs(
    old: np.ndarray, new: np.ndarray, confidence: np.ndarray, labels: int, part: slice
) -> tuple[np.ndarray, ...]:
    """For each run of pixels that change alike: its pair of classes, its start, its length, its sum of confidence."""
    changed = np.flatnonzero(old[part] != new[part]) + part.start
    # Wrapping makes IGNORE the last label.
    pairs = np.ravel_multi_index((old[changed], new[changed]), (labels, labels), mode="wrap")
    follows_a_gap = np.diff(changed, prepend=-2) > 1
    firsts = np.flatnonzero(follows_a_gap | (np.diff(pairs, prepend=-1) != 0))
    lengths = np.diff(firsts, append=len(changed))
    return pairs[firsts], changed[firsts], lengths, np.add.reduceat(confidence[changed].astype(np.float64), firsts)


def _kind(was: int, now: int, is_labelled: bool) -> Kind:
    if not is_labelled:
        return Kind.FILLED
    if was == 0:
        return Kind.ADDED
    return Kind.REMOVED if now == 0 else Kind.RELABELLED


def _packed(starts: np.ndarray, lengths: np.ndarray) -> bytes:
    """The gap before each run and its length, as 32-bit numbers. All lowest bytes come first, which packs better."""
    gaps = starts - np.concatenate([[0], (starts + lengths)[:-1]])
    numbers = np.stack([gaps, lengths], axis=1).astype("<u4")
    return zlib.compress(numbers.view(np.uint8).reshape(-1, 8).T.tobytes())


def unpacked_pixels(packed: bytes, size: int) -> np.ndarray:
    """Their indices in a flat mask of this size. Raises ValueError if they are damaged, or lie outside it."""
    unpacker = zlib.decompressobj()
    try:
        content = unpacker.decompress(packed, 8 * size + 1)
    except zlib.error as error:
        raise ValueError(error) from None
    numbers = np.frombuffer(content, np.uint8).reshape(8, -1).T.copy().view("<u4").astype(np.int64)
    if not unpacker.eof or numbers.sum() > size:
        raise ValueError("the pixels are cut short, or lie outside the mask")
    gaps, lengths = numbers.T
    return np.repeat(np.cumsum(gaps), lengths) + np.arange(lengths.sum())
