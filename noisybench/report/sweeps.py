"""A sweep as lines, a table and a finding."""

from __future__ import annotations

from dataclasses import dataclass
from math import exp, log
from statistics import fmean, linear_regression, stdev
from typing import Any

from noisybench.report.board import Board
from noisybench.report.markdown import join, score_cell, table, text
from noisybench.report.statistics import crossing

Sweep = dict[str, Any]


@dataclass(frozen=True)
class Line:
    """(x, mean, standard deviation) for each point that has been run. A flat baseline's only x is None."""

    label: str
    points: list[tuple[Any, float, float]]

    @property
    def flat(self) -> bool:
        return bool(self.points) and self.points[0][0] is None


def lines(board: Board, sweep: Sweep, metric: str) -> list[Line]:
    found = []
    for curve in sweep["curves"]:
        cells = [(x, board.scores(row, method, metric, backbone)) for x, row, backbone, method in curve["points"]]
        points = [(x, fmean(s.values()), stdev(s.values()) if len(s) > 1 else 0.0) for x, s in cells if s]
        found.append(Line(curve["label"], points))
    return found


def panels(board: Board, sweep: Sweep) -> dict[str, list[Line]]:
    """The lines of each of the figure's panels, by its y label."""
    if sweep["together"]:
        each = [Line(metric, line.points) for metric in sweep["metrics"] for line in lines(board, sweep, metric)]
        return {" and ".join(sweep["metrics"]): each}
    return {metric: lines(board, sweep, metric) for metric in sweep["metrics"]}


def sweep_table(board: Board, sweep: Sweep) -> str:
    columns, baselines = {}, []
    for curve in sweep["curves"]:
        for metric in sweep["metrics"]:
            name = text(curve["label"] + (f", {metric}" if len(sweep["metrics"]) > 1 else ""))
            cells = {
                x: score_cell(board, row, method, metric, backbone) for x, row, backbone, method in curve["points"]
            }
            if None in cells:
                baselines.append(f"{name} {cells[None]}")
            else:
                columns[name] = cells
    values = sorted({x for cells in columns.values() for x in cells})
    rows = ([f"{x:,g}", *(cells.get(x, "") for cells in columns.values())] for x in values)
    return join(table([text(sweep["x"]), *columns], rows), f"Baselines: {'; '.join(baselines)}." * bool(baselines))


def finding(board: Board, sweep: Sweep) -> str:
    curves = lines(board, sweep, sweep["metrics"][0])
    if not sweep["finding"] or not any(len(line.points) > 1 for line in curves):
        return ""
    return {"collapse": _collapse, "slope": _slope, "catch-up": _catch_up}[sweep["finding"]](sweep, curves)


def _collapse(sweep: Sweep, curves: list[Line]) -> str:
    rows = []
    for curve, line in zip(sweep["curves"], curves, strict=True):
        chance = 1 / curve["classes"]
        point = crossing([(x, -mean) for x, mean, _ in line.points], -chance)
        rows.append([text(line.label), "not reached" if point is None else f"{point:.3f}", f"{1 - chance:.3f}"])
    note = "The collapse point is where accuracy crosses chance, 1/M, interpolated between the rates that were run."
    return join(note, table(["", "measured collapse", "1 − 1/M"], rows))


def _slope(sweep: Sweep, curves: list[Line]) -> str:
    rows = [
        [
            text(line.label),
            f"{linear_regression([p[0] for p in line.points], [p[1] for p in line.points]).slope / 10:+.4f}",
        ]
        for line in curves
        if len(line.points) > 1
    ]
    return table(["", f"change in {sweep['metrics'][0]} per 0.1 of {text(sweep['x'])}, by least squares"], rows)


def _catch_up(sweep: Sweep, curves: list[Line]) -> str:
    """The first curve chases the others."""
    chaser, *others = (line for line in curves if not line.flat)
    if not chaser.points:
        return ""
    on_log_scale = [(log(x), mean) for x, mean, _ in chaser.points]

    def needed(level: float) -> str:
        point = crossing(on_log_scale, level)
        if point is None or on_log_scale[0][1] >= level:
            return f"over {chaser.points[-1][0]:,}" if point is None else f"{chaser.points[0][0]:,} or fewer"
        return f"{float(f'{exp(point):.2g}'):,.0f}"

    cells = {text(line.label): {x: needed(mean) for x, mean, _ in line.points} for line in others if line.points}
    values = sorted({x for each in cells.values() for x in each})
    note = f"How many {text(sweep['x'])} {text(chaser.label)} needs to catch up, interpolated on a log scale:"
    rows = ([f"{x:,}", *(each.get(x, "") for each in cells.values())] for x in values)
    return join(note, table(["with this many", *cells], rows))
