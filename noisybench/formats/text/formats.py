"""The formats of tokens and tags, as plugins."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.samples import Samples
from noisybench.formats.contents import Contents
from noisybench.formats.file_bytes import write_bytes
from noisybench.formats.format import Format
from noisybench.formats.location import Location
from noisybench.formats.source import ReadOptions, Source, count, format_suffix, quoted
from noisybench.formats.text import writing
from noisybench.formats.text.details import records_of, taken_names
from noisybench.formats.text.recognition import read_text
from noisybench.formats.text.table import CONLL_SUFFIXES
from noisybench.tasks.tagging.spans import Spans, entity_types

ALL_OF_A_TEXT = frozenset({"names", "documents", "text", "pos", "fields", "columns", "unlabelled"})


def names_taken(names: list[str]) -> list[str]:
    return [f"the field {quoted(name)}, whose name is taken" for name in names]


@dataclass(frozen=True)
class _TokensFormat(Format):
    """Any file that no other format claims is one of these, and `read_text` tells which."""

    tasks = ("tagging",)
    holds = ALL_OF_A_TEXT

    def recognises(self, location: Location) -> bool:
        return not location.path.is_dir()

    def read(self, location: Location) -> Source:
        return read_text(location.path, location.text, location.options)

    def cannot_hold(self, contents: Contents) -> list[str]:
        return super().cannot_hold(contents) + names_taken(taken_names(contents))

    @abstractmethod
    def text(self, contents: Contents, out: Path) -> str: ...

    def write(self, contents: Contents, out: Path) -> None:
        """These files don't say which column is which, so only reading one back shows that it is sound."""
        text = self.text(contents, out)
        try:
            if _entities(read_text(Path(out.name), text, ReadOptions()).samples) != _entities(contents.samples):
                raise UsageError("its sentences or entities would differ")
            write_bytes(out, text.encode())
        except (UsageError, UnicodeError) as error:
            raise UsageError(
                f"as {self.name}, the set could not be read again ({error}): choose another format"
            ) from None


def _entities(samples: Samples) -> tuple[list[int], list[int], list[int], list[str]]:
    """After the sentences' bounds."""
    spans, kinds = Spans.of(samples), entity_types(samples.classes)
    bounds = np.unique(samples.offsets).tolist()
    return bounds, spans.start.tolist(), spans.end.tolist(), [kinds[kind] for kind in spans.type.tolist()]


@dataclass(frozen=True)
class _TableFormat(_TokensFormat):
    def cannot_hold(self, contents: Contents) -> list[str]:
        sentences, lost = contents.samples.inputs, super().cannot_hold(contents)
        if empty := np.count_nonzero(sentences.lengths == 0):
            lost.append(f"{count(int(empty), 'sentence')} without tokens")
        words = [sentences.vocabulary.words[token] for token in np.unique(sentences.tokens).tolist()]
        if spaced := [word for word in words if writing.as_cell(word) != word]:
            lost.append(f"the white space in tokens such as {quoted(spaced[0])}")
        return lost


@dataclass(frozen=True)
class ConllFormat(_TableFormat):
    """A token per line, and an empty line between sentences."""

    name = "conll"
    suffixes = CONLL_SUFFIXES
    holds = ALL_OF_A_TEXT - {"columns"}

    def cannot_hold(self, contents: Contents) -> list[str]:
        unfit = dict[str, None]()
        for details in contents.details:
            for key, value in {"id": details.name, "text": details.text, **details.fields}.items():
                if not writing.COMMENT_KEY.fullmatch(key):
                    unfit[f"the field {quoted(key)}"] = None
                elif isinstance(value, str) and writing.NOT_IN_A_CELL.search(value):
                    unfit[f"the tabs and line breaks in {quoted(key)}"] = None
        return [*super().cannot_hold(contents), *unfit]

    def text(self, contents: Contents, out: Path) -> str:
        return writing.conll_text(contents)


@dataclass(frozen=True)
class CsvFormat(_TableFormat):
    """A table with a token per row, or with a sentence per row."""

    name = "csv"
    suffixes = (".csv", ".tsv")

    def cannot_hold(self, contents: Contents) -> list[str]:
        titles = [writing.SENTENCE, writing.TOKEN, writing.TAG, *["pos"] * bool(contents.samples.inputs.vocabulary.pos)]
        used = {name for details in contents.details for name in (*details.fields, *details.columns)}
        return super().cannot_hold(contents) + names_taken([title for title in titles if title in used])

    def text(self, contents: Contents, out: Path) -> str:
        return writing.csv_text(contents, "\t" if format_suffix(out) == ".tsv" else ",")

    def data(self, contents: Contents) -> Any:
        import pandas as pd

        return pd.DataFrame(writing.csv_rows(contents))


@dataclass(frozen=True)
class JsonLinesFormat(_TokensFormat):
    """A JSON object per sentence, with lists of tokens and tags."""

    name = "jsonl"
    suffixes = (".jsonl", ".ndjson")

    def text(self, contents: Contents, out: Path) -> str:
        return writing.jsonl_text(contents)

    def data(self, contents: Contents) -> Any:
        return list(records_of(contents))
