"""Checks on the parameters that corruptions share."""

from collections.abc import Sequence

import noisybench as nb


def check_rate(rate: float) -> None:
    if not 0 <= rate <= 1:
        raise nb.UsageError(f"a corruption's rate must be between 0 and 1, not {rate}")


def indices(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    for name in wanted:
        if name not in names:
            raise nb.unknown("class", name, names)
    return [names.index(name) for name in wanted]
