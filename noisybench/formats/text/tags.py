"""Tag schemes, and what all sources of tagged text share."""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from unicodedata import normalize

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.inputs import Sentences
from noisybench.core.samples import IGNORE, Samples
from noisybench.formats.source import MAX_ENTITY_TYPES, MAX_SENTENCE_TOKENS, Source, check_limit, quoted
from noisybench.formats.text.notation import UNLABELLED, UNLABELLED_TAG, BadTag, Notation, is_number
from noisybench.tasks.tagging.spans import Spans, bio_classes, entity_types
from noisybench.tasks.tagging.task import TAGGING

SCHEMES = {"IO": "IIII", "IOB1": "IIII", "IOE": "IIEE", "BIO": "BIIB", "BIOES": "BIES", "BILOU": "BILU", "BMES": "BMES"}
"""The letters of an entity's first, inner, last and only token."""
FIRST, INNER, LAST, ONLY, TOUCHING = range(5)
"""A token's role in its entity. IOB1 alone marks a first token that touches an entity of the same type."""


class TaggedText(Source):
    """Holds BIO labels, whatever the file's scheme."""

    separators = ""
    """The characters that a new entity type cannot have, since they part the file's cells."""

    def load(
        self, sentences: Sentences, raw_tags: Sequence[str], names: Sequence[str] = (), documents: Sequence[object] = ()
    ) -> None:
        """`names` are the tags that integer tags stand for. Sentences with equal `documents` belong together."""
        self._check_lengths(sentences)
        # Each distinct tag is parsed once. `codes` says which of them each token has.
        distinct: dict[str, int] = {}
        codes = np.array([distinct.setdefault(tag, len(distinct)) for tag in raw_tags], dtype=np.int32)
        self.numbers = {name: str(number) for number, name in enumerate(names)}
        self.is_numbered = bool(names) and all(map(is_number, distinct))
        name_of = {number: name for name, number in self.numbers.items()}
        spelled = [name_of.get(tag, tag) for tag in distinct]
        self.notation = self._read_notation(sentences, spelled, codes)
        check_limit(self.name, len(self.notation.kinds), "entity types", MAX_ENTITY_TYPES)

        tags, kinds = [self.notation.tags[text] for text in spelled], sorted(self.notation.kinds)
        types = np.array([kinds.index(tag.kind.casefold()) if tag.kind else -1 for tag in tags])[codes]
        letters = np.array([ord(tag.letter) for tag in tags], dtype=np.uint8)[codes]
        begins = self._read_scheme(sentences, types, letters)
        labels = np.where(types < 0, 0, 2 * types + 2 - begins)
        labels[letters == ord(UNLABELLED_TAG.letter)] = IGNORE
        self.words_as_typed = sentences.vocabulary
        sentences = in_their_documents(composed(sentences), documents)
        self.samples = Samples(TAGGING, sentences, labels, bio_classes(self.notation.kinds[kind] for kind in kinds))

    def samples_as_typed(self) -> Samples:
        """With each accent as the file has it."""
        return replace(self.samples, inputs=replace(self.samples.inputs, vocabulary=self.words_as_typed))

    def describe(self, form: str, columns: str) -> None:
        parts = [form, f"{self.scheme} tags", columns]
        if self.notation.outside == "0":
            parts.append("the digit 0 read as O")
        if unlabelled := np.count_nonzero(self.samples.labels == IGNORE):
            parts.append(f"{unlabelled:,} of the tokens unlabelled")
        if documents := self.samples.inputs.documents:
            parts.append(f"in {len(set(documents)):,} documents")
        self.description = ", ".join(parts)

    def _check_lengths(self, sentences: Sentences) -> None:
        if not len(sentences.tokens):
            raise UsageError(f"{self.name} has no tagged tokens")
        longest = int(sentences.lengths.argmax())
        where = f"{self.name}, {self.place(longest)}: the sentence"
        check_limit(where, sentences.lengths[longest], "tokens", MAX_SENTENCE_TOKENS)

    def _read_notation(self, sentences: Sentences, spelled: list[str], codes: np.ndarray) -> Notation:
        counts = Counter[str]()
        for text, count in zip(spelled, np.bincount(codes).tolist(), strict=True):
            counts[text] += count
        in_runs = {spelled[code] for code in np.unique(codes[1:][codes[1:] == codes[:-1]]).tolist()}
        try:
            self._refuse_unnamed_numbers(spelled)
            return Notation.of(counts, in_runs)
        except BadTag as error:
            token = int(np.argmax(codes == spelled.index(error.text)))
            sentence = int(np.searchsorted(sentences.offsets, token, side="right")) - 1
            place = self.place(sentence, token - sentences.offsets[sentence])
            raise UsageError(f"{self.name}, {place}: {error}") from None

    def _refuse_unnamed_numbers(self, spelled: list[str]) -> None:
        unnamed = [text for text in spelled if text.isdecimal() and text not in self.numbers]
        if unnamed and self.is_numbered:
            raise BadTag(unnamed[0], f"is beyond the tag names, which stand for 0 to {len(self.numbers) - 1}")
        if unnamed and not self.numbers and all(map(is_number, spelled)):
            raise BadTag(unnamed[0], "is not a tag: give the tags that the numbers stand for with --tag-names")

    def _read_scheme(self, sentences: Sentences, types: np.ndarray, letters: np.ndarray) -> np.ndarray:
        """Set the scheme, and say which tokens get a B."""

        def among(wanted: str) -> np.ndarray:
            return np.isin(letters, list(wanted.encode()))

        follows = (types >= 0) & (sentences.shifted(types, -1, -1) == types)
        marked = among("BSU")
        if among("ESLUM").any():
            self.scheme = "BILOU" if among("LU").any() else "BMES" if among("M").any() else "BIOES"
            if self.scheme == "BIOES" and not marked.any():
                self.scheme = "IOE"
            return marked | ~follows | sentences.shifted(among("ESLU"), -1, False)
        if (marked & ~follows).any() or not (types >= 0).any():
            self.scheme = "BIO"
            return marked
        self.scheme = "IOB1" if marked.any() else "IO"
        return marked | ~follows

    def _tags(self, samples: Samples) -> np.ndarray:
        """The labels in this file's scheme and spelling."""
        letters, spans = SCHEMES[self.scheme], Spans.of(samples)
        role = np.where(samples.labels % 2 == 1, FIRST, INNER)
        if self.scheme != "BIO":
            role[spans.start], role[spans.end - 1] = FIRST, LAST
            role[spans.start[spans.end - spans.start == 1]] = ONLY
        if self.scheme == "IOB1":
            touching = (spans.start[1:] == spans.end[:-1]) & (spans.type[1:] == spans.type[:-1])
            role[np.setdiff1d(spans.start[1:][touching], samples.offsets)] = TOUCHING
            letters += "B"
        kinds, notation = entity_types(samples.classes), self.notation
        typed = [notation.spell(letter, kind) for kind in kinds for letter in letters]
        spelled = np.array([notation.outside, *typed, notation.unlabelled], dtype=object)
        types = (samples.labels.astype(np.int32) - 1) // 2
        return spelled[np.where(samples.labels > 0, 1 + len(letters) * types + role, samples.labels)]

    def check_can_hold(self, classes: tuple[str, ...]) -> None:
        new_kinds = [kind for kind in entity_types(classes) if kind.casefold() not in self.notation.kinds]
        for kind, separator in product(new_kinds, self.separators):
            if separator in kind:
                raise UsageError(f"{self.name} is split at {separator!r}, so it cannot hold the type {quoted(kind)}")
        for kind, letter in product(new_kinds, SCHEMES[self.scheme]):
            if self.is_numbered and (tag := self.notation.spell(letter, kind)) not in self.numbers:
                raise UsageError(f"{self.name} numbers its tags, and has no number for {tag}")

    def as_written(self, relabelled: Samples) -> Samples:
        """IO joins neighbouring entities. A numbered tag set can lack, say, the I of a type of single words."""
        labels = relabelled.labels
        if self.is_numbered:
            classes = [name.casefold() for name in relabelled.classes]
            own = np.array([classes.index(name.casefold()) for name in self.samples.classes] + [IGNORE])
            spellable = np.isin(self._tags(relabelled).astype(str), [*self.numbers, *UNLABELLED])
            labels = np.where(spellable, labels, own[self.samples.labels])
        if self.scheme == "IO":
            labels = np.where(labels > 0, labels + labels % 2, labels)  # Each B becomes its I.
        written = relabelled.with_labels(labels)
        return written if self.scheme == "BIO" else written.with_labels(Spans.of(written).paint(labels))

    def write(self, relabelled: Samples, out: Path) -> None:
        self.save(self.new_tags(relabelled), out)

    def new_tags(self, relabelled: Samples) -> dict[int, str]:
        """By token, for those that change."""
        before, after = self._tags(self.samples), self._tags(relabelled)
        changes = {token: after[token] for token in np.flatnonzero(before != after).tolist()}
        if self.is_numbered:
            numbers = self.numbers | {number: number for number in UNLABELLED}
            changes = {token: numbers[tag] for token, tag in changes.items() if tag in numbers}
        return changes

    @abstractmethod
    def save(self, changes: dict[int, str], out: Path) -> None:
        """Write the set with new tags for these tokens."""

    def by_sentence(self, changes: dict[int, str]) -> dict[int, dict[int, str]]:
        """The changes by sentence, then by position."""
        offsets, grouped = self.samples.offsets, dict[int, dict[int, str]]()
        sentences = np.searchsorted(offsets, list(changes), side="right") - 1
        for sentence, (token, tag) in zip(sentences.tolist(), changes.items(), strict=True):
            grouped.setdefault(sentence, {})[token - int(offsets[sentence])] = tag
        return grouped


def in_their_documents(sentences: Sentences, documents: Sequence[object]) -> Sentences:
    """One marker at the top of a file, or one for each sentence, tells nothing."""
    return sentences.in_documents(documents) if 1 < len(set(documents)) < len(sentences) else sentences


def composed(sentences: Sentences) -> Sentences:
    """An accent is one character or two, depending on the program that saved the file."""
    words = tuple(normalize("NFC", word) for word in sentences.vocabulary.words)
    return replace(sentences, vocabulary=replace(sentences.vocabulary, words=words))
