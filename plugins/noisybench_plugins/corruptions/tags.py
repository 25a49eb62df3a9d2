"""Corruptions of entity tags. `rate` is each entity's chance to be hit, and `types` limits which can be."""

from dataclasses import dataclass

import numpy as np

import noisybench as nb
from noisybench_plugins.corruptions.checks import check_rate, indices
from noisybench_plugins.corruptions.spacy_mask import found_by_spacy


def _entities(samples: nb.Samples, types: tuple[str, ...]) -> nb.Spans:
    spans = nb.Spans.of(samples)
    return spans[np.isin(spans.type, indices(types, nb.entity_types(samples.classes)))] if types else spans


@dataclass(frozen=True)
class ImpreciseTags(nb.Corruption):
    """Extend entities to the right by `shortest` to `longest` tokens, drawn for each entity.

    An extension stops at the sentence's end or the next entity. With `overwrite` it runs over other
    entities, and is skipped if it would pass the sentence's end. Entities under `min_tokens` stay.
    """

    name = "imprecise"
    tasks = ("tagging",)
    rate: float = 1.0
    shortest: int = 3
    longest: int = 3
    types: tuple[str, ...] = ()
    min_tokens: int = 1
    overwrite: bool = False

    def __post_init__(self) -> None:
        check_rate(self.rate)
        if not 0 <= self.shortest <= self.longest:
            raise nb.UsageError(f"imprecise needs 0 <= shortest <= longest, not {self.shortest} and {self.longest}")

    def apply(self, samples: nb.Samples, rng: np.random.Generator) -> np.ndarray:
        spans = _entities(samples, self.types)
        spans = spans[(spans.end - spans.start >= self.min_tokens) & (rng.random(len(spans)) < self.rate)]
        end = spans.end + rng.integers(self.shortest, self.longest + 1, len(spans))
        sentence_end = samples.offsets[np.searchsorted(samples.offsets, spans.start, side="right")]
        if self.overwrite:
            end = np.where(end <= sentence_end, end, spans.end)
        else:
            taken = np.append(np.flatnonzero(samples.labels), len(samples.labels))
            end = np.minimum(end, np.minimum(sentence_end, taken[np.searchsorted(taken, spans.end)]))
        labels = samples.labels.copy()
        labels[nb.Spans(spans.end, end, spans.type).tokens()] = np.repeat(2 * spans.type + 2, end - spans.end)
        return labels


@dataclass(frozen=True)
class MissingTags(nb.Corruption):
    """Drop entities whole, or, `per_token`, drop each token at that rate with the rest of its entity.

    Two kinds are systematic. `by_word` drops all tokens of a share `rate` of the words. `tagger` names a
    spaCy pipeline, and drops every token that it leaves outside its entities.
    """

    name = "missing"
    tasks = ("tagging",)
    rate: float = 0.3
    types: tuple[str, ...] = ()
    per_token: bool = False
    by_word: bool = False
    tagger: str | None = None

    def __post_init__(self) -> None:
        check_rate(self.rate)

    def apply(self, samples: nb.Samples, rng: np.random.Generator) -> np.ndarray:
        spans = _entities(samples, self.types)
        if self.tagger:
            tokens = spans.tokens()
            dropped = tokens[~found_by_spacy(samples.inputs, self.tagger)[tokens]]
        elif self.by_word:
            tokens = spans.tokens()
            words, word_of = np.unique(np.array(samples.inputs.vocabulary.words, dtype=object), return_inverse=True)
            dropped = tokens[(rng.random(len(words)) < self.rate)[word_of[samples.inputs.tokens[tokens]]]]
        elif self.per_token and self.rate:
            survivors = rng.geometric(self.rate, len(spans)) - 1
            dropped = nb.Spans(np.minimum(spans.start + survivors, spans.end), spans.end, spans.type).tokens()
        else:
            dropped = spans[rng.random(len(spans)) < self.rate].tokens()
        labels = samples.labels.copy()
        labels[dropped] = 0
        return labels


@dataclass(frozen=True)
class MisclassifiedTags(nb.Corruption):
    """Give entities of type `source` (default: any) the type `target` (default: another at random)."""

    name = "misclassified"
    tasks = ("tagging",)
    rate: float = 0.5
    source: str | None = None
    target: str | None = None

    def __post_init__(self) -> None:
        check_rate(self.rate)

    def apply(self, samples: nb.Samples, rng: np.random.Generator) -> np.ndarray:
        names = nb.entity_types(samples.classes)
        if len(names) < 2:
            raise nb.UsageError("misclassified needs at least two entity types")
        spans = _entities(samples, (self.source,) if self.source else ())
        spans = spans[rng.random(len(spans)) < self.rate]
        if self.target:
            types = np.full(len(spans), indices([self.target], names)[0])
        else:
            types = (spans.type + rng.integers(1, len(names), len(spans))) % len(names)
        return nb.Spans(spans.start, spans.end, types).paint(samples.labels)
