"""Tidying and checking the arguments that several commands share."""

from collections.abc import Iterable
from pathlib import Path

from noisybench.core.errors import UsageError
from noisybench.engine.store import Store

Names = str | Path | Iterable[str | Path]


def as_list(names: Names) -> list[str]:
    """One name or several, without repeats."""
    if isinstance(names, str | Path):
        return [str(names)]
    return list(dict.fromkeys(map(str, names)))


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
