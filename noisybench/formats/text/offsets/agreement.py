"""Cutting a text alike in all sets of a command, although its words and sentences depend on each set's spans."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise

from noisybench.formats.memory.rows import Records
from noisybench.formats.source import Source
from noisybench.formats.text.cutting import Extent
from noisybench.formats.text.offsets.source import TextWithSpans
from noisybench.formats.text.offsets.words import Cuts, cuts_by_text

WordsByLetters = dict[str, list[list[str]]]
"""The sentences that have these characters, white space aside."""


def cut_like_the_first(sources: Sequence[Source]) -> None:
    """A set gives way to the sets before it. So the first has the same words whatever it is read with."""
    with _as_files(sources) as files:
        for index, file in enumerate(files):
            if index and isinstance(file, TextWithSpans):
                _take_tokens(file, files[:index])
                earlier = (each for each in reversed(files[:index]) if isinstance(each, TextWithSpans))
                file.cut({text: cuts for each in earlier for text, cuts in each.cuts.items()})


def cut_for_all(sources: Sequence[Source]) -> None:
    """So that each span keeps its exact ends, unless another set comes as tokens. It is for comparing sets."""
    with _as_files(sources) as files:
        with_spans = [file for file in files if isinstance(file, TextWithSpans)]
        cuts = cuts_by_text(passage for file in with_spans for passage in file.passages) if with_spans[1:] else {}
        for file in with_spans:
            file.cut(cuts)
            _take_tokens(file, files)


@contextmanager
def _as_files(sources: Sequence[Source]) -> Iterator[list[Source]]:
    """Records in memory are read through a file of their own."""
    yield [source.file if isinstance(source, Records) else source for source in sources]
    for source in sources:
        if isinstance(source, Records):
            source.follow_file()


def _take_tokens(source: TextWithSpans, others: Sequence[Source]) -> None:
    """Take the words of the sets that come as tokens, wherever a sentence of theirs has the same characters."""
    known: WordsByLetters = {}
    for inputs in (each.samples.inputs for each in others if not isinstance(each, TextWithSpans)):
        for words in map(inputs.__getitem__, range(len(inputs))):
            known.setdefault(_letters("".join(words)), []).append(words)
    if known:
        source.cut({text: _with_known_words(text, cuts, known) for text, cuts in source.cuts.items()})


def _letters(text: str) -> str:
    return "".join(text.split())


def _with_known_words(text: str, cuts: Cuts, known: WordsByLetters) -> Cuts:
    sentences, own = list[list[Extent]](), list(zip(cuts.starts, cuts.ends, strict=True))
    for first, end in [(0, len(own))] if own and _letters(text) in known else cuts.sentence_bounds():
        start, stop = own[first][0], own[end - 1][1]
        versions = known.get(_letters(text[start:stop]), [])
        stays = not versions or [text[slice(*word)] for word in own[first:end]] in versions
        sentences.append(own[first:end] if stays else _located(versions[0], text, start, stop))
    return Cuts.of_sentences(sentences)


def _located(words: list[str], text: str, start: int, stop: int) -> list[Extent]:
    """Where the words are in this part of the text, which has the same characters but for white space."""
    positions = [position for position in range(start, stop) if not text[position].isspace()]
    bounds = accumulate((len(_letters(word)) for word in words), initial=0)
    return [(positions[first], positions[end - 1] + 1) for first, end in pairwise(bounds) if first < end]
