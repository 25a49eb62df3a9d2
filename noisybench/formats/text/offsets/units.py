"""What a file's offsets count. Python counts an emoji as one character, and JavaScript as two."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate
from unicodedata import normalize

import regex

from noisybench.formats.source import quoted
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


def is_plain(text: str) -> bool:
    """Whether all units agree on it."""
    return text.isascii() and "\r\n" not in text


def offsets_in(text: str, unit: str) -> Sequence[int]:
    """The offset of each code point, and of the text's end."""
    if unit == CODE_POINTS or is_plain(text):
        return range(len(text) + 1)
    return list(accumulate(WIDTHS[unit](text), initial=0))


def located(span: Span, text: str, offsets: Sequence[int]) -> Span:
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


def to_code_points(passage: Passage) -> None:
    """Raises BadRecord."""
    offsets = offsets_in(passage.text, passage.unit)
    for labelling in passage.labellings:
        labelling.spans[:] = [located(span, passage.text, offsets) for span in labelling.spans]
    if not isinstance(offsets, range):
        passage.tokens = [(bisect_left(offsets, start), bisect_left(offsets, end)) for start, end in passage.tokens]
        passage.sentences = [bisect_left(offsets, start) for start in passage.sentences]
