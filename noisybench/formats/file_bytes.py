"""Reading, decoding and writing a file's bytes."""

import gzip
import zlib
from contextlib import suppress
from pathlib import Path

from noisybench.core.errors import UsageError
from noisybench.formats.source import BOM, MAX_FILE_BYTES, NeedsOption

GZIP_START = b"\x1f\x8b"


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Unpacked if it is gzipped. Nothing is read past the limit, since a small gzip file can hold gigabytes."""
    try:
        with path.open("rb") as file:
            is_gzip = file.peek(2).startswith(GZIP_START)
            content = (gzip.GzipFile(fileobj=file) if is_gzip else file).read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if len(content) > limit:
        raise UsageError(f"{path} is over the limit of {limit // 10**6:,} MB" + (" once unpacked" if is_gzip else ""))
    return content


def write_bytes(path: Path, content: bytes) -> None:
    path.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)


def decode(path: Path, content: bytes, encoding: str | None) -> str:
    """A byte-order mark stays in the text, so that it can be written back."""
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise UsageError(f"--encoding {encoding} is not a known encoding") from None
    except UnicodeError as error:
        raise _undecodable(path, content, encoding, getattr(error, "start", 0)) from None
    if "\0" in text[:100]:  # UTF-16 can pass for any 8-bit encoding.
        raise _undecodable(path, content, encoding, 0)
    return text


def garbles_utf8(encoding: str, content: bytes) -> bool:
    """Whether this is UTF-8, and other text in `encoding`. Beyond ASCII, other text hardly ever passes for UTF-8."""
    try:
        return not content.isascii() and content.decode("utf-8-sig") != content.decode(encoding).removeprefix(BOM)
    except (UnicodeError, LookupError):
        return False


def _undecodable(path: Path, content: bytes, encoding: str | None, position: int) -> UsageError:
    line = content.count(b"\n", 0, position) + 1
    cause = f"{path}, line {line}, is not {encoding or 'UTF-8'} text"
    # The example must be one that works: the first to give lines or a BOM, and no NUL, which no text has.
    for example in ("utf-8", "cp1252", "latin-1", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        with suppress(UnicodeError):
            text = content.decode(example)
            is_plausible = example[:5] not in ("utf-1", "utf-3") or "\n" in text or text.startswith(BOM)
            if "\0" not in text[:100] and is_plausible:
                return NeedsOption(f"{cause}: name its encoding, as in --encoding {example}", "encoding", example)
    return UsageError(f"{cause}, nor in any other format that is read")
