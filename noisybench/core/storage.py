"""Where files live, and how they are written so that a crash never leaves half of one."""

import os
import re
import shutil
import socket
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

SCRATCH_NAME = re.compile(r"\.noisybench-(?P<host>[0-9a-f]{8})-(?P<process>\d{1,9})-[0-9a-f]{32}\.part.*")
LONGEST_WRITE_SECONDS = 24 * 60 * 60


def cache_folder() -> Path:
    """$NOISYBENCH_CACHE, or else the user's cache folder."""
    return Path(os.environ.get("NOISYBENCH_CACHE") or user_cache_path("noisybench"))


def _host() -> str:
    return f"{zlib.crc32(socket.gethostname().encode()):08x}"


@contextmanager
def scratch(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Yield a hidden name for a file or folder, which is removed afterwards.

    A process that is killed cannot remove it, so the next write into the folder does.
    """
    _remove_abandoned(folder)
    path = folder / f".noisybench-{_host()}-{os.getpid()}-{uuid.uuid4().hex}.part{suffix}"
    try:
        yield path
    finally:
        _remove(path)


def _remove_abandoned(folder: Path) -> None:
    import psutil

    with suppress(OSError), os.scandir(folder) as entries:
        for name in filter(None, (SCRATCH_NAME.fullmatch(entry.name) for entry in entries)):
            path = folder / name[0]
            with suppress(OSError):
                has_died = name["host"] == _host() and not psutil.pid_exists(int(name["process"]))
                # Of another machine's writes, only the age can be seen.
                if has_died or time.time() - path.lstat().st_mtime > LONGEST_WRITE_SECONDS:
                    _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        for folder, _, _ in os.walk(path):
            Path(folder).chmod(0o700)  # Nothing can be deleted from a read-only folder.
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary file name that replaces `path`, and takes its mode, once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch(path.parent, path.suffix) as temporary:
        mode = None
        with suppress(FileNotFoundError):
            mode = path.stat().st_mode
            temporary.touch(0o600)  # What replaces a private file is private from the start.
        yield temporary
        if mode is not None:
            temporary.chmod(mode)
        temporary.replace(path)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(text.encode())
