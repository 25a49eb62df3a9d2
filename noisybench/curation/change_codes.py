"""A change as one word of ASCII, which no spreadsheet takes for a number, a date or a formula.

Users keep these with their decisions, so each format must stay readable. Format 1 is described in docs/review.md.
"""

from __future__ import annotations

import base64
import re
import zlib
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from noisybench.tasks.review import Edit

FORMAT = 1
VERSION = re.compile(r"v(\d+):")
FORMAT_1 = re.compile(r"v1:([1-9]\d*):([0-9a-f]{8}):([1-9]\d*):([^:]*):([^:]*):([^:]*):([0-9a-f]{4})")


class Code(NamedTuple):
    """`checksum` is of the sample as it was before any change."""

    sample: int
    checksum: int
    edit: Edit

    def __str__(self) -> str:
        edit = self.edit
        labels = f"{_spelt(edit.before)}:{_spelt(edit.after)}"
        pixels = base64.b64encode(edit.pixels).decode()
        body = f"v{FORMAT}:{self.sample + 1}:{self.checksum:08x}:{edit.position + 1}:{labels}:{pixels}"
        return f"{body}:{_seal(body)}"

    @classmethod
    def parse(cls, text: str) -> Code:
        """Raises ValueError, with a cause that reads on from "the change"."""
        if (version := VERSION.match(text)) and int(version[1]) > FORMAT:
            raise ValueError(f"has format {version[1]}, and this release reads up to {FORMAT}: upgrade noisybench")
        match = FORMAT_1.fullmatch(text)
        if not match or match[7] != _seal(text.rpartition(":")[0]):
            raise ValueError("is missing, cut short or edited: copy it from the table that `correct` wrote")
        sample, checksum, position, before, after, pixels, _ = match.groups()
        edit = Edit(_labels(before), _labels(after), int(position) - 1, base64.b64decode(pixels))
        return cls(int(sample) - 1, int(checksum, 16), edit)


def _seal(body: str) -> str:
    """Shows an edit by accident, such as a "replace all" in a spreadsheet."""
    return f"{zlib.crc32(body.encode()) & 0xFFFF:04x}"


@lru_cache(maxsize=4096)
def _spelt(labels: tuple[str | None, ...]) -> str:
    return "+".join("?" if name is None else quote(name, safe="", errors="surrogatepass") for name in labels)


@lru_cache(maxsize=4096)
def _labels(spelt: str) -> tuple[str | None, ...]:
    return tuple(None if name == "?" else unquote(name, errors="surrogatepass") for name in spelt.split("+"))
