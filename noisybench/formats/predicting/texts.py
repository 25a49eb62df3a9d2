"""Raw texts, and a model's entities in them as spans of characters."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.inputs import Sentences
from noisybench.core.samples import concat
from noisybench.formats.contents import Contents, Details
from noisybench.formats.file_bytes import write_bytes
from noisybench.formats.format import Format
from noisybench.formats.predicting.base import Guess, Job, ModelInput, Write, asks_for_a_table, rounded
from noisybench.formats.predicting.card import ModelCard
from noisybench.formats.predicting.sentences import PART_WORDS, tag, with_confidence
from noisybench.formats.source import BOM, check_limit, format_suffix
from noisybench.formats.spreadsheet import write_spreadsheet
from noisybench.formats.text.cutting import cut
from noisybench.formats.text.offsets.formats import SpansFormat
from noisybench.formats.text.offsets.json_file import encoded
from noisybench.formats.text.offsets.source import details_of_text
from noisybench.formats.text.offsets.tagging import HALF_CHARACTERS
from noisybench.formats.text.offsets.words import Cuts
from noisybench.formats.text.tags import composed
from noisybench.tasks.tagging.spans import Spans, entity_types

MAX_TEXT_CHARACTERS = 20_000_000
MAX_CHARACTERS = 100_000_000
SPAN_COLUMNS = ["start", "end", "label", "text", "confidence"]


class Text(NamedTuple):
    """`record` has it under `key`, beside any other fields."""

    record: Mapping[str, Any]
    key: str = "text"

    @property
    def text(self) -> str:
        return self.record[self.key]


def _cuts(text: str) -> Cuts:
    """A byte-order mark is no word, but it counts in the offsets."""
    marks = len(text) - len(text.lstrip(BOM))
    sentences = cut(text[marks:].replace(BOM, " "))
    if marks:
        sentences = [[(start + marks, end + marks) for start, end in words] for words in sentences]
    return Cuts.of_sentences(sentences)


class Texts(ModelInput):
    noun = "text"

    def __init__(
        self, card: ModelCard, name: str, texts: Sequence[Text], description: str = "", paths: Sequence[Path] = ()
    ) -> None:
        self.card, self.name, self.texts, self.description, self.paths = card, name, texts, description, list(paths)
        lengths = [len(each.text) for each in texts]
        check_limit(name, max(lengths, default=0), "characters in one text", MAX_TEXT_CHARACTERS)
        check_limit(name, sum(lengths), "characters", MAX_CHARACTERS)
        card.sentences(Sentences.of([]), name)

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def cuts(self) -> list[Cuts]:
        return [_cuts(each.text) for each in self.texts]

    def _documents(self) -> Iterator[list[list[str]]]:
        """Each text's sentences. Only a text that is longer than a part makes several documents."""
        for given, cuts in zip(self.texts, self.cuts, strict=True):
            text = given.text if given.text.isascii() else given.text.translate(HALF_CHARACTERS)
            sentences, first_word = list[list[str]](), 0
            for first, end in cuts.sentence_bounds():
                if sentences and end - first_word > PART_WORDS:
                    yield sentences
                    sentences, first_word = [], first
                sentences.append([text[cuts.starts[word] : cuts.ends[word]] for word in range(first, end)])
            yield sentences or [[]]

    def jobs(self) -> Iterator[Job]:
        part, words = list[list[list[str]]](), 0
        for document in self._documents():
            part.append(document)
            words += sum(map(len, document))
            if words >= PART_WORDS // 2:
                yield self._job(part)
                part, words = [], 0
        if part:
            yield self._job(part)

    def _job(self, documents: list[list[list[str]]]) -> Job:
        sentences = composed(Sentences.of([words for document in documents for words in document]))
        numbers = [number for number, document in enumerate(documents) for _ in document]
        return partial(tag, self.card.unlabelled(self.card.sentences(sentences.in_documents(numbers), self.name)))

    def writer(self, out: Path, named: Format | None, formats: Sequence[Format]) -> Write:
        if asks_for_a_table(out, named):
            return self._write_table
        is_lines = named is None and format_suffix(out) in SpansFormat.suffixes
        format = None if is_lines else self.other_format(out, named, formats)
        if format is None or isinstance(format, SpansFormat):
            return self._write_lines
        return lambda guesses, path: format.write(self._contents(guesses, format), path)

    def data(self, guesses: Iterable[Guess], named: Format | None) -> Any:
        if named is None or isinstance(named, SpansFormat):
            return list(self._records(guesses))
        return named.data(self._contents(guesses, named))

    def _records(self, guesses: Iterable[Guess]) -> Iterator[dict[str, Any]]:
        entities, first_word = _entities(guesses), 0
        entity = next(entities, None)
        for given, cuts in zip(self.texts, self.cuts, strict=True):
            spans = []
            while entity and entity.first - first_word < len(cuts.starts):
                start, end = cuts.starts[entity.first - first_word], cuts.ends[entity.last - first_word]
                values = (start, end, entity.label, given.text[start:end], entity.confidence)
                spans.append(dict(zip(SPAN_COLUMNS, values, strict=True)))
                entity = next(entities, None)
            first_word += len(cuts.starts)
            yield {**given.record, "spans": spans}

    def _write_lines(self, guesses: Iterable[Guess], out: Path) -> None:
        lines = (json.dumps(record, ensure_ascii=False, default=str) + "\n" for record in self._records(guesses))
        write_bytes(out, encoded("".join(lines)))

    def _write_table(self, guesses: Iterable[Guess], out: Path) -> None:
        rows = (
            [number, _id_of(record), *(span | {"text": span["text"].translate(HALF_CHARACTERS)}).values()]
            for number, record in enumerate(self._records(guesses), start=1)
            for span in record["spans"]
        )
        write_spreadsheet(out, ["record", "id", *SPAN_COLUMNS], rows)

    def _contents(self, guesses: Iterable[Guess], format: Format) -> Contents:
        if not self.texts:
            raise UsageError(f"there are no texts to write as {format.name}")
        parts, confidence = zip(*guesses, strict=True)
        details = list[Details]()
        for number, (given, cuts) in enumerate(zip(self.texts, self.cuts, strict=True), start=1):
            others = {key: value for key, value in given.record.items() if key != given.key}
            document = number if len(cuts.sentences) > 1 else None
            own = list(details_of_text(given.text, cuts, document, others))
            details += own or [Details(text=given.text, offsets=[], fields=others)]
        return with_confidence(Contents(concat(parts), details), np.concatenate(confidence), format)


def _id_of(record: Mapping[str, Any]) -> Any:
    return next((value for key, value in record.items() if str(key).casefold() == "id"), "")


class _Entity(NamedTuple):
    """Words are counted through all the texts."""

    first: int
    last: int
    label: str
    confidence: float


def _entities(guesses: Iterable[Guess]) -> Iterator[_Entity]:
    """An entity is as sure as the least sure of its tags."""
    done = 0
    for samples, confidence in guesses:
        spans, names, sureness = Spans.of(samples), entity_types(samples.classes), rounded(confidence)
        for start, end, kind in zip(spans.start.tolist(), spans.end.tolist(), spans.type.tolist(), strict=True):
            yield _Entity(done + start, done + end - 1, names[kind], min(sureness[start:end]))
        done += len(samples.labels)
