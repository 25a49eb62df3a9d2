"""Tidying and checking the arguments that several commands share."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from noisybench.core.errors import UsageError
from noisybench.engine.store import Store
from noisybench.formats.memory import is_record
from noisybench.formats.reading import Data, is_path

Names = str | Path | Iterable[str | Path]


def as_list(names: Names) -> list[str]:
    """One name or several, without repeats."""
    if isinstance(names, str | Path):
        return [str(names)]
    return list(dict.fromkeys(map(str, names)))


def as_sets(sets: Data | Iterable[Data]) -> list[Data]:
    """One set or several. A list of dicts is one, unless they hold images' labels. A repeated path counts once."""
    is_several = isinstance(sets, list | tuple | set | Iterator)
    listed: list[Data] = list(sets) if is_several else [sets]
    if is_several and listed and is_record(listed[0]):
        return [listed]
    return as_list(listed) if all(map(is_path, listed)) else listed


def check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise UsageError(f"--{name} must be at least 1, not {count}")


def is_backbone(spec: str, wanted: str | None) -> bool:
    """A backbone may be named without its parameters. None stands for any."""
    return wanted in (None, spec, spec.partition("[")[0])


def stores_in(out: str | Path) -> list[Store]:
    if not (stores := list(Store.find(Path(out)))):
        raise UsageError(f"{out} has no results: make some with `noisybench run`, or name their folder with --out")
    return stores
