"""Where a set is. Every format may look at it, and the file is still read only once."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from noisybench.core.errors import UsageError
from noisybench.formats.file_bytes import decode, read_bytes
from noisybench.formats.images.listing import SUFFIXES, refuse_unread
from noisybench.formats.source import MAX_LINES, ReadOptions, check_limit, format_suffix
from noisybench.formats.unread import refuse_by_signature

START = 5_000


@dataclass(frozen=True)
class Location:
    """A file or folder that a format is asked to recognise or read, with the user's reading options."""

    name: str
    """As the user gave it."""
    options: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def of_text(cls, name: str, text: str, options: ReadOptions) -> "Location":
        """A text that is in no file."""
        location = cls(name, options)
        vars(location).update(text=text, content=text.encode(errors="replace"))
        return location

    @property
    def path(self) -> Path:
        return Path(self.name)

    @property
    def suffix(self) -> str:
        """In lower case, and without `.gz`."""
        return format_suffix(self.path)

    @property
    def images(self) -> Path | None:
        """What `--images` names."""
        return Path(self.options.images) if self.options.images else None

    @cached_property
    def content(self) -> bytes:
        """The file, unpacked if it is gzipped. An image is refused."""
        if self.path.suffix.lower() in SUFFIXES:
            raise UsageError(f"{self.path} is one image: name the folder that holds the masks")
        refuse_unread(self.path)
        return read_bytes(self.path)

    @cached_property
    def text(self) -> str:
        """The file in the user's encoding, with its byte-order mark if it has one."""
        refuse_by_signature(self.path, self.content)
        text = decode(self.path, self.content, self.options.encoding)
        check_limit(self.path, max(text.count("\n"), text.count("\r")), "lines", MAX_LINES)
        return text

    @cached_property
    def start(self) -> str:
        """The first characters, by which to recognise a format. Empty for a folder, or a file that is not text."""
        try:
            return self.text[:START]
        except UsageError:
            return ""
