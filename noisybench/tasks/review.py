"""What each task says about a user's labels: how a change is found, applied, diagnosed and drawn.

No `task.py` imports this, or its own `review.py`, so editing them makes no record stale.
"""

from __future__ import annotations

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple
from unicodedata import normalize

import numpy as np

from noisybench.core.samples import Samples

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNLABELLED = "unlabelled"


Scene = dict[str, Any]
"""One sample as JSON, for the review page. Its "type" names the function of the page's cards.js that draws it."""


class Edit(NamedTuple):
    """All that is needed to make one change to a sample.

    `before` and `after` name the labels from `position` on, with None for no label. In a mask they name one class
    each, and `pixels` says where.
    """

    before: tuple[str | None, ...]
    after: tuple[str | None, ...]
    position: int = 0
    pixels: bytes = b""


class Kind(StrEnum):
    """What a change does."""

    ADDED = "added"
    REMOVED = "removed"
    RELABELLED = "relabelled"
    BOUNDARY = "boundary"
    FILLED = "filled"
    SPECK = "speck"
    RESPELT = "respelt"


class Change(NamedTuple):
    """Some elements of one sample whose labels changed. Only text has `text`."""

    confidence: float
    sample: int
    edit: Edit
    kind: Kind
    elements: int
    text: str = ""


class Suspect(NamedTuple):
    """A label that may be wrong."""

    suspicion: float
    sample: int
    label: str
    text: str = ""
    position: int = 0


class ErrorCounts(NamedTuple):
    """Wrong entities, pixels or images, by the kind of error."""

    boundaries: int = 0
    missing: int = 0
    wrong_class: int = 0
    spurious: int = 0


class Review(ABC):
    has_text: ClassVar[bool] = False
    """Whether changes and suspects have words, and a position in their sample."""
    trial_amount: ClassVar[int]
    """How much data is enough to tell two backbones apart, in the unit of `amounts`."""
    enough_gold: ClassVar[str]
    """How much to ask a user for."""

    def amounts(self, samples: Samples) -> np.ndarray:
        """How much work each sample is to a backbone. All images count alike, since backbones resize them."""
        return np.ones(len(samples), dtype=np.int64)

    def fit_seconds(self, samples: Samples, on_encoded: bool) -> float:
        """A rough guess of how long one fit takes on a CPU: from nothing, or of a head on a frozen encoder's outputs.

        Networks on images take a set number of steps, whatever the data.
        """
        return 5.0 if on_encoded else 30.0

    def shrunk(self, sets: Sequence[Samples], side: int) -> list[Samples] | None:
        """Where elements are pixels, the sets with images of about `side` pixels a side. None if that saves nothing."""
        return None

    def category_of(self, classes: tuple[str, ...]) -> list[str | None]:
        """For each class, what a user would call it. None is for a class that only means "nothing here"."""
        return list(classes)

    def categories(self, classes: tuple[str, ...]) -> list[str]:
        return [name for name in dict.fromkeys(self.category_of(classes)) if name is not None]

    def classes_with(self, classes: tuple[str, ...], names: Iterable[str]) -> tuple[str, ...]:
        """The same classes, followed by those that it takes to have these labels too."""
        return tuple(dict.fromkeys([*classes, *names]))

    def tidied(self, before: Samples, labels: np.ndarray) -> np.ndarray:
        """The new labels, spelt validly around each change."""
        return labels

    @abstractmethod
    def changes(self, before: Samples, after: np.ndarray, confidence: np.ndarray) -> Iterator[Change]:
        """In reading order. Each changed element is in exactly one."""

    def covered(self, edit: Edit, size: int) -> slice | np.ndarray:
        """The elements that an edit is about, in a sample of this size. Raises ValueError if it has no such ones."""
        end = edit.position + len(edit.before)
        if end > size:
            raise ValueError("the edit runs past the end of the sample")
        return slice(edit.position, end)

    def kept_apart(self, before: Samples, labels: np.ndarray, made: Sequence[tuple[int, Edit]]) -> np.ndarray:
        """The labels after these edits, each with its sample, mended where one meets a change that was not made."""
        return labels

    @abstractmethod
    def checksum(self, samples: Samples, index: int, place: str) -> int:
        """Tells this sample with these labels from any other. Users' tables hold it, so it must never change."""

    @abstractmethod
    def suspects(self, samples: Samples, suspicion: np.ndarray, among: np.ndarray, count: int) -> list[Suspect]:
        """The `count` worst, worst first. Only the elements that are true in `among` are under suspicion."""

    def expected_loss(self, samples: Samples, chances: np.ndarray) -> np.ndarray:
        """How bad each sample's labels are, if each is wrong with these chances. Here, how many are wrong."""
        return np.add.reduceat(chances, samples.offsets[:-1], dtype=float)

    @abstractmethod
    def error_counts(self, given: Samples, truth: Samples) -> ErrorCounts: ...

    @abstractmethod
    def scenes(self, before: Samples, after: Samples, chosen: Sequence[int], room: int) -> Iterator[Scene]:
        """One for each chosen sample. All their pictures together take no more than `room` bytes."""

    def suits_a_sheet(self, samples: Samples, index: int) -> bool:
        return True

    @abstractmethod
    def sheet(self, versions: dict[str, Samples]) -> Figure:
        """A few samples under each of several labellings."""


def label_names(samples: Samples) -> np.ndarray:
    """Indexed by a label, IGNORE included, it gives that label's name."""
    return np.array([*samples.classes, UNLABELLED], dtype=object)


@lru_cache(maxsize=8)
def edit_names(classes: tuple[str, ...]) -> np.ndarray:
    """As `label_names`, with None for IGNORE, since a class may be called "unlabelled" too."""
    return np.array([*classes, None], dtype=object)


def checksum_of(*texts: str | None, numbers: np.ndarray | Sequence[int] = ()) -> int:
    joined = normalize("NFC", "\0".join(text or "" for text in texts))
    return zlib.crc32(np.asarray(numbers, dtype="<u4").tobytes(), zlib.crc32(joined.encode(errors="surrogatepass")))


def labels_of(samples: Samples, index: int) -> np.ndarray:
    return samples.labels[samples.offsets[index] : samples.offsets[index + 1]]


def highest(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of the highest values, highest first. Equal ones keep their order."""
    return np.argsort(-values, kind="stable")[:count]
