"""The 19 token features of the ECN paper's Appendix A, and a corrector's label features.

Features are computed per distinct (word, POS) pair, not per token. An attribute, such as "the next word is
'in'", is known by a 64-bit hash, so a model needs no strings and works on any vocabulary.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

import numpy as np

import noisybench as nb

Property = Callable[[str, str | None], str | None]
PROPERTIES: dict[str, Property] = {
    "bias": lambda word, pos: "",
    "lower": lambda word, pos: word.lower(),
    "suffix3": lambda word, pos: word[-3:],
    "suffix2": lambda word, pos: word[-2:],
    "upper": lambda word, pos: "" if word.isupper() else None,
    "title": lambda word, pos: "" if word.istitle() else None,
    "digit": lambda word, pos: "" if word.isdigit() else None,
    "pos": lambda word, pos: pos,
    "pos2": lambda word, pos: pos and pos[:2],
}
FEATURES = [
    *((0, name) for name in PROPERTIES),
    *((side, name) for side in (-1, 1) for name in ("lower", "title", "upper", "pos", "pos2")),
]
"""(which token, which property), in the appendix's order."""
ABSENT = np.uint64(0)


@dataclass(frozen=True, eq=False)
class Features:
    """Token k has the attributes of the rows `slots[:, k]`. Row r has `members[starts[r]:starts[r + 1]]`,
    which index the sorted hashes in `attributes`."""

    slots: np.ndarray
    starts: np.ndarray
    members: np.ndarray
    attributes: np.ndarray


def _hashes(values: Sequence[str | None]) -> np.ndarray:
    known = {
        value: bytes(8) if value is None else blake2b(ascii(value).encode(), digest_size=8).digest()
        for value in set(values)
    }
    return np.frombuffer(b"".join(map(known.__getitem__, values)), dtype="<u8")


def _salted(hashes: np.ndarray, feature: object) -> np.ndarray:
    return np.where(hashes == ABSENT, ABSENT, hashes ^ _hashes([str(feature)]))


@lru_cache(maxsize=4)
def _properties(vocabulary: nb.Vocabulary) -> dict[str, np.ndarray]:
    pos = vocabulary.pos or [None] * len(vocabulary.words)
    return {name: _hashes(list(map(read, vocabulary.words, pos))) for name, read in PROPERTIES.items()}


def extract(samples: nb.Samples, features: int | None = None, neighbours: int | None = None) -> Features:
    """The first `features` of the 19, and, unless `neighbours` is None, the context model's labels."""
    sentences: nb.Sentences = samples.inputs
    # Each source is an offset, a value per token, and the attributes of each value.
    sources: list[tuple[int, np.ndarray, list[tuple[str, np.ndarray]]]] = []
    for offset in (0, -1, 1):
        if names := [name for side, name in FEATURES[:features] if side == offset]:
            properties = _properties(sentences.vocabulary)
            sources.append((offset, sentences.tokens, [(name, properties[name]) for name in names]))
    if neighbours is not None:
        if samples.context is None:
            raise ValueError("a corrector's samples need a model as context")
        predicted = samples.context.predict(samples.with_context(None)).astype(np.int32)
        label = [("label", _hashes(samples.classes))]
        sources += [(offset, predicted, label) for offset in range(-neighbours, neighbours + 1)]

    slots = np.empty((len(sources), len(sentences.tokens)), dtype=np.int32)
    hashes: list[np.ndarray] = []
    sizes: list[np.ndarray] = []
    for slot, (offset, values, columns) in enumerate(sources):
        outside = len(columns[0][1])
        shifted = sentences.shifted(values, offset, outside)
        used = np.bincount(shifted, minlength=outside + 1) > 0
        slots[slot] = (sum(map(len, sizes)) + np.cumsum(used) - 1)[shifted]
        matrix = np.zeros((outside + 1, len(columns)), dtype=np.uint64)
        matrix[:outside] = np.stack([_salted(column, (offset, name)) for name, column in columns], axis=1)
        # Past the sentence's end there is one attribute: the start or end mark, or the invalid label.
        matrix[outside, :1] = _hashes([f"outside {offset} {columns[0][0]}"])
        matrix = matrix[used]
        hashes.append(matrix[matrix != ABSENT])
        sizes.append((matrix != ABSENT).sum(axis=1))
    attributes, members = np.unique(np.concatenate(hashes), return_inverse=True)
    starts = np.concatenate([[0], np.cumsum(np.concatenate(sizes))])
    return Features(slots, starts, members.astype(np.int32), attributes)
