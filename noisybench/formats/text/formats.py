"""The formats of tokens and tags, as plugins."""

from dataclasses import dataclass

from noisybench.formats.format import Format
from noisybench.formats.location import Location
from noisybench.formats.source import Source
from noisybench.formats.text.recognition import read_text
from noisybench.formats.text.table import CONLL_SUFFIXES


@dataclass(frozen=True)
class _TokensFormat(Format):
    """Any file that no other format claims is one of these, and `read_text` tells which."""

    tasks = ("tagging",)

    def recognises(self, location: Location) -> bool:
        return not location.path.is_dir()

    def read(self, location: Location) -> Source:
        return read_text(location.path, location.text, location.options)


@dataclass(frozen=True)
class ConllFormat(_TokensFormat):
    """A token per line, and an empty line between sentences."""

    name = "conll"
    suffixes = CONLL_SUFFIXES


@dataclass(frozen=True)
class CsvFormat(_TokensFormat):
    """A table with a token per row, or with a sentence per row."""

    name = "csv"
    suffixes = (".csv", ".tsv")


@dataclass(frozen=True)
class JsonLinesFormat(_TokensFormat):
    """A JSON object per sentence, with lists of tokens and tags."""

    name = "jsonl"
    suffixes = (".jsonl", ".ndjson")
