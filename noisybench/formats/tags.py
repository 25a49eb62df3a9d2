"""Tag schemes, and what all sources of tagged text share."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from noisybench.errors import UsageError
from noisybench.formats.source import MAX_ENTITY_TYPES, MAX_SENTENCE_TOKENS, Source, check_limit
from noisybench.inputs import Sentences
from noisybench.samples import Samples
from noisybench.tasks.tagging import TAGGING, Spans, bio_classes, entity_types

PREFIXED = re.compile(r"([BIESLUM])([-_])(\S.*)|([BIES])", re.IGNORECASE)
BARE = re.compile(r"[^\W\d_][\w/.:-]*(?<![-_][BIES])(?<![-_])")
UNTYPED = "entity"
"""The type of the bare tags B and I."""
SCHEMES = {"IO": "IIII", "IOB1": "IIII", "BIO": "BIIB", "BIOES": "BIES", "BILOU": "BILU", "BMES": "BMES"}
"""The prefixes of an entity's first, inner, last and only token."""


def is_outside(tag: str) -> bool:
    return tag in ("O", "o")


def is_prefixed(tag: str) -> bool:
    return bool(PREFIXED.fullmatch(tag))


def parse_names(tag_names: str | None) -> list[str]:
    return [name.strip() for name in tag_names.split(",")] if tag_names else []


