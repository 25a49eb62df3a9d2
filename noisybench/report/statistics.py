"""Paired comparisons and rankings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt
from statistics import fmean, stdev

from noisybench.report.board import CLEAN, Board, BySeed

LEVEL = 0.05
TEST = "a one-sided paired t-test over the seeds, at the 5% level, with no correction for multiple comparisons"


def is_worse(scores: BySeed, best: BySeed) -> bool:
    """Whether TEST finds the scores below the best's. With fewer than two shared seeds it cannot."""
    from scipy.special import stdtr

    gaps = [best[seed] - scores[seed] for seed in scores.keys() & best.keys()]
    if len(gaps) < 2:
        return False
    if (spread := stdev(gaps)) == 0:
        return gaps[0] > 0
    return bool(stdtr(len(gaps) - 1, -fmean(gaps) / spread * sqrt(len(gaps))) < LEVEL)


def leaders(candidates: Mapping[str, BySeed]) -> tuple[str | None, set[str]]:
    """The best by mean, and those tied with it. Only those with every seed can lead, and one seed shows no tie."""
    seeds = _usual_seeds(list(candidates.values()))
    complete = {name: scores for name, scores in candidates.items() if scores and seeds <= scores.keys()}
    if not complete:
        return None, set()
    best = max(complete, key=lambda name: fmean(complete[name][seed] for seed in seeds))
    if len(seeds) < 2:
        return best, set()
    return best, {name for name in complete if name != best and not is_worse(complete[name], complete[best])}


def _usual_seeds(cells: Sequence[BySeed]) -> set[int]:
    """The seeds that most cells have, so that neither one unfinished cell nor one with extra seeds decides."""
    counts = Counter(frozenset(cell) for cell in cells if cell)
    return set(max(counts, key=lambda seeds: (counts[seeds], len(seeds), sorted(seeds)), default=()))


@dataclass(frozen=True)
class Standing:
    """Means over the rows. `distance` is to the clean bound, and `seconds` is the cost of one cell."""

    method: str
    by_seed: BySeed
    distance: float | None
    rank: float
    seconds: float

    @property
    def mean(self) -> float:
        return fmean(self.by_seed.values())


def standings(board: Board) -> list[Standing]:
    """Best first, of the methods that are complete on the same rows and seeds."""
    rows = [row for row in board.ranked_rows if _has_scores(board, row)]
    cells = {
        method: [board.scores(row, method, board.metric) for row in rows] for method in (CLEAN, *board.methods(rows))
    }
    seeds = _usual_seeds([cell for by_row in cells.values() for cell in by_row])
    if not seeds:
        return []
    row_means = {
        method: [fmean(cell[seed] for seed in seeds) for cell in by_row]
        for method, by_row in cells.items()
        if all(seeds <= cell.keys() for cell in by_row)
    }
    clean = row_means.pop(CLEAN, None)
    rivals_by_row = list(zip(*row_means.values(), strict=True))
    ranking = [
        Standing(
            method,
            by_seed={seed: fmean(cell[seed] for cell in cells[method]) for seed in sorted(seeds)},
            distance=fmean(clean) - fmean(means) if clean else None,
            rank=fmean(map(_rank, means, rivals_by_row)),
            seconds=fmean(record.seconds for record in board.records_of(method, rows) if record.seed in seeds),
        )
        for method, means in row_means.items()
    ]
    return sorted(ranking, key=lambda standing: -standing.mean)


def _has_scores(board: Board, row: str) -> bool:
    return any(board.scores(row, method, board.metric) for method in board.methods([row]))


def _rank(score: float, among: Sequence[float]) -> float:
    """1 is the best. Equal scores share the mean of their ranks."""
    return sum(other > score for other in among) + (among.count(score) + 1) / 2


def crossing(points: Sequence[tuple[float, float]], level: float) -> float | None:
    """The first x at which the line through the points reaches `level` from below."""
    if points and points[0][1] >= level:
        return points[0][0]
    for (x0, y0), (x1, y1) in pairwise(points):
        if y0 < level <= y1:
            return x0 + (x1 - x0) * (level - y0) / (y1 - y0)
    return None
