"""What every kind of input to a model offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.model import Model
from noisybench.core.result import Result
from noisybench.core.samples import Samples
from noisybench.formats.format import Format
from noisybench.formats.output import output_format_of
from noisybench.formats.source import FORMAT_SUFFIXES, Source, format_suffix

TABLE = ".csv"
CONFIDENCE_DIGITS = 3


class Guess(NamedTuple):
    """A model's labels for one part of an input, and its probability of each. Masks come without that."""

    samples: Samples
    confidence: np.ndarray


Job = Callable[[Model], Guess]
"""It may be pickled, and run in another process."""
Write = Callable[[Iterable[Guess], Path], None]


class ModelInput(ABC):
    """Something to label. It is cut into parts that depend on it alone, so the number of cores changes nothing."""

    name: str
    description: str
    paths: list[Path]
    source: Source | None = None
    """The set that it is, if it has labels. By default it is written back with the model's."""
    noun: str
    """What `len` counts."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def jobs(self) -> Iterator[Job]:
        """One for each part."""

    @abstractmethod
    def writer(self, out: Path, named: Format | None, formats: Sequence[Format]) -> Write:
        """Refuse now an output that could not be written. `formats` are the task's."""

    @abstractmethod
    def data(self, guesses: Iterable[Guess], named: Format | None) -> Any:
        """What `writer` is to files."""

    def other_format(self, out: Path, named: Format | None, formats: Sequence[Format]) -> Format | None:
        """The one that is named or that `out`'s ending asks for. None leaves it to the input."""
        if named is None and self.source and _suits(self.source, out):
            return None
        if named is None and format_suffix(out) not in FORMAT_SUFFIXES:
            return None
        return output_format_of(out, named, formats)


def _suits(source: Source, out: Path) -> bool:
    try:
        source.check_output_name(out)
    except UsageError:
        if format_suffix(out) in (*source.suffixes, "") or format_suffix(out) not in FORMAT_SUFFIXES:
            raise
        return False
    return True


def asks_for_a_table(out: Path, named: Format | None) -> bool:
    return named is None and out.suffix.lower() == TABLE


def guess(samples: Samples, model: Model) -> Guess:
    result = Result.of(model, samples)
    return Guess(samples.with_labels(result.labels), result.confidence)


def rounded(confidence: np.ndarray) -> list[float]:
    return confidence.astype(float).round(CONFIDENCE_DIGITS).tolist()
