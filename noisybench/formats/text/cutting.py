"""Cutting raw text into sentences and words, much as CoNLL's corpora are cut."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import regex

Extent = tuple[int, int]
"""A start and an end in code points, so that `text[start:end]` is the word."""

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
"""Scripts without spaces between their words. Each character counts as a word."""
ABBREVIATIONS = (
    "Mr Mrs Ms Dr Prof St Mt Jr Sr Gen Gov Sen Rep Rev Lt Col Sgt Capt Inc Corp Co Ltd Bros "
    "Jan Feb Aug Sep Sept Oct Nov Dec vs etc"
)
_LETTER = rf"[[\p{{L}}\p{{N}}_]--{UNSPACED}]"
_MARK = r"[\p{M}\p{Emoji_Modifier}\u00ad\u200c\u200d]"
_CLITIC = rf"(?i:n['\u2019]t|['\u2019](?:s|re|ve|ll|d|m))(?!{_LETTER}|{_MARK})"
_PART = rf"(?:{_LETTER}{_MARK}*+)(?:(?!{_CLITIC}){_LETTER}{_MARK}*+)*+"
_SHORTENED = rf"(?:(?:\p{{L}}\.){{2,}}+|(?:{'|'.join(ABBREVIATIONS.split())})\.|\p{{Lu}}\.(?=\s+\S))(?!{_MARK})"
_JOINT = rf"(?:[-&/@]|(?!{_CLITIC})['\u2019]|\.(?=[\p{{Ll}}\d])|(?<=\d)[,:](?=\d))"
_KINDS_OF_WORD = (
    r"[A-Za-z]++(?= )",  # Most words. It is here for speed alone.
    r"https?://[!-~]*[A-Za-z0-9/]",
    r"(?m:^)\d{1,3}\.(?= )",  # The number of an item in a list.
    r"(?<!\S)(?:[-+.]\d++(?:[.,]\d++)*+(?!\w)|[A-Z]{1,2}\$)",  # -3, .500 and US$
    _CLITIC,
    rf"[@#]?(?:{_SHORTENED}|{_PART})(?:{_JOINT}(?:{_SHORTENED}|{_PART}))*+",
    r"\.{2,}|-{2,}|``|''",
    r"(?![\s\x1c-\x1f])\X",  # Any other character, with its marks, or a whole emoji sequence.
)
WORD = regex.compile("|".join(_KINDS_OF_WORD), regex.V1)

_CLOSERS = r"""[\p{Pe}\p{Pf}"']*+"""
_NO_LOWER_CASE_NEXT = r"(?=[^\p{L}\p{N}]{0,8}+[[\p{L}\p{N}]--\p{Ll}])"
FULL_STOP = regex.compile(
    rf"(?:[.!?…]++{_CLOSERS}\s++|[\p{{Sentence_Terminal}}--[.!?]]++{_CLOSERS}\s*+|(?<={UNSPACED})[!?]++)"
    + _NO_LOWER_CASE_NEXT,
    regex.V1,
)
LINE_BREAK = regex.compile(r"(?:\r\n|[\n\r\u2028\u2029])(?P<blank_line>\s*[\n\r])?\s*")
WRAPPED_LINE = range(50, 101)
"""A line with so many characters may have ended only because it was full."""
LONGEST_SENTENCE = 250


def cut(text: str) -> list[list[Extent]]:
    """The words of each sentence. Every character but white space is in one word."""
    words = cut_words(text)
    return [words[first:end] for first, end in pairwise([*sentence_starts(text, words), len(words)])]


def cut_words(text: str) -> list[Extent]:
    return [match.span() for match in WORD.finditer(text)]


def sentence_starts(text: str, words: Sequence[Extent]) -> list[int]:
    """The index of each sentence's first word. The words may have been cut by another tool."""
    if not words:
        return []
    starts = {0}
    for stop in FULL_STOP.finditer(text):
        own = first_word_from(words, stop.start())
        if own < len(words) and words[own][0] == stop.start():  # The stop of "Dr." is no word of its own.
            starts.add(first_word_from(words, stop.end()))
    starts.update(first_word_from(words, position) for position in _after_final_line_breaks(text))
    bounds = sorted(starts | {len(words)})
    return [start for first, end in pairwise(bounds) for start in _in_short_runs(words, first, end)]


def first_word_from(words: Sequence[Extent], position: int) -> int:
    """The index of the first word that starts here or later."""
    return bisect_left(words, (position, 0))


def _after_final_line_breaks(text: str) -> list[int]:
    """Where the text goes on after each line break that ends a sentence."""
    positions, line_start = [], 0
    for match in LINE_BREAK.finditer(text):
        goes_on = match.start() - line_start in WRAPPED_LINE or text[match.end() : match.end() + 1].islower()
        if match["blank_line"] or not goes_on:
            positions.append(match.end())
        line_start = match.end()
    return positions


def _in_short_runs(words: Sequence[Extent], first: int, end: int) -> list[int]:
    """Text without full stops, as Thai is, gets cut at its last space before the limit, if it has one."""
    starts = [first]
    while end - starts[-1] > LONGEST_SENTENCE:
        limit = starts[-1] + LONGEST_SENTENCE
        after_a_space = (index for index in range(limit, starts[-1], -1) if words[index][0] > words[index - 1][1])
        starts.append(next(after_a_space, limit))
    return starts
