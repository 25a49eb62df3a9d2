"""Pairing files by name, when one side's names all carry a prefix or suffix."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product, takewhile
from pathlib import PurePosixPath

from noisybench.errors import UsageError


def _shared(names: Sequence[list[str]]) -> int:
    """How many leading words all have in common."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))))


def _trimmed(names: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Each way to cut whole words or numbers that all names share off their ends, with how many were cut."""
    paths = [PurePosixPath(name.casefold()) for name in names]
    words = [re.findall(r"\d+|[^\W\d_]+|.", path.stem) for path in paths]
    heads, tails = (_shared([each[::way] for each in words]) for way in (1, -1))
    for head, tail in product(range(heads + 1), range(tails + 1)):
        # A number that was cut off could be the very thing that tells two scenes apart.
        cut = words[0][:head] + words[0][len(words[0]) - tail :]
        if head + tail < min(map(len, words)) and not (len(names) == 1 and any(map(str.isdigit, cut))):
            keys = (
                f"{path.parent}/{''.join(each[head : len(each) - tail])}"
                for path, each in zip(paths, words, strict=True)
            )
            yield head + tail, list(keys)


def pair(names: Sequence[str], others: Sequence[str], here: object, there: object) -> list[int]:
    """For each of the names, the index of its partner among the others."""
    if not others:
        raise UsageError(f"{there} has no images")
    ways = sorted(product(_trimmed(names), _trimmed(others)), key=lambda way: way[0][0] + way[1][0])
    (_, keys), (_, other_keys) = max(ways, key=lambda way: len(set(way[0][1]) & set(way[1][1])))
    counts, own_counts = Counter(other_keys), Counter(keys)
    for name, key in zip(names, keys, strict=True):
        if counts[key] != 1:
            raise UsageError(f"{here}: {name} has {'several partners' if counts[key] else 'no partner'} in {there}")
        if own_counts[key] > 1:
            raise UsageError(f"{here}: {name} and another file have the same name but for its ending")
    index = {key: number for number, key in enumerate(other_keys)}
    return [index[key] for key in keys]
