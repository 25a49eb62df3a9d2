"""What a sweep shows, as its `finding` asks."""

from math import exp, log
from statistics import linear_regression

from noisybench.engine.layout import SweepLayout
from noisybench.report.board import Board
from noisybench.report.markdown import join, table, text
from noisybench.report.statistics import crossing
from noisybench.report.sweeps import Line, lines, table_by_x


def finding(board: Board, sweep: SweepLayout) -> str:
    measured = lines(board, sweep, sweep.metrics[0])
    if not sweep.finding or not any(len(line.points) > 1 for line in measured):
        return ""
    finders = {"collapse": _collapse, "slope": _slope, "catch-up": _catch_up, "gain": _gain}
    return finders[sweep.finding](sweep, measured)


def _collapse(sweep: SweepLayout, measured: list[Line]) -> str:
    rows = []
    for curve, line in zip(sweep.curves, measured, strict=True):
        chance = 1 / (curve.classes or 1)
        # Upside down, since accuracy falls and `crossing` looks for a rise.
        point = crossing(sorted((x, -mean) for x, mean, _ in line.points), -chance)
        rows.append([text(line.label), "not reached" if point is None else f"{point:.3f}", f"{1 - chance:.3f}"])
    note = "The collapse point is where accuracy crosses chance, 1/M, interpolated between the rates that were run."
    return join(note, table(["", "measured collapse", "1 − 1/M"], rows))


def _slope(sweep: SweepLayout, measured: list[Line]) -> str:
    rows = []
    for line in measured:
        xs, means = [x for x, _, _ in line.points], [mean for _, mean, _ in line.points]
        if len(set(xs)) > 1:
            rows.append([text(line.label), f"{linear_regression(xs, means).slope / 10:+.4f}"])
    return table(["", f"change in {sweep.metrics[0]} per 0.1 of {text(sweep.x)}, by least squares"], rows)


def _gain(sweep: SweepLayout, measured: list[Line]) -> str:
    """The first curve's lead over the second, the third's over the fourth, and so on."""
    columns = {}
    for line, rival in zip(measured[::2], measured[1::2], strict=False):
        level = {x: mean for x, mean, _ in rival.points if x is not None}
        gains = {x: f"{mean - level[x]:+z.3f}" for x, mean, _ in line.points if x in level}
        columns[text(f"{line.label} minus {rival.label}")] = gains
    return table_by_x(text(sweep.x), columns, ",g")


def _catch_up(sweep: SweepLayout, measured: list[Line]) -> str:
    """The first curve chases the others."""
    chaser, *others = (line for line in measured if not line.flat)
    # A log scale has no place for 0.
    chase = sorted((x, mean) for x, mean, _ in chaser.points if x > 0)
    if not chase:
        return ""
    columns = {
        text(line.label): {x: _needed(chase, mean) for x, mean, _ in line.points} for line in others if line.points
    }
    note = f"How many {text(sweep.x)} {text(chaser.label)} needs to catch up, interpolated on a log scale:"
    return join(note, table_by_x("with this many", columns, ","))


def _needed(chase: list[tuple[float, float]], level: float) -> str:
    """The x at which the (x, score) points reach the level, to two significant digits."""
    (first_x, first_score), (last_x, _) = chase[0], chase[-1]
    if first_score >= level:
        return f"{first_x:,} or fewer"
    log_x = crossing([(log(x), score) for x, score in chase], level)
    if log_x is None:
        return f"over {last_x:,}"
    rounded = float(f"{exp(log_x):.2g}")
    return f"{rounded:,.0f}"
