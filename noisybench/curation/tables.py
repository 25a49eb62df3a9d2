"""The table of the labels that `correct` kept but doubts."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from noisybench.core.result import Result
from noisybench.core.samples import IGNORE
from noisybench.curation.overlap import Overlap
from noisybench.formats.source import Source
from noisybench.formats.spreadsheet import write_spreadsheet
from noisybench.tasks import review_of
from noisybench.tasks.review import Suspect

MOST_SUSPECTS = 1000
SUSPECT_COLUMNS = ["suspicion", "sample", "place", "label"]
TEXT_COLUMNS = ["text", "position"]


def suspects_of(indices: np.ndarray, overlap: Overlap, result: Result | None) -> list[Suspect]:
    """Of a set's samples at `indices`. Changed labels are in the other table, and gold's are beyond doubt."""
    if result is None:
        return []
    given, in_set = overlap.rest, indices[overlap.unshared]
    is_kept = (result.labels == given.labels) & (given.labels != IGNORE)
    suspects = review_of(given.task).suspects(given, result.suspicion, is_kept, MOST_SUSPECTS)
    return [suspect._replace(sample=int(in_set[suspect.sample])) for suspect in suspects]


def suspects_table(source: Source, suspects: Iterable[Suspect]) -> pd.DataFrame:
    """Worst first."""
    worst = sorted(suspects, key=lambda suspect: -suspect.suspicion)[:MOST_SUSPECTS]
    return _table(source, [_row(source, suspect) for suspect in worst], SUSPECT_COLUMNS)


def _row(source: Source, item: Suspect) -> dict[str, object]:
    """For people, samples and positions count from 1."""
    place = source.place(item.sample, item.position)
    return item._asdict() | {"sample": item.sample + 1, "place": place, "position": item.position + 1}


def _table(source: Source, rows: list[dict[str, object]], columns: list[str]) -> pd.DataFrame:
    has_text = review_of(source.task).has_text
    return pd.DataFrame(rows, columns=columns + TEXT_COLUMNS if has_text else columns)


def write_table(table: pd.DataFrame, path: Path) -> None:
    write_spreadsheet(path, list(table.columns), table.itertuples(index=False))
