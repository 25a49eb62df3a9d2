from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from noisybench.commands.arguments import Names, as_list
from noisybench.core.errors import UsageError
from noisybench.curation.applying import Applier
from noisybench.curation.decisions import Decisions
from noisybench.engine.registry import Registry
from noisybench.formats.format import Format
from noisybench.formats.output import check_outputs, replacing
from noisybench.formats.parts import in_parts
from noisybench.formats.reading import Data, announce, count, read_all
from noisybench.formats.source import Part, ReadInParts, Source
from noisybench.formats.trees import real_path

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Applied:
    """How many of the table's changes were made, were rejected, and were left out because they had no decision.

    `unwritable` counts accepted changes that the format cannot hold without others that were not accepted. Without an
    `out`, `data` is the corrected set.
    """

    out: Path | None
    data: Any
    applied: int
    rejected: int
    undecided: int
    unwritable: int
    report: str


def apply(
    noisy: Data,
    changes: str | Path | pd.DataFrame,
    out: str | Path | None = None,
    *,
    force: bool = False,
    plugins: Names = (),
    **options: Any,
) -> Applied:
    """Write the noisy set with the accepted changes. If no change has a decision, all of them are made.

    `changes` is the table of `correct`, as a file or a data frame. `options` are those of `ReadOptions`.
    """
    decisions, reading = Decisions.read(changes), ReadInParts.of(options)
    (source,) = read_all([noisy], reading, Registry(as_list(plugins)).all(Format))
    if out is not None:
        _check_output(Path(out), source, changes, force)
    # Changes name their classes, so it does not matter which is the background. It may be one that only gold had.
    (given,) = in_parts([source], replace(reading, background=None), images=out is None)
    applier = Applier(source, given.classes, decisions)
    source.check_can_hold(applier.classes)
    if out is None:
        indices = np.arange(len(source))
        data = source.data(applier.applied(indices, given.take(indices)))
    else:
        data, parts = None, (Part(indices, applier.applied(indices, samples)) for indices, samples in given)
        with replacing(Path(out)) as temporary:
            source.write_parts(parts, temporary)
    announce([source])
    return _outcome(decisions, applier.unwritable, None if out is None else Path(out), data)


def _check_output(out: Path, source: Source, changes: str | Path | pd.DataFrame, force: bool) -> None:
    if isinstance(changes, str | Path) and real_path(Path(changes)).is_relative_to(real_path(out)):
        raise UsageError(f"writing {out} would change the input {changes}: choose another output")
    check_outputs(out, [source], force)


def _outcome(decisions: Decisions, unwritable: int, out: Path | None, data: Any) -> Applied:
    accepted, rejected, undecided = map(decisions.count, (True, False, None))
    rest = f"Left out {rejected:,} rejected and {undecided:,} undecided."
    if decisions.are_all_open:
        accepted, undecided, rest = undecided, 0, "The table has no decisions, so all count as accepted."
    applied = accepted - unwritable
    lines = [f"Corrected set: {out}"] if out else []
    lines.append(f"Made {applied:,} of {count(len(decisions.rows), 'change')}. {rest}")
    if unwritable:
        lines.append(
            f"Could not make {count(unwritable, 'accepted change')}: the format labels a text wholly or not at all, "
            "so accept all the changes that fill one."
        )
    return Applied(out, data, applied, rejected, undecided, unwritable, "\n".join(lines))
