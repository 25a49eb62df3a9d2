"""Ranking the labels that each method would write, beside the labels as they are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np
import pandas as pd

from noisybench.curation.intervals import LEVEL, Interval, gain_interval, score_interval, tallies_by_unit
from noisybench.curation.label_trials import FoldLabels
from noisybench.curation.overlap import Overlap
from noisybench.engine.store import Record
from noisybench.report.markdown import emphasised, join, table, text

AS_THEY_ARE = "your labels as they are"


@dataclass(frozen=True)
class LabelStanding:
    """`deviation` is over the folds, and `gain` over the labels as they are. `seconds` is the cost of one fold."""

    method: str
    score: Interval
    deviation: float
    gain: Interval
    best_or_tied: bool
    seconds: float


@dataclass(frozen=True)
class LabelRanking:
    """`standings` is best first. `unfinished` has the records of the folds that gave no labels."""

    metric: str
    standings: list[LabelStanding]
    unfinished: list[Record]
    samples: int
    folds: int

    @classmethod
    def of(cls, overlap: Overlap, folds: Sequence[np.ndarray], trials: Mapping[str, list[FoldLabels]]) -> LabelRanking:
        tested = np.concatenate(folds)
        truth, units = overlap.gold.take(tested), overlap.units(tested)
        fold_of = np.repeat(np.arange(len(folds)), list(map(len, folds)))
        labels, seconds = {AS_THEY_ARE: overlap.paired.take(tested).labels}, {AS_THEY_ARE: 0.0}
        for method, outcomes in trials.items():
            by_fold = [each.labels for each in outcomes if each.labels is not None]
            if len(by_fold) == len(folds):
                labels[method] = np.concatenate(by_fold)
                seconds[method] = fmean(each.record.seconds for each in outcomes)

        task = truth.task
        tallies = {name: tallies_by_unit(truth, each, units) for name, each in labels.items()}
        scores = {name: score_interval(task, each) for name, each in tallies.items()}
        in_order = sorted(scores, key=lambda name: -scores[name].value)  # A tie goes to the labels as they are.
        # One of many methods would look like a gain by luck, so they share the chance of an error.
        level = 1 - (1 - LEVEL) / max(1, len(labels) - 1)
        standings = [
            LabelStanding(
                name,
                scores[name],
                deviation=stdev(task.score_tallies(tallies_by_unit(truth, labels[name], fold_of)).tolist()),
                gain=gain_interval(task, tallies[AS_THEY_ARE], tallies[name], level),
                best_or_tied=gain_interval(task, tallies[name], tallies[in_order[0]], level).low <= 0,
                seconds=seconds[name],
            )
            for name in in_order
        ]
        unfinished = [each.record for outcomes in trials.values() for each in outcomes if each.labels is None]
        return cls(task.metrics[0], standings, unfinished, len(tested), len(folds))

    @property
    def methods(self) -> list[str]:
        return [each.method for each in self.standings if each.method != AS_THEY_ARE]

    @property
    def best_shown_gain(self) -> str | None:
        """The best of the methods that gold shows to be a gain."""
        return next((each.method for each in self.standings if each.gain.low > 0), None)

    def frame(self) -> pd.DataFrame:
        rows = [
            {
                "method": each.method,
                self.metric: each.score.value,
                "deviation": each.deviation,
                "best_or_tied": each.best_or_tied,
                "seconds": each.seconds,
                "gain": each.gain.value,
                "gain_low": each.gain.low,
                "gain_high": each.gain.high,
            }
            for each in self.standings
        ]
        return pd.DataFrame(rows)

    def markdown(self) -> str:
        best, tied = self.standings[0].method, {each.method for each in self.standings if each.best_or_tied}
        rows = [
            [
                text(each.method),
                emphasised(f"{each.score}", each.method, best, tied),
                "" if each.method == AS_THEY_ARE else f"{each.gain:+z.3f}",
                "" if each.method == AS_THEY_ARE else f"{each.seconds:.1f}",
            ]
            for each in self.standings
        ]
        return join(
            "## The labels that each method would write",
            f"Scores are on {self.samples:,} gold samples that are also in the noisy set. "
            f"Each of their {self.folds} folds in turn left gold, and was corrected from its rough labels. "
            f"Intervals are at {LEVEL:.0%}, and those of the gains allow for the number of methods. "
            "**Bold** is the best, and *italics* are not found worse.",
            table(["method", self.metric, "gain", "CPU seconds"], rows),
            self.unranked(),
        )

    def unranked(self) -> str:
        reasons = {record.method: f"{record.status}: {record.cause}" for record in self.unfinished}
        lines = [f"- {text(method)}: {text(reason)}" for method, reason in reasons.items()]
        return join("Not ranked:", "\n".join(lines)) if lines else ""
