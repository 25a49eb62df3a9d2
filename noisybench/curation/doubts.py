"""The table of the samples whose labels may still be wrong after `correct`, whether it changed them or not."""

from __future__ import annotations

from collections.abc import Iterable
from heapq import nlargest
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from noisybench.core.result import Result
from noisybench.core.samples import IGNORE, Samples
from noisybench.curation.overlap import Overlap
from noisybench.formats.source import Source
from noisybench.tasks import review_of
from noisybench.tasks.review import highest

MOST_DOUBTED = 10_000


class Doubted(NamedTuple):
    """`doubt` is of the sample's new labels, and `suspicion` of the given ones. `changed` counts elements."""

    doubt: float
    suspicion: float
    sample: int
    changed: int
    text: str


def doubted_in(indices: np.ndarray, overlap: Overlap, result: Result | None, written: Samples) -> list[Doubted]:
    """Of a set's samples at `indices`, which got the `written` labels. Gold's are beyond doubt."""
    if result is None:
        return []
    in_set, found = indices[overlap.unshared], []
    new_labels = written.take(overlap.unshared).labels if len(overlap.shared) else written.labels
    for elements, given in overlap.rest.chunks():
        review, new = review_of(given.task), given.with_labels(new_labels[elements])
        is_changed = new.labels != given.labels
        suspicion = np.where(given.labels == IGNORE, 0, result.suspicion[elements].clip(0, 1))
        doubt = np.where(is_changed, 1 - result.confidence[elements], suspicion)
        doubts, suspicions = review.expected_loss(new, doubt), review.expected_loss(given, suspicion)
        changed = np.add.reduceat(is_changed, given.offsets[:-1], dtype=np.int64)
        for index in highest(doubts, MOST_DOUBTED).tolist():
            text = " ".join(given.inputs[index]) if review.has_text else ""
            scores = float(doubts[index]), float(suspicions[index])
            found.append(Doubted(*scores, int(in_set[index]), int(changed[index]), text))
        in_set = in_set[len(given) :]
    return found


def doubts_table(source: Source, doubted: Iterable[Doubted]) -> pd.DataFrame:
    """Worst first. For people, samples count from 1."""
    worst = nlargest(MOST_DOUBTED, doubted, key=attrgetter("doubt"))
    rows = [each._asdict() | {"sample": each.sample + 1, "place": source.place(each.sample)} for each in worst]
    columns = ["doubt", "suspicion", "sample", "place", "changed"]
    return pd.DataFrame(rows, columns=[*columns, "text"] if review_of(source.task).has_text else columns)
