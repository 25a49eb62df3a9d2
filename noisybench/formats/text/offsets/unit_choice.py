"""Finding the unit of a file's offsets from how well its spans fit the text."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from noisybench.core.errors import unknown
from noisybench.formats.source import NeedsOption, quoted
from noisybench.formats.text.cutting import UNSPACED, Extent
from noisybench.formats.text.offsets.layout import BadRecord, Passage, Span
from noisybench.formats.text.offsets.units import CODE_POINTS, WIDTHS, is_plain, located, offsets_in

_SPACED = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}--\p{{Hangul}}]"  # Korean joins its particles to names.
INSIDE_A_WORD = regex.compile(rf"(?<={_SPACED}){_SPACED}|\p{{M}}", regex.V1)
IMPOSSIBLE = 1_000
"""The doubt about a span that cannot be right. A start or an end at an odd place counts 1."""
SHIFTED = 2
"""The doubt about a span that is odd at both ends."""
FEW_SPANS = 3
UNITS_OF_TOOLS = (CODE_POINTS, "utf-16", "graphemes")
"""One file can mix these, since a tool keeps the offsets that it imported."""


class Reading(NamedTuple):
    """Where some spans are if their offsets count in one unit, and how odd they look there."""

    unit: str
    extents: list[Extent | None]
    doubt: int

    @classmethod
    def of(cls, passages: Sequence[Passage], unit: str) -> "Reading":
        extents, doubt = list[Extent | None](), 0
        for passage in passages:
            offsets = offsets_in(passage.text, unit)
            for stored in passage.spans:
                try:
                    span = located(stored, passage.text, offsets)
                    extents.append((span.start, span.end))
                    doubt += _odd_edges(span, passage.text)
                except BadRecord:
                    extents.append(None)
                    doubt += IMPOSSIBLE
        return cls(unit, extents, doubt)


def _odd_edges(span: Span, text: str) -> int:
    """None is odd if the span's own text vouches for it."""
    covered = text[span.start : span.end]
    return 0 if span.text else _edges_inside_words(span, text) + covered[:1].isspace() + covered[-1:].isspace()


def _edges_inside_words(span: Span, text: str) -> int:
    return bool(INSIDE_A_WORD.match(text, span.start)) + bool(INSIDE_A_WORD.match(text, span.end))


def _ranked(passages: Sequence[Passage], units: Sequence[str]) -> list[Reading]:
    """The readings that differ, the best first. Among equals, the earlier unit stands first."""
    readings: list[Reading] = []
    for unit in dict.fromkeys(units):
        reading = Reading.of(passages, unit)
        if all(reading.extents != other.extents for other in readings):
            readings.append(reading)
    return sorted(readings, key=lambda reading: reading.doubt)


def _sure_unit(passage: Passage, usual: str) -> str | None:
    """The unit in which its spans fit perfectly, if they are shifted in each other."""
    best, *others = _ranked([passage], [usual, *UNITS_OF_TOOLS])
    return best.unit if not best.doubt and all(other.doubt >= SHIFTED for other in others) else None


def set_units(name: str, passages: Sequence[Passage], usual: str, chosen: str | None) -> None:
    """Each passage gets the file's unit, unless its own spans surely count in another."""
    if chosen and chosen not in WIDTHS:
        raise unknown("unit of offsets", chosen, list(WIDTHS))
    telling = [] if chosen else [passage for passage in passages if not is_plain(passage.text)]
    unit = chosen or _unit_of_file(name, telling, usual)
    for passage in passages:
        passage.unit = unit
    for passage in telling:
        if Reading.of([passage], unit).doubt >= SHIFTED:
            passage.unit = _sure_unit(passage, unit) or unit


def _unit_of_file(name: str, passages: Sequence[Passage], usual: str) -> str:
    """The tool's `usual` unit, unless the spans clearly fit another. An unclear case is refused."""
    expected = Reading.of(passages, usual)
    if usual == CODE_POINTS and not expected.doubt:
        return usual
    best, *others = _ranked(passages, [usual, *(WIDTHS if expected.doubt else [CODE_POINTS])])
    if best.unit == usual:
        # The offsets that a tool imported mostly come from Python.
        rivals = [each for each in others if each.unit == CODE_POINTS and each.doubt == best.doubt]
    elif best.doubt % IMPOSSIBLE > len(best.extents) / 2:
        return usual
    else:
        rivals = [each for each in others if each.doubt < max(best.doubt + 2 * SHIFTED, 2 * best.doubt)]
    if rivals and best.doubt < IMPOSSIBLE:
        unsure = [passage for passage in passages if not _sure_unit(passage, usual)]
        if len(_ranked(unsure, [best.unit, rivals[0].unit])) > 1:
            cause = f"the offsets of {name} could count {best.unit} or {rivals[0].unit}, which differ in its texts"
            raise NeedsOption(f"{cause}: say which, as in --offsets {best.unit}", "offsets", best.unit)
    return best.unit


def check_fit(name: str, passages: Sequence[Passage]) -> None:
    """Offsets that count words, or include the end, put most spans inside words. A span's own text rules that out."""
    unproven = [(span, passage) for passage in passages for span in passage.spans if not span.text]
    inside = [(span, passage) for span, passage in unproven if _edges_inside_words(span, passage.text)]
    if len(inside) >= FEW_SPANS and 2 * len(inside) > len(unproven):
        span, passage = inside[0]
        cause = f"most spans of {name} cut through a word, as {quoted(passage.text[span.start : span.end])} does"
        rule = "offsets must count characters from 0, and end after the last"
        raise NeedsOption(f"{cause}: {rule}. If they do, pass --offsets {passage.unit}", "offsets", passage.unit)
