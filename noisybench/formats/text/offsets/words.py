"""From spans of characters to runs of words."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from noisybench.formats.text.cutting import Extent, cut_words, first_word_from, sentence_starts
from noisybench.formats.text.offsets.layout import Passage, Span


class Cuts(NamedTuple):
    """Where a text's words start and end, and the index of each sentence's first word."""

    starts: Sequence[int]
    ends: Sequence[int]
    sentences: list[int]

    @classmethod
    def of(cls, words: Sequence[Extent], sentences: list[int]) -> "Cuts":
        return cls(array("i", [start for start, _ in words]), array("i", [end for _, end in words]), sentences)

    @classmethod
    def of_sentences(cls, sentences: Sequence[Sequence[Extent]]) -> "Cuts":
        firsts = list(accumulate(map(len, sentences), initial=0))[:-1]
        return cls.of([word for sentence in sentences for word in sentence], firsts)

    def sentence_bounds(self) -> Iterable[tuple[int, int]]:
        return pairwise([*self.sentences, len(self.starts)])


def cuts_by_text(passages: Iterable[Passage]) -> dict[str, Cuts]:
    """Copies of a text are cut alike, in a way that suits the spans of them all."""
    copies = defaultdict[str, list[Passage]](list)
    for passage in passages:
        copies[passage.text].append(passage)
    return {text: _cuts(text, same) for text, same in copies.items()}


def _cuts(text: str, copies: list[Passage]) -> Cuts:
    spans = [span for passage in copies for span in passage.spans if text[span.start : span.end].strip()]
    tokens = next((passage.tokens for passage in copies if passage.tokens), ())
    words = _from_tokens(text, tokens) if tokens else cut_words(text)
    given = next((passage.sentences for passage in copies if passage.sentences), ())
    breaks = given or [words[index][0] for index in sentence_starts(text, words)[1:]]
    for span in spans:
        _split_at(words, span.start, text)
        _split_at(words, span.end, text)
    firsts = {0, *(first_word_from(words, position) for position in breaks)}
    for span in spans if breaks else ():
        firsts.difference_update(range(first_word_from(words, span.start) + 1, first_word_from(words, span.end)))
    return Cuts.of(words, sorted(firsts - {len(words)}))


def _trimmed(text: str, start: int, end: int) -> list[Extent]:
    """Without the white space around it, and so perhaps not at all."""
    piece = text[start:end]
    first, length = start + len(piece) - len(piece.lstrip()), len(piece.strip())
    return [(first, first + length)] if length else []


def _from_tokens(text: str, tokens: Sequence[Extent]) -> list[Extent]:
    """A tool's tokens, but for the blank ones. Characters that none of them covers are cut as usual."""
    words, done = list[Extent](), 0
    for start, end in [*tokens, (len(text), len(text))]:
        if start >= done:
            if text[done:start].strip():
                words += [(done + first, done + last) for first, last in cut_words(text[done:start])]
            words += _trimmed(text, start, end)
            done = min(max(start, end), len(text))
    return words


def _split_at(words: list[Extent], position: int, text: str) -> None:
    index = first_word_from(words, position) - 1
    if index >= 0 and position < words[index][1]:
        start, end = words[index]
        words[index : index + 1] = _trimmed(text, start, position) + _trimmed(text, position, end)


class Run(NamedTuple):
    """A span's words, from `first` up to `end`."""

    first: int
    end: int
    span: Span


def runs_of(spans: Iterable[Span], cuts: Cuts) -> tuple[list[Run], list[Run]]:
    """The spans that tags can show, and those that a longer or earlier one hides. One without a word is neither."""
    runs = [Run(bisect_right(cuts.ends, span.start), bisect_left(cuts.starts, span.end), span) for span in spans]
    runs = [run for run in runs if run.first < run.end and run.span.start < run.span.end]
    if all(one.end <= following.first for one, following in pairwise(runs)):
        return runs, []
    shown, hidden, taken = list[Run](), list[Run](), set[int]()
    for run in sorted(runs, key=lambda run: run.first - run.end):
        if taken.isdisjoint(words := range(run.first, run.end)):
            taken.update(words)
            shown.append(run)
        else:
            hidden.append(run)
    return shown, hidden


def is_inexact(run: Run, cuts: Cuts) -> bool:
    """Whether its words reach beyond the span, or into two sentences, as they can where they are another set's."""
    is_wider = cuts.starts[run.first] < run.span.start or cuts.ends[run.end - 1] > run.span.end
    return is_wider or bisect_right(cuts.sentences, run.first) < bisect_left(cuts.sentences, run.end)
