"""What the tools' records have in common, and what the reader of each tool's layout must provide."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from unicodedata import normalize

from noisybench.core.errors import UsageError
from noisybench.formats.source import NeedsOption, flag, quoted
from noisybench.formats.text.column_names import document_column
from noisybench.formats.text.cutting import Extent


class BadRecord(Exception):
    """Its message lacks the file and the place."""


class Span(NamedTuple):
    start: int
    end: int
    label: str
    item: int = -1
    """Its index in the record's list."""
    text: str | None = None
    """The characters that the record says it covers."""
    is_fixed: bool = False
    """Whether it has more to it than a tag can say, such as a relation or a second label."""


class Labelling(NamedTuple):
    """One annotator's spans in one text."""

    spans: list[Span]
    annotator: str = ""
    slot: int = 0
    """Which of the record's annotations it is."""


@dataclass(slots=True)
class Passage:
    """A text with its labellings. The first of them is the one that is read and written."""

    text: str
    labellings: list[Labelling]
    tokens: Sequence[Extent] = ()
    sentences: Sequence[int] = ()
    """Where each starts in the text, if the record says so."""
    document: str | int | None = None
    task: Hashable = None
    """Equal in the records that several annotators made of one text."""
    is_rejected: bool = False
    records: tuple[int, ...] = ()
    """Their indices in the file. The first has the first labelling."""
    unit: str = ""
    """What the first record's offsets count."""

    @property
    def spans(self) -> list[Span]:
        """Of all annotators."""
        return [span for labelling in self.labellings for span in labelling.spans]


class Layout(ABC):
    """Where one file's records keep their texts and spans."""

    description: str
    unit = "code-points"
    """What the tool counts its offsets in."""
    has_numbered_labels = False

    @abstractmethod
    def passage(self, record: Any) -> Passage:
        """With the offsets as they are stored. Raises BadRecord."""

    def start_writing(self) -> None:  # noqa: B027
        """Called before each output, so that equal labels give equal files."""

    @abstractmethod
    def items(self, record: Any, labelling: Labelling | None) -> list[Any]:
        """The record's own list of that labelling's spans, to be edited. For None, a new one is added to it."""

    @abstractmethod
    def new_item(self, record: Any, span: Span) -> Any:
        """The span, with all that the tool needs to import it."""

    @abstractmethod
    def relabel(self, item: Any, label: str) -> None: ...

    @abstractmethod
    def other_fields(self, record: Any) -> dict[str, Any]:
        """Those that another format could keep, with the record's `id`."""

    @abstractmethod
    def left_out(self, record: Any) -> Iterator[str]:
        """What another format would lose, each as a phrase."""


def checked_span(start: Any, end: Any, label: Any, item: int, text: Any, is_fixed: bool) -> Span:
    if type(start) is not int or type(end) is not int:
        raise BadRecord(f"a span's start and end must be whole numbers, not {start!r} and {end!r}")
    if type(label) not in (str, int) or not str(label).strip():
        raise BadRecord(f"the span from {start} to {end} needs a name as its label, not {label!r}")
    return Span(
        start, end, normalize("NFC", str(label).strip()), item, text if isinstance(text, str) else None, is_fixed
    )


def checked_text(fields: dict[str, Any], key: str) -> str:
    if not isinstance(text := fields.get(key), str):
        raise BadRecord(f"{quoted(key)} is missing, or not a text")
    return text


def checked_list(fields: dict[str, Any], key: str) -> list[Any]:
    """Empty if it is missing or null."""
    value = fields.get(key)
    if not isinstance(value, list | None):
        raise BadRecord(f"{quoted(key)} is not a list")
    return value or []


def own_list(fields: dict[str, Any], key: str) -> list[Any]:
    """It is added if it is missing or null."""
    fields[key] = fields.get(key) or []
    return fields[key]


def document_key(fields: dict[str, Any]) -> str:
    keys = list(fields)
    index = document_column(keys)
    return "" if index is None else keys[index]


def plain_passage(fields: dict[str, Any], text_key: str, document_key: str) -> Passage:
    """Without labels, but with the tokens and sentences that the record gives."""
    text, document = checked_text(fields, text_key), fields.get(document_key)
    sentences = [start for start, _ in extents(fields.get("sents"))]
    named = document if isinstance(document, str | int) and document != "" else None
    return Passage(text, [], extents(fields.get("tokens")), sentences, named)


def extents(items: Any) -> list[Extent]:
    """Empty unless each item has a start and an end."""
    try:
        return [(int(item["start"]), int(item["end"])) for item in items or ()]
    except (TypeError, KeyError, ValueError, OverflowError):
        return []


def span_fields_beyond(span: dict[str, Any], known: Sequence[str]) -> Iterator[str]:
    return (f"the spans' field {quoted(key)}" for key in span if key not in known)


def only_key(name: str, found: Sequence[str], what: str, option: str) -> str:
    """The one field that holds something, or a request to name it."""
    if not found:
        raise UsageError(f"{name} has no {what}: name the field with {flag(option)}")
    if len(found) > 1:
        listed = ", ".join(map(quoted, found))
        raise NeedsOption(
            f"{name} has {what} in {listed}: choose one, as in {flag(option)} {found[0]}", option, found[0]
        )
    return found[0]
