"""Sentences that are already cut into tokens, with or without tags."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from noisybench.core.inputs import Sentences
from noisybench.core.model import Model
from noisybench.core.samples import Samples
from noisybench.formats.contents import Contents, Details
from noisybench.formats.format import Format
from noisybench.formats.joining import with_classes
from noisybench.formats.predicting.base import Guess, Job, ModelInput, Write, guess, rounded
from noisybench.formats.predicting.card import ModelCard
from noisybench.formats.source import Source
from noisybench.formats.text.formats import ConllFormat, JsonLinesFormat
from noisybench.formats.text.tags import composed
from noisybench.tasks.tagging.spans import bio_classes, entity_types

PART_WORDS = 20_000
CONFIDENCE = "confidence"


def tag(samples: Samples, model: Model) -> Guess:
    """A model is never shown a sentence without words."""
    has_words = samples.inputs.lengths > 0
    if not has_words.any():
        return Guess(samples, np.zeros(0))
    found = guess(samples if has_words.all() else samples.take(np.flatnonzero(has_words)), model)
    sentences = replace(samples.inputs, documents=None, places=None)
    return Guess(replace(samples, inputs=sentences, labels=found.samples.labels), found.confidence)


def _flat(guesses: Iterable[Guess]) -> tuple[np.ndarray, np.ndarray]:
    labels, confidence = zip(*((each.samples.labels, each.confidence) for each in guesses), strict=True)
    return np.concatenate(labels), np.concatenate(confidence)


class Tokens(ModelInput):
    """`details` are for an input without a `source`."""

    noun = "sentence"

    def __init__(
        self,
        card: ModelCard,
        name: str,
        sentences: Sentences,
        details: Sequence[Details] = (),
        paths: Sequence[Path] = (),
    ) -> None:
        self.name, self.paths, self.description = name, list(paths), "tokens without tags"
        self.samples, self.details = card.unlabelled(sentences), details
        self.shown = card.unlabelled(card.sentences(composed(sentences), name))

    @classmethod
    def of_source(cls, card: ModelCard, source: Source) -> Tokens:
        tokens = cls(card, source.name, source.samples.inputs, paths=source.paths)
        tokens.source, tokens.description = source, source.description
        return tokens

    def __len__(self) -> int:
        return len(self.samples)

    def jobs(self) -> Iterator[Job]:
        return (partial(tag, part) for _, part in self.shown.chunks(PART_WORDS))

    def writer(self, out: Path, named: Format | None, formats: Sequence[Format]) -> Write:
        format, source = self.other_format(out, named, formats), self.source
        if format is None and source:
            source.check_can_hold(self._classes_with(source))
            return lambda guesses, path: source.write(self._relabelled(source, guesses), path)
        chosen = format or ConllFormat()
        return lambda guesses, path: chosen.write(self._contents(guesses, chosen), path)

    def data(self, guesses: Iterable[Guess], named: Format | None) -> Any:
        if named is None and self.source:
            self.source.check_can_hold(self._classes_with(self.source))
            return self.source.data(self._relabelled(self.source, guesses))
        format = named or JsonLinesFormat()
        return format.data(self._contents(guesses, format))

    def _classes_with(self, source: Source) -> tuple[str, ...]:
        types = [*entity_types(source.classes), *entity_types(self.samples.classes)]
        return bio_classes({name.casefold(): name for name in types}.values())

    def _relabelled(self, source: Source, guesses: Iterable[Guess]) -> Samples:
        labels, _ = _flat(guesses)
        return with_classes(self.samples.with_labels(labels), self._classes_with(source))

    def _contents(self, guesses: Iterable[Guess], format: Format) -> Contents:
        labels, confidence = _flat(guesses)
        contents = self.source.contents() if self.source else Contents(self.samples, self.details)
        return with_confidence(contents.with_samples(self.samples.with_labels(labels)), confidence, format)


def with_confidence(contents: Contents, confidence: np.ndarray, format: Format) -> Contents:
    """As a further column, if the format has room for one."""
    if "columns" not in format.holds:
        return contents
    pairs = zip(contents.details, contents.samples.per_sample(confidence), strict=True)
    details = [replace(each, columns={**each.columns, CONFIDENCE: rounded(own)}) for each, own in pairs]
    return replace(contents, details=details)
