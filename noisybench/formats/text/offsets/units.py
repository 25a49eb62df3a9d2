"""What a file's offsets count. Python counts an emoji as one character, and JavaScript as two."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate
from unicodedata import normalize

import regex

from noisybench.core.errors import unknown
from noisybench.formats.source import NeedsOption, quoted
from noisybench.formats.text.cutting import UNSPACED
from noisybench.formats.text.offsets.layout import BadRecord, Passage, Span

CODE_POINTS = "code-points"
GRAPHEME = regex.compile(r"\X")
WIDTHS: dict[str, Callable[[str], list[int]]] = {
    CODE_POINTS: lambda text: [1] * len(text),
    "utf-16": lambda text: [1 + (character > "\uffff") for character in text],
    "graphemes": lambda text: [width for each in GRAPHEME.findall(text) for width in [0] * (len(each) - 1) + [1]],
    "utf-8": lambda text: [len(character.encode(errors="surrogatepass")) for character in text],
}
"""How much each code point adds to an offset."""
_SPACED = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}--\p{{Hangul}}]"  # Korean joins its particles to names.
INSIDE_A_WORD = regex.compile(rf"(?<={_SPACED}){_SPACED}|\p{{M}}", regex.V1)
IMPOSSIBLE = 1_000
"""The doubt about a span that cannot be right. An edge at an odd place counts 1."""
CLEAR_LEAD = 4
FEW_SPANS = 3


def is_plain(text: str) -> bool:
    """Whether all units agree on it."""
    return text.isascii() and "\r\n" not in text


def offsets_in(text: str, unit: str) -> Sequence[int]:
    """The offset of each code point, and of the text's end."""
    if unit == CODE_POINTS or is_plain(text):
        return range(len(text) + 1)
    return list(accumulate(WIDTHS[unit](text), initial=0))


def _located(span: Span, text: str, offsets: Sequence[int]) -> Span:
    """In code points. Raises BadRecord."""
    if not 0 <= span.start <= span.end <= offsets[-1]:
        raise BadRecord(f"the span from {span.start} to {span.end} is not within the text, which ends at {offsets[-1]}")
    start, end = span.start, span.end
    if not isinstance(offsets, range):
        start, end = bisect_left(offsets, start), bisect_left(offsets, end)
        if (offsets[start], offsets[end]) != (span.start, span.end):
            raise BadRecord(f"the span from {span.start} to {span.end} cuts a character in two")
    covered = text[start:end]
    if span.text and span.text != covered and _bare(span.text) != _bare(covered):
        raise BadRecord(f"the span from {span.start} to {span.end} covers {quoted(covered)}, not {quoted(span.text)}")
    return span if (start, end) == span[:2] else span._replace(start=start, end=end)


def _bare(text: str) -> str:
    """Label Studio trims a span's text, and spells a line break in it as a backslash and an n."""
    return normalize("NFC", "".join(text.replace("\\n", "").split()))


def to_code_points(passage: Passage, unit: str) -> None:
    """Raises BadRecord."""
    offsets = offsets_in(passage.text, unit)
    for labelling in passage.labellings:
        labelling.spans[:] = [_located(span, passage.text, offsets) for span in labelling.spans]
    if not isinstance(offsets, range):
        passage.tokens = [(bisect_left(offsets, start), bisect_left(offsets, end)) for start, end in passage.tokens]
        passage.sentences = [bisect_left(offsets, start) for start in passage.sentences]


def spans_of(passage: Passage) -> list[Span]:
    return [span for labelling in passage.labellings for span in labelling.spans]


def edges_inside_words(span: Span, text: str) -> int:
    return bool(INSIDE_A_WORD.match(text, span.start)) + bool(INSIDE_A_WORD.match(text, span.end))


class _Reading:
    """All spans in one unit, and how odd they look in it."""

    def __init__(self, passages: Sequence[Passage], unit: str) -> None:
        self.unit, self.extents, self.doubt = unit, list[tuple[int, int] | None](), 0
        for passage in passages:
            offsets = offsets_in(passage.text, unit)
            for span in spans_of(passage):
                self._add(span, passage.text, offsets)

    def _add(self, span: Span, text: str, offsets: Sequence[int]) -> None:
        try:
            span = _located(span, text, offsets)
        except BadRecord:
            self.extents.append(None)
            self.doubt += IMPOSSIBLE
            return
        self.extents.append((span.start, span.end))
        if not span.text:
            covered = text[span.start : span.end]
            self.doubt += edges_inside_words(span, text) + covered[:1].isspace() + covered[-1:].isspace()


def find_unit(name: str, passages: Sequence[Passage], usual: str, chosen: str | None) -> str:
    """The tool's `usual` unit, unless the spans clearly fit another. An unclear case is refused."""
    if chosen:
        if chosen not in WIDTHS:
            raise unknown("unit of offsets", chosen, list(WIDTHS))
        return chosen
    telling = [passage for passage in passages if not is_plain(passage.text)]
    expected = _Reading(telling, usual)
    if usual == CODE_POINTS and not expected.doubt:
        return usual
    readings = [expected]
    for unit in WIDTHS:
        if unit == CODE_POINTS or (expected.doubt and unit != usual):
            reading = _Reading(telling, unit)
            readings += [reading] if all(reading.extents != other.extents for other in readings) else []
    best, *others = sorted(readings, key=lambda reading: reading.doubt)
    if best is expected:
        # A tool keeps the offsets that it imported, and those mostly come from Python.
        rivals = [each for each in others if each.unit == CODE_POINTS and each.doubt == best.doubt]
    elif best.doubt % IMPOSSIBLE > len(best.extents) / 2:
        return usual
    else:
        rivals = [each for each in others if each.doubt < max(best.doubt + CLEAR_LEAD, 2 * best.doubt)]
    if rivals and best.doubt < IMPOSSIBLE:
        cause = (
            f"{name} has offsets that could count {best.unit} or {rivals[0].unit}, which differ on emoji and the like"
        )
        raise NeedsOption(f"{cause}: say which, as in --offsets {best.unit}", "offsets", best.unit)
    return best.unit


def check_fit(name: str, passages: Sequence[Passage], unit: str) -> None:
    """Offsets that count words, or include the end, put most spans inside words. A span's own text rules that out."""
    unproven = [(span, passage.text) for passage in passages for span in spans_of(passage) if not span.text]
    inside = [(span, text) for span, text in unproven if edges_inside_words(span, text)]
    if len(inside) >= FEW_SPANS and 2 * len(inside) > len(unproven):
        span, text = inside[0]
        cause = f"most spans of {name} cut through a word, as {quoted(text[span.start : span.end])} does"
        advice = f"offsets must count characters from 0, and end after the last. If they do, pass --offsets {unit}"
        raise NeedsOption(f"{cause}: {advice}", "offsets", unit)
