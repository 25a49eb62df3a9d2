"""Walking and copying users' folders, which may hold links."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from noisybench.core.errors import UsageError


def real_path(path: Path) -> Path:
    """Where the path leads, whether or not anything is there."""
    try:
        path.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise UsageError(f"{path} leads into a loop of links") from None
        if error.errno not in (errno.ENOENT, errno.ENOTDIR):
            raise UsageError(f"cannot reach {path}: {error.strerror}") from None
    return Path(os.path.realpath(path))


def entries_below(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Files and folders, through links too. A folder comes before its content."""
    here = real_path(folder)
    if any(visited.is_relative_to(here) for visited in above):
        raise UsageError(f"{folder} links to a folder that holds it, which makes a loop: remove the link")
    try:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda entry: entry.name)
    except OSError as error:
        raise UsageError(f"cannot read {folder}: {error.strerror}") from None
    for entry in entries:
        path = folder / entry.name
        is_folder = real_path(path).is_dir() if entry.is_symlink() else entry.is_dir()
        yield path
        if is_folder:
            yield from entries_below(path, (*above, here))


def files_below(folder: Path) -> list[Path]:
    return [path for path in entries_below(folder) if not path.is_dir()]


def places_of(path: Path) -> set[Path]:
    """Where a file's or folder's content really lies: at the path, and wherever the links inside it lead."""
    links = filter(Path.is_symlink, entries_below(path)) if path.is_dir() else ()
    return {real_path(each) for each in (path, *links)}


def copy_tree(source: Path, target: Path, leave_out: frozenset[Path] = frozenset()) -> None:
    """Without permissions, since the copy of a read-only folder must be writable. Broken links are left out."""
    target.mkdir(exist_ok=True)
    for path in entries_below(source):
        if path.is_dir():
            (target / path.relative_to(source)).mkdir(exist_ok=True)
        elif path.is_file() and path not in leave_out:
            shutil.copyfile(path, target / path.relative_to(source))


def copy_files(source: Path, names: Iterable[str | Path], target: Path) -> None:
    """Each file keeps its path within the folder."""
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)
