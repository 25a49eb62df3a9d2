"""A file format, as a kind of plugin."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from noisybench.core.errors import Unsupported
from noisybench.core.plugins import Plugin
from noisybench.core.samples import Samples
from noisybench.formats.contents import Contents
from noisybench.formats.extras import extras_of
from noisybench.formats.location import Location
from noisybench.formats.source import Source


@dataclass(frozen=True)
class Format(Plugin, ABC):
    suffixes: ClassVar[tuple[str, ...]] = ()
    """The endings of its files, the usual one first. A format of folders has none."""
    holds: ClassVar[frozenset[str]] = frozenset()
    """What `write` keeps besides inputs and labels: any of "names", "documents", "text", "pos", "fields", "columns",
    "colours", "images" and "unlabelled"."""

    def recognises(self, location: Location) -> bool:
        return location.suffix in self.suffixes

    @abstractmethod
    def read(self, location: Location) -> Contents | Source:
        """With `Contents`, a corrected copy is made by `write`. A `Source` makes its own, and so can keep each byte."""

    def write(self, contents: Contents, out: Path) -> None:
        """Make a new file or folder. Leave out what `cannot_hold` names."""
        raise Unsupported(f"the format {self.name} is only read")

    def cannot_hold(self, contents: Contents) -> list[str]:
        """What `write` would lose, each as a phrase such as "the column 'lemma'"."""
        return [phrase for kind, phrase in extras_of(contents) if kind not in self.holds]

    @property
    def is_written(self) -> bool:
        return type(self).write is not Format.write


class ContentsSource(Source):
    """A set that its format read as `Contents`. A copy of it is written afresh."""

    def __init__(self, contents: Contents, format: Format, location: Location) -> None:
        self._contents, self._format = contents, format
        self.name, self.paths, self.samples = location.name, [location.path], contents.samples
        self.description, self.suffixes = format.name, format.suffixes
        self.is_folder, self.has_images = location.path.is_dir(), contents.has_images

    def place(self, sample: int, element: int = 0) -> str:
        name = self._contents.details[sample].name
        return f"sample {sample + 1}" if name is None else str(name)

    def contents(self) -> Contents:
        return self._contents

    def write(self, relabelled: Samples, out: Path) -> None:
        self._format.write(self._contents.with_samples(relabelled), out)

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        self._format.write(self._contents.take(chosen), out)
