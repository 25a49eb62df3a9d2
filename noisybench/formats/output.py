"""Writing results without harming anything that the user has."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path

from noisybench.core.errors import UsageError
from noisybench.core.storage import scratch
from noisybench.formats.format import Format
from noisybench.formats.receipts import foreign_file, keep_receipt
from noisybench.formats.source import FORMAT_SUFFIXES, Source, format_suffix
from noisybench.formats.trees import places_of, real_path


def named_after(out: Path, ending: str) -> Path:
    """The path of a file that goes with `out`, such as OUT.changes.csv."""
    target = real_path(out)
    return target.parent / f"{target.name}.{ending}"


def output_format_of(out: Path | None, named: Format | None, formats: Sequence[Format]) -> Format:
    """The named one, or else the one among a task's formats that `out`'s ending stands for."""
    written, suffix = [each for each in formats if each.is_written], format_suffix(out) if out else ""
    if named and not named.is_written:
        raise UsageError(f"the format {named.name} is only read: choose among {_names(written)}")
    if named and suffix in FORMAT_SUFFIXES and suffix not in named.suffixes:
        ending = f"the ending {named.suffixes[0]}" if named.suffixes else "no ending"
        raise UsageError(f"{out} promises another format than {named.name}: give it {ending}")
    fitting = [named] if named else [each for each in written if suffix in each.suffixes]
    fitting = [each for each in fitting if f".{each.name}" == suffix] or fitting  # Several formats end in .jsonl.
    if len(fitting) != 1:
        raise UsageError(f"name the format with --output-format: {_names(fitting or written)}")
    return fitting[0]


def _names(formats: Sequence[Format]) -> str:
    return ", ".join(each.name for each in formats)


def check_outputs(
    out: Path, sources: Sequence[Source], force: bool, beside: Sequence[Path] = (), is_copy: bool = True
) -> None:
    """Refuse, before any work is done, an output that would touch an input, exists, or cannot be written.

    `beside` are further outputs. Each may become a file or a folder.
    If `is_copy`, `out` is to have the first source's format.
    """
    if is_copy and sources:
        sources[0].check_output_name(out)
    check_places([out, *beside], [path for source in sources for path in source.paths], force)


def check_places(outputs: Sequence[Path], read: Sequence[Path], force: bool) -> None:
    """What `check_outputs` does, for inputs that are no sets."""
    targets = [(path, real_path(path)) for path in outputs]
    inputs = [(path, place) for path in read for place in places_of(path)]
    for path, target in targets:
        for taken, place in inputs:
            if overlaps(target, place):
                raise UsageError(f"writing {path} would change the input {taken}: choose another output")
        if target.exists():
            _check_replaceable(path, target, force)
    for (path, target), (other, other_target) in combinations(targets, 2):
        if overlaps(target, other_target):
            raise UsageError(f"the outputs {path} and {other} overlap: choose separate places")
    for _, target in targets:
        _check_writable(target.parent)


def overlaps(a: Path, b: Path) -> bool:
    # Where letter case is ignored, one file has several names.
    return a.is_relative_to(b) or b.is_relative_to(a) or (a.exists() and b.exists() and a.samefile(b))


def _check_replaceable(path: Path, target: Path, force: bool) -> None:
    if Path.cwd().is_relative_to(target) or target.is_mount() or not (target.is_file() or target.is_dir()):
        raise UsageError(f"{path} is in the way: name a new file or folder as the output")
    if foreign := foreign_file(target):
        which = "it" if foreign == target else f"its {foreign.relative_to(target)}"
        raise UsageError(
            f"{path} exists, and {which} is not known as an unchanged output of noisybench, which alone --force "
            f"replaces: name another output, or delete {path} yourself"
        )
    if not force:
        raise UsageError(f"{path} exists: pass --force to replace it")


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(f"cannot write into {folder}: {error.strerror}") from None


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder. Once it is whole, it takes the place and the modes of `out`."""
    out = real_path(out)
    with scratch(out.parent) as folder:
        folder.mkdir(0o700)
        (folder / "new").mkdir()
        yield (made := folder / "new" / out.name)
        if out.exists():
            _copy_modes(out, made)
        # Only a file can take a file's place in one step.
        if out.exists() and (out.is_dir() or made.is_dir()):
            _swap(made, out, folder / "old")
        else:
            made.replace(out)
    keep_receipt(out)


def _copy_modes(old: Path, new: Path) -> None:
    for path in (*new.rglob("*"), new):
        before = old / path.relative_to(new)
        if before.exists() and before.is_dir() == path.is_dir():
            shutil.copymode(before, path)


def _swap(made: Path, out: Path, aside: Path) -> None:
    out.rename(aside)
    try:
        made.rename(out)
    except BaseException:
        aside.rename(out)
        raise
