"""Cutting raw text as a set of tokens has it, wherever the two have the same characters."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from noisybench.core.inputs import Sentences
from noisybench.formats.text.cutting import Extent
from noisybench.formats.text.offsets.words import Cuts

Words = list[str]
OPENING = 30
"""A text of several sentences is looked up by so many of its first characters."""
MOST_CANDIDATES = 100


def _letters(text: str) -> str:
    """All its characters but white space."""
    return "".join(text.split())


class KnownWords:
    def __init__(self, sets: Iterable[Sentences]) -> None:
        self.sentences = [each[index] for each in sets for index in range(len(each))]
        letters = [_letters("".join(words)) for words in self.sentences]
        self.all_letters = "".join(letters)
        starts = list(accumulate(map(len, letters), initial=0))
        self.sentence_at = {start: index for index, start in enumerate(starts)}
        self.by_letters, self.by_opening = defaultdict[str, list[Words]](list), defaultdict[str, list[int]](list)
        for start, own, words in zip(starts, letters, self.sentences, strict=False):
            self.by_letters[own].append(words)
            self.by_opening[self.all_letters[start : start + OPENING]].append(start)

    def recut(self, text: str, cuts: Cuts) -> Cuts:
        """The whole text if it is known, and otherwise those of its sentences that are."""
        if not (letters := _letters(text)):
            return cuts
        words = list(zip(cuts.starts, cuts.ends, strict=True))
        if letters in self.by_letters:
            return Cuts.of_sentences([self._sentence(text, words)])
        if known := self._consecutive(letters):
            return Cuts.of_sentences(_located(known, text, 0, len(text)))
        return Cuts.of_sentences([self._sentence(text, words[first:end]) for first, end in cuts.sentence_bounds()])

    def _sentence(self, text: str, words: list[Extent]) -> list[Extent]:
        """Of several versions, it takes the one that is nearest to its own in length."""
        start, end = words[0][0], words[-1][1]
        versions = self.by_letters.get(_letters(text[start:end]))
        own = [text[first:last] for first, last in words]
        if not versions or own in versions:
            return words
        nearest = min(versions[:MOST_CANDIDATES], key=lambda version: abs(len(version) - len(own)))
        return _located([nearest], text, start, end)[0]

    def _consecutive(self, letters: str) -> list[Words]:
        """The run of sentences that has just these characters, if there is one."""
        for start in self.by_opening.get(letters[:OPENING], [])[:MOST_CANDIDATES]:
            end = start + len(letters)
            if end in self.sentence_at and self.all_letters.startswith(letters, start):
                return self.sentences[self.sentence_at[start] : self.sentence_at[end]]
        return []


def _located(sentences: Sequence[Words], text: str, start: int, end: int) -> list[list[Extent]]:
    """Where the words are in this part of the text, which has the same characters but for white space."""
    positions = [position for position in range(start, end) if not text[position].isspace()]
    found, done = [], 0
    for words in sentences:
        bounds = list(accumulate((len(_letters(word)) for word in words), initial=done))
        found.append([(positions[first], positions[last - 1] + 1) for first, last in pairwise(bounds) if first < last])
        done = bounds[-1]
    return [words for words in found if words]
