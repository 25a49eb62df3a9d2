"""What every reader takes and gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from noisybench.core.errors import UsageError, unknown
from noisybench.core.samples import IGNORE, Samples
from noisybench.core.task import Task
from noisybench.formats.contents import Contents

BOM = "\ufeff"
MAX_ENTITY_TYPES = 200
MAX_MASK_CLASSES = 1_000
MAX_CLASSES = 10_000
MAX_SENTENCE_TOKENS = 100_000
MAX_IMAGE_PIXELS = 64_000_000
MAX_FILE_BYTES = 250_000_000
MAX_IDX_BYTES = 1_000_000_000
MAX_LINES = 20_000_000
MAX_QUOTED = 60
FORMAT_SUFFIXES = frozenset([
    ".conll", ".conllu", ".iob", ".iob2", ".bio", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls",
    ".parquet", ".arrow", ".xml", ".html", ".spacy", ".npy", ".npz", ".pkl", ".png", ".tif", ".tiff", ".jpg", ".zip",
    ".tar", ".bz2", ".xz", ".zst",
])  # fmt: skip
"""Endings that promise a format."""


Setting = Any
"""None, one text for all sets, or a tuple with a text for each. A reader gets its own set's: see `for_set`."""
AUTO = "auto"
"""Among the values for each set, it leaves one set's to the reader."""


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what the readers recognise by content. A column is a name, or a number from 1.

    Values may be numbers or paths too. A list has one value for each set.
    """

    input_format: Setting = None
    encoding: Setting = None
    token_column: Setting = None
    tag_column: Setting = None
    pos_column: Setting = None
    sentence_column: Setting = None
    tag_names: Setting = None
    images: Setting = None
    colour_map: Setting = None
    background: Setting = None
    ignore: Setting = None
    offsets: Setting = None
    in_parts: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for field in fields(ReadOptions):
            object.__setattr__(self, field.name, _setting(field.name, getattr(self, field.name)))

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> ReadOptions:
        """From keyword arguments."""
        known = [field.name for field in fields(ReadOptions)]
        for name in options:
            if name not in known:
                raise unknown("option", name, known)
        return cls(**options)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    def _per_set(self) -> dict[str, tuple[str, ...]]:
        return {name: value for name, value in self.given().items() if isinstance(value, tuple)}

    def for_set(self, index: int, sets: int) -> ReadOptions:
        """The single values for one of so many sets."""
        for name, values in self._per_set().items():
            if len(values) != sets:
                times = "once" if sets == 1 else f"once for all sets, or once for each of the {sets}"
                raise UsageError(f"give {flag(name)} {times}, not {len(values)} times")
        return replace(self, **{name: values[index] for name, values in self._per_set().items()})

    def for_first(self, sets: int) -> ReadOptions:
        """The options for a command that takes only the first sets."""
        return replace(self, **{name: values[:sets] for name, values in self._per_set().items()})


class ReadInParts(ReadOptions):
    """For a command that takes masks part by part. Their total size then has no limit."""

    in_parts = True


def _setting(name: str, value: object) -> Setting:
    values: list[Any] = list(value) if isinstance(value, list | tuple) else [value]
    if name == "tag_names":
        is_one_sets = all(isinstance(each, str) and "," not in each for each in values)
        values = [",".join(each) if isinstance(each, list | tuple) else each for each in values]
        values = [",".join(values)] if is_one_sets else values
    texts = tuple(AUTO if each in (None, "") else str(each) for each in values)
    if len(set(texts)) > 1 and name == "background":
        raise UsageError("give --background once: it names a class of all the sets")
    if len(texts) > 1 and name != "background":
        return texts
    return texts[0] if texts and texts[0] != AUTO else None


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


class NeedsOption(UsageError):
    """A set can be read once an option has some value. `read_all` says how to give it for that set alone."""

    def __init__(self, message: str, option: str = "", value: str = "") -> None:
        super().__init__(message)
        self.option, self.value = option, value


class Part(NamedTuple):
    """Some of a set's samples, with their indices in it."""

    indices: np.ndarray
    samples: Samples


class Source(ABC):
    """A user's set as it was read. It remembers enough to be written again with only its labels changed.

    It has nothing to do with `Samples.sources`, which are further labellings.
    """

    name: str
    samples: Samples
    description: str
    """What the reader chose, for the user to check."""
    paths: list[Path]
    """The files and folders that it was read from."""
    is_folder = False
    has_images = True
    """False for labels that came without their images."""
    suffixes: tuple[str, ...] = ()
    """The endings that suit a written copy, the usual one first."""

    # Masks answer these four without loading `samples`.
    def __len__(self) -> int:
        return len(self.samples)

    @cached_property
    def task(self) -> Task:
        return self.samples.task

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return self.samples.classes

    @cached_property
    def has_labels(self) -> bool:
        return bool(self.samples.labels.max() > IGNORE)

    @abstractmethod
    def place(self, sample: int, element: int = 0) -> str:
        """Where a sample, or one of its elements, stands in the files."""

    @abstractmethod
    def write(self, relabelled: Samples, out: Path) -> None:
        """Write the set with these labels. Their classes include this set's own."""

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        """Write only these samples, with their own labels and other fields. The indices ascend."""
        raise UsageError(f"a part of {self.name} cannot be written in its format: convert it first")

    def contents(self) -> Contents:
        """All that another format could keep of the set."""
        return Contents(self.samples, has_images=self.has_images)

    def data(self, relabelled: Samples) -> Any:
        """The set with these labels, in the form that it had in memory."""
        return relabelled

    def some_data(self, chosen: Sequence[int]) -> Any:
        """Only these samples, in the form that the set had in memory."""
        return self.samples.take(chosen)

    def write_parts(self, parts: Iterable[Part], out: Path) -> None:
        """As `write`. Only masks come in more than one part, and those that are in none keep their labels."""
        (whole,) = parts
        self.write(whole.samples, out)

    def part_as_written(self, part: Part) -> Samples:
        """One part's labels as they will be once written."""
        return self.as_written(part.samples)

    def as_written(self, relabelled: Samples) -> Samples:
        """The labels as they will be once written: a format cannot always hold them all."""
        return relabelled

    def check_output_name(self, out: Path) -> None:
        """Refuse a name that promises another format than `write` gives, unless the input has that ending too."""
        suffix = format_suffix(out)
        if suffix in FORMAT_SUFFIXES and suffix not in (*self.suffixes, *map(format_suffix, self.paths[:1])):
            name = out.name.removesuffix(".gz")[: -len(suffix)] + "".join(self.suffixes[:1])
            raise UsageError(
                f"the output keeps the format of {self.name}, which is not {suffix}: name it {out.parent / name}"
            )

    def check_can_hold(self, classes: tuple[str, ...]) -> None:  # noqa: B027
        """Raise UsageError if `write` could not spell one of these classes."""


def format_suffix(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).suffix.lower()


def quoted(text: str) -> str:
    """A user's text for a message: on one line, and short."""
    return repr(text if len(text) <= MAX_QUOTED else text[:MAX_QUOTED] + "…")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def check_limit(where: object, count: int, what: str, limit: int) -> None:
    if count > limit:
        raise UsageError(f"{where} has {count:,} {what}, and the limit is {limit:,}")
