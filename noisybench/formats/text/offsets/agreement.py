"""Cutting a text alike in all sets of a command, although its words and sentences depend on each set's spans."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from noisybench.formats.memory.rows import Records
from noisybench.formats.source import Source
from noisybench.formats.text.offsets.known_words import KnownWords
from noisybench.formats.text.offsets.source import TextWithSpans
from noisybench.formats.text.offsets.words import cuts_by_text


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
    """Take the words and sentences of the sets that come as tokens."""
    if sets := [each.samples.inputs for each in others if not isinstance(each, TextWithSpans)]:
        known = KnownWords(sets)
        source.cut({text: known.recut(text, cuts) for text, cuts in source.cuts.items()})
