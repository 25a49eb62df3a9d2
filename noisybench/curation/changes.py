"""The table of changes that `correct` writes, and that people fill with their decisions."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from noisybench.core.samples import Samples
from noisybench.core.task import Task
from noisybench.curation.change_codes import Code
from noisybench.curation.tables import TEXT_COLUMNS
from noisybench.formats.source import Source
from noisybench.formats.spreadsheet import write_spreadsheet
from noisybench.tasks import review_of
from noisybench.tasks.review import UNLABELLED, Change

FIRST_COLUMNS = ["confidence", "sample", "place", "before", "after", "elements", "by"]
LAST_COLUMNS = ["kind", "decision", "change"]
LONGEST_CELL = 16_000
"""A spreadsheet's cell holds 32,767 characters, and counts an emoji as two."""
CONTINUED = "_"
"""Starts each further piece of a long code, so that it cannot pass for a number or a formula."""


class ListedChange(NamedTuple):
    """A change whose `sample` counts in the whole set. `by` is "gold" or "model"."""

    change: Change
    place: str
    by: str
    code: str


def list_changes(
    source: Source,
    indices: Sequence[int] | np.ndarray,
    before: Samples,
    after: Samples,
    confidence: np.ndarray,
    from_gold: Container[int],
) -> list[ListedChange]:
    """Of the source's samples at `indices`, which `before` holds. The lists of a set's parts can be joined."""
    review, listed = review_of(before.task), []
    checksum = cache(lambda index: review.checksum(before, index, source.place(int(indices[index]))))
    for change in review.changes(before, after.labels, confidence):
        sample = int(indices[change.sample])
        code = Code(sample, checksum(change.sample), change.edit)
        place, by = source.place(sample, change.edit.position), "gold" if sample in from_gold else "model"
        listed.append(ListedChange(change._replace(sample=sample), place, by, str(code)))
    return listed


def in_words(labels: Iterable[str | None]) -> str:
    """As the columns `before` and `after` show them."""
    return " ".join(UNLABELLED if name is None else name for name in labels)


def most_confident_first(listed: Iterable[ListedChange]) -> list[ListedChange]:
    return sorted(listed, key=lambda each: -each.change.confidence)


def changes_table(listed: Iterable[ListedChange], task: Task) -> pd.DataFrame:
    """Most confident first."""
    table = pd.DataFrame(map(_row, most_confident_first(listed)), columns=FIRST_COLUMNS + TEXT_COLUMNS + LAST_COLUMNS)
    return table if review_of(task).has_text else table.drop(columns=TEXT_COLUMNS)


def _row(listed: ListedChange) -> tuple[object, ...]:
    """For people, samples and positions count from 1."""
    change, edit = listed.change, listed.change.edit
    labels = in_words(edit.before), in_words(edit.after)
    first = change.confidence, change.sample + 1, listed.place, *labels, change.elements, listed.by
    return *first, change.text, edit.position + 1, change.kind.value, "", listed.code


def clipped(text: str) -> str:
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…"


def within_cells(table: pd.DataFrame) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The header and the rows to save. A long code runs on in the columns change_2, change_3 and so on."""
    columns = {name: table[name].tolist() for name in table.columns}
    for name in columns.keys() & {"before", "after", "text"}:
        columns[name] = list(map(clipped, columns[name]))
    codes = columns["change"]
    columns["change"] = [code[:LONGEST_CELL] for code in codes]
    for number, start in enumerate(range(LONGEST_CELL, max(map(len, codes), default=0), LONGEST_CELL), start=2):
        pieces = (code[start : start + LONGEST_CELL] for code in codes)
        columns[f"change_{number}"] = [piece and CONTINUED + piece for piece in pieces]
    return list(columns), list(zip(*columns.values(), strict=True))


def write_changes(table: pd.DataFrame, path: Path) -> None:
    write_spreadsheet(path, *within_cells(table))
