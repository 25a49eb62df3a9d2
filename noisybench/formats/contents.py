"""A set apart from any format: what one format hands to another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from noisybench.core.samples import Samples


@dataclass(frozen=True)
class Details:
    """What a file says about one sample, besides its input and its labels."""

    name: str | int | None = None
    """A sentence's id, or an image's path within its set, such as `city/a.png`."""
    document: str | int | None = None
    text: str | None = None
    """A sentence as it was typed."""
    offsets: Sequence[tuple[int, int]] | None = None
    """With `text`: each token's start and end in it, counted as Python counts characters."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The sample's other fields, as JSON values."""
    columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Other fields that have a value for each token, such as lemmas. POS tags are in the samples' vocabulary."""
    image: Path | bytes | None = None
    """The image's own file, which is copied rather than encoded again."""
    continues: bool = False
    """Whether `text` goes on from that of the sample before, as both were cut from one text."""


@dataclass(frozen=True, eq=False)
class Contents:
    """A set apart from any format: its samples, and all else that a format can read or write of it."""

    samples: Samples
    details: Sequence[Details] = ()
    """One for each sample. If none are given, they are empty."""
    colours: Mapping[str, tuple[int, int, int]] = field(default_factory=dict)
    """Red, green and blue, by class."""
    has_images: bool = True
    """False for labels that came without their images. The samples then have blank ones."""
    left_out: Sequence[str] = ()
    """What the set had that is not here, each as a phrase such as "3 overlapping spans"."""

    def __post_init__(self) -> None:
        if not self.details:
            object.__setattr__(self, "details", [Details()] * len(self.samples))
        if len(self.details) != len(self.samples):
            raise ValueError(f"expected details for {len(self.samples)} samples, got {len(self.details)}")

    def take(self, chosen: Sequence[int]) -> Contents:
        return replace(self, samples=self.samples.take(chosen), details=[self.details[index] for index in chosen])

    def with_samples(self, samples: Samples) -> Contents:
        """With the labels and classes of these samples, and no further labellings."""
        own = self.samples
        return replace(self, samples=Samples(own.task, own.inputs, samples.labels, samples.classes))