class TaggedText(Source):
    """Holds BIO labels, whatever the file's scheme. `names` are the tags that integer tags stand for."""

    def load(self, sentences: Sentences, raw_tags: Sequence[str], names: Sequence[str] = ()) -> None:
        if not len(sentences.tokens):
            raise UsageError(f"{self.name} has no tagged tokens")
        longest = int(sentences.lengths.argmax())
        if sentences.lengths[longest] > MAX_SENTENCE_TOKENS:
            where = f"{self.name}, {self.place(longest)}: the sentence"
            check_limit(where, sentences.lengths[longest], "tokens", MAX_SENTENCE_TOKENS)
        self.numbers = {name: str(number) for number, name in enumerate(names)}
        named = {number: name for name, number in self.numbers.items()}
        index: dict[str, int] = {}
        codes = np.array([index.setdefault(tag, len(index)) for tag in raw_tags], dtype=np.int32)
        self.is_numbered = bool(named) and all(tag.isdigit() for tag in index)
        tags = [named.get(tag, tag) for tag in index]
        # One odd cell among prefixed tags is a slip. Among bare ones, a prefixed tag is.
        weights = np.bincount(codes)
        prefixed = sum(w for tag, w in zip(tags, weights, strict=True) if is_prefixed(tag))
        self.is_bare = prefixed < sum(w for tag, w in zip(tags, weights, strict=True) if not is_outside(tag)) / 2
        parsed = []
        for code, tag in enumerate(tags):
            if (parts := self._parse(tag)) is None:
                token = int(np.argmax(codes == code))
                sentence = int(np.searchsorted(sentences.offsets, token, side="right")) - 1
                hint = ": give the tags that the numbers stand for with --tag-names" * all(map(str.isdigit, index))
                cause = f"{tag!r} is not a tag{hint or ' like the others'}" if tag else "the tag is missing"
                raise UsageError(f"{self.name}, {self.place(sentence, token - sentences.offsets[sentence])}: {cause}")
            parsed.append(parts)
        self.spelling = {kind.casefold(): kind for _, _, kind in reversed(parsed) if kind}
        check_limit(self.name, len(self.spelling), "entity types", MAX_ENTITY_TYPES)
        self.dash = Counter(dash for _, dash, kind in parsed if kind).most_common(1)[0][0] if self.spelling else "-"
        self.is_lower = not self.is_bare and all(tag[0].islower() for tag in tags if not is_outside(tag))
        keys = sorted(self.spelling)
        types = np.array([keys.index(kind.casefold()) if kind else -1 for _, _, kind in parsed])[codes]
        prefixes = np.array([ord(prefix) for prefix, _, _ in parsed], dtype=np.uint8)[codes]
        begins = self._read_scheme(sentences, types, prefixes)
        labels = np.where(types < 0, 0, 2 * types + 2 - begins)
        # An accent is one character or two, depending on the program that saved the file.
        words = tuple(normalize("NFC", word) for word in sentences.vocabulary.words)
        sentences = replace(sentences, vocabulary=replace(sentences.vocabulary, words=words))
        self.samples = Samples(TAGGING, sentences, labels, bio_classes(self.spelling[key] for key in keys))

    def _parse(self, tag: str) -> tuple[str, str, str] | None:
        """(prefix, dash, type)."""
        if is_outside(tag):
            return "O", "", ""
        if self.is_bare:
            return ("I", "", tag) if BARE.fullmatch(tag) and not is_prefixed(tag) else None
        match = PREFIXED.fullmatch(tag)
        return match and ((match[1] or match[4]).upper(), match[2] or "", match[3] or UNTYPED)

    def _read_scheme(self, sentences: Sentences, types: np.ndarray, prefixes: np.ndarray) -> np.ndarray:
        """Set the scheme, and say which tokens get a B."""

        def among(letters: str) -> np.ndarray:
            return np.isin(prefixes, list(letters.encode()))

        follows = (types >= 0) & (sentences.shifted(types, -1, -1) == types)
        marked = among("BSU")
        if among("ESLUM").any():
            self.scheme = "BILOU" if among("LU").any() else "BMES" if among("M").any() else "BIOES"
            return marked | ~follows | sentences.shifted(among("ESLU"), -1, False)
        if (marked & ~follows).any() or not (types >= 0).any():
            self.scheme = "BIO"
            return marked
        self.scheme = "IOB1" if marked.any() else "IO"
        return marked | ~follows

    def _spell(self, prefix: str, kind: str) -> str:
        kind = self.spelling.get(kind.casefold(), kind)
        prefix = prefix.lower() if self.is_lower and self.spelling else prefix
        return kind if self.is_bare else prefix + (f"{self.dash or '-'}{kind}" if self.dash or kind != UNTYPED else "")

    def _tags(self, samples: Samples) -> np.ndarray:
        """The labels in this file's scheme and spelling."""
        letters, spans = SCHEMES[self.scheme] + "B", Spans.of(samples)
        role = np.where(samples.labels % 2 == 1, 0, 1)
        if self.scheme != "BIO":
            role[spans.start], role[spans.end - 1] = 0, 2
            role[spans.start[spans.end - spans.start == 1]] = 3
        if self.scheme == "IOB1":
            touching = (spans.start[1:] == spans.end[:-1]) & (spans.type[1:] == spans.type[:-1])
            role[np.setdiff1d(spans.start[1:][touching], samples.offsets)] = 4
        spelled = ["O", *(self._spell(letter, kind) for kind in entity_types(samples.classes) for letter in letters)]
        types = (samples.labels.astype(np.int32) - 1) // 2
        return np.array(spelled, dtype=object)[np.where(samples.labels > 0, 1 + 5 * types + role, 0)]

    def check_can_hold(self, classes: tuple[str, ...]) -> None:
        for kind in entity_types(classes) if self.is_numbered else ():
            for tag in {self._spell(letter, kind) for letter in SCHEMES[self.scheme]} - set(self.numbers):
                if kind.casefold() not in self.spelling:
                    raise UsageError(f"{self.name} numbers its tags, and has no number for {tag}")

    def as_written(self, relabelled: Samples) -> Samples:
        """IO joins neighbouring entities. A numbered tag set can lack, say, the I of a type of single words."""
        labels = relabelled.labels
        if self.is_numbered:
            own = np.array(
                [*map([name.casefold() for name in relabelled.classes].index, map(str.casefold, self.samples.classes))]
            )
            spellable = np.isin(self._tags(relabelled).astype(str), list(self.numbers))
            labels = np.where(spellable, labels, own[self.samples.labels])
        if self.scheme == "IO":
            labels = labels + labels % 2
        written = relabelled.with_labels(labels)
        return written if self.scheme == "BIO" else written.with_labels(Spans.of(written).paint(labels))

    def write(self, relabelled: Samples, out: Path) -> None:
        before, after = self._tags(self.samples), self._tags(relabelled)
        changes = {token: after[token] for token in np.flatnonzero(before != after).tolist()}
        if self.is_numbered:
            changes = {token: self.numbers[tag] for token, tag in changes.items() if tag in self.numbers}
        self.save(changes, out)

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
