"""A file format, as a kind of plugin."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

from noisybench.core.errors import UsageError
from noisybench.core.plugins import Plugin
from noisybench.core.samples import Samples
from noisybench.formats.contents import Contents
from noisybench.formats.extras import extras_of
from noisybench.formats.location import Location
from noisybench.formats.source import Source


@dataclass(frozen=True)
class Format(Plugin, ABC):
    """A plugin that reads, and may write, one kind of file or folder."""

    suffixes: ClassVar[tuple[str, ...]] = ()
    """The endings of its files, the usual one first. A format of folders has none."""
    holds: ClassVar[frozenset[str]] = frozenset()
    """What `write` keeps besides inputs and labels: any of "names", "documents", "text", "pos", "fields", "columns",
    "colours", "images" and "unlabelled"."""

    def recognises(self, location: Location) -> bool:
        return location.suffix in self.suffixes

    @abstractmethod
    def read(self, location: Location) -> Contents | Source:
        """Return `Contents`, of which `write` makes any copies, or a `Source`, which can keep a file's other bytes."""

    def write(self, contents: Contents, out: Path) -> None:
        """Make a new file or folder. Leave out what `cannot_hold` names."""
        raise UsageError(f"the format {self.name} is only read")

    def data(self, contents: Contents) -> Any:
        """What `write` would make, as data in memory. For a format of JSON objects, that is a list of dicts."""
        if not {".json", ".jsonl"}.intersection(self.suffixes):
            raise UsageError(f"the format {self.name} has no form in memory: name an output")
        return json_objects(written_text(lambda out: self.write(contents, out)))

    def cannot_hold(self, contents: Contents) -> list[str]:
        """What `write` would lose, each as a phrase such as "the column 'lemma'"."""
        return [phrase for kind, phrase in extras_of(contents) if kind not in self.holds]

    @property
    def is_written(self) -> bool:
        return type(self).write is not Format.write


def written_text(write: Callable[[Path], None]) -> str:
    with TemporaryDirectory(prefix="noisybench-") as folder:
        write(file := Path(folder, "set"))
        return file.read_bytes().decode()


def json_objects(text: str) -> list[Any]:
    """Of one array, or of JSON Lines."""
    return json.loads(text) if text.startswith("[") else [json.loads(line) for line in text.split("\n") if line]


class ContentsSource(Source):
    """A set that its format read as `Contents`. A copy of it is written afresh."""

    def __init__(self, name: str, contents: Contents, format: Format, path: Path | None = None) -> None:
        self._contents, self._format = contents, format
        self.name, self.paths, self.samples = name, [path] if path else [], contents.samples
        self.description, self.suffixes = format.name, format.suffixes
        self.is_folder, self.has_images = not format.suffixes, contents.has_images

    def place(self, sample: int, element: int = 0) -> str:
        name = self._contents.details[sample].name
        return f"sample {sample + 1}" if name is None else str(name)

    def contents(self) -> Contents:
        return self._contents

    def check_output_name(self, out: Path) -> None:
        """A copy that is written afresh must not lose what the set has."""
        super().check_output_name(out)
        if not self._format.is_written:
            raise UsageError(f"the format {self._format.name} is only read: convert {self.name} first")
        if lost := [*self._contents.left_out, *self._format.cannot_hold(self.contents())]:
            raise UsageError(f"a copy of {self.name} would lose {lost[0]}: convert it first")

    def write(self, relabelled: Samples, out: Path) -> None:
        self._format.write(self.contents().with_samples(relabelled), out)

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        self._format.write(self.contents().take(chosen), out)
