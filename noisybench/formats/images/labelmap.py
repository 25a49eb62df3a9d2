"""labelmap.txt, in which CVAT names the colours of its masks, and PASCAL VOC's colours."""

import re
from collections.abc import Mapping
from pathlib import Path

from noisybench.core.errors import UsageError
from noisybench.formats.file_bytes import decode, read_bytes
from noisybench.formats.source import BOM, quoted

NAME = "labelmap.txt"
HEADER = "# label:color_rgb:parts:actions"
LINE = re.compile(r"(?P<name>.+?)\s*:\s*(?P<colour>\d+\s*,\s*\d+\s*,\s*\d+|(?=:[^:]*:))\s*(:[^:]*){0,2}")
"""A name may hold colons. The colour may be empty, and then follows from the line's position."""


def voc_colour(index: int) -> int:
    """PASCAL VOC's palette, which most tools write, deals an index's bits out to red, green and blue in turn."""
    return sum((index >> bit & 1) << (23 - 8 * (bit % 3) - bit // 3) for bit in range(24))


def lines_of(path: Path, encoding: str | None) -> list[str]:
    return [line.strip() for line in decode(path, read_bytes(path), encoding).lstrip(BOM).splitlines()]


def is_labelmap(lines: list[str]) -> bool:
    """Other tools give the same name to other files."""
    return HEADER in lines or any(re.search(r":\d+,\d+,\d+:[^:]*:", line) for line in lines)


def read_labelmap(path: Path, lines: list[str]) -> dict[int, str]:
    """Each colour's class, in the order of their indices."""
    names: dict[int, str] = {}
    for number, line in enumerate(lines, start=1):
        if not line or line.startswith("#"):
            continue
        where, match = f"{path}, line {number}", LINE.fullmatch(line)
        if not match:
            raise UsageError(f"{where}: expected a name and a colour, such as 'road:128,64,128::'")
        colour = _packed(match["colour"], where) if match["colour"] else voc_colour(len(names))
        if colour in names:
            raise UsageError(f"{where}: {quoted(match['name'])} has the colour of {quoted(names[colour])}")
        # CVAT's name for PASCAL VOC's void.
        names[colour] = "ignore" if match["name"] == "ignored" else match["name"]
    if not names:
        raise UsageError(f"{path} names no class")
    return names


def _packed(colour: str, where: str) -> int:
    channels = [int(text) for text in colour.split(",")]
    if max(channels) > 255:
        raise UsageError(f"{where}: red, green and blue are whole numbers from 0 to 255, not {max(channels)}")
    return int.from_bytes(channels)


def check_spellable(name: str) -> None:
    match = LINE.fullmatch(f"{name}:0,0,0::")
    if not match or match["name"] != name.strip() or name.startswith("#") or len(name.splitlines()) > 1:
        raise UsageError(f"{NAME} cannot hold the class {quoted(name)}: rename it")


def write_labelmap(path: Path, names: Mapping[int, str]) -> None:
    path.write_bytes(text_of(names).encode())


def text_of(names: Mapping[int, str]) -> str:
    lines = [f"{name}:{','.join(map(str, colour.to_bytes(3)))}::" for colour, name in names.items()]
    return "\n".join([HEADER, *lines, ""])
