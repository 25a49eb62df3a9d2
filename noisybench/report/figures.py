"""Writing figures, and the figure of a sweep.

The bytes of a figure depend on matplotlib's version, so each carries a stamp of what it shows, and that is
what a check compares.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING

from noisybench.core.digest import digest
from noisybench.core.storage import atomic
from noisybench.engine.layout import SweepLayout
from noisybench.report.board import Board
from noisybench.report.sweeps import Line, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
DASHES = ("--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
# Many publishers refuse a PDF with matplotlib's default Type 3 fonts.
SETTINGS: dict = {"svg.hashsalt": "noisybench", "svg.fonttype": "none", "pdf.fonttype": 42, "text.parse_math": False}


@dataclass(frozen=True)
class Drawing(ABC):
    """A figure whose fields are all that it shows."""

    @property
    def stamp(self) -> str:
        return f"noisybench:{digest(asdict(self))}"

    def is_drawn(self, path: Path) -> bool:
        return path.is_file() and self.stamp.encode() in path.read_bytes()

    def draw(self, path: Path) -> None:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        metadata = {
            ".svg": {"Date": None, "Creator": None, "Description": self.stamp},
            ".pdf": {"CreationDate": None, "Creator": None, "Subject": self.stamp},
        }
        with rc_context(SETTINGS):
            figure = Figure(layout="constrained")
            self.fill(figure)
            with atomic(path) as temporary:
                figure.savefig(temporary, metadata=metadata[path.suffix])

    @abstractmethod
    def fill(self, figure: Figure) -> None: ...


@dataclass(frozen=True)
class Chart(Drawing):
    """A sweep."""

    x_label: str
    log: bool
    panels: dict[str, list[Line]]

    def fill(self, figure: Figure) -> None:
        figure.set_size_inches(2.2 + 4.4 * len(self.panels), 3.6)
        (row,) = figure.subplots(1, len(self.panels), squeeze=False)
        for axes, (y_label, lines) in zip(row, self.panels.items(), strict=True):
            self._draw_panel(axes, y_label, lines)
        figure.legend(*row[-1].get_legend_handles_labels(), loc="outside right center", frameon=False)

    def _draw_panel(self, axes: Axes, y_label: str, lines: list[Line]) -> None:
        curves, baselines = [line for line in lines if line.is_curve], [line for line in lines if line.flat]
        for line, colour in zip(curves, cycle(COLOURS)):
            x, mean, deviation = zip(*line.points, strict=True)
            axes.errorbar(x, mean, deviation, marker="o", ms=4, color=colour, label=line.label)
        for line, dashes in zip(baselines, cycle(DASHES)):
            _, level, _ = line.points[0]
            axes.axhline(level, color="0.35", lw=1.2, ls=dashes, label=line.label)
        values = sorted({x for line in curves for x, _, _ in line.points})
        if self.log and values:
            axes.set_xscale("log")
            axes.set_xticks(values, [f"{value:,g}" for value in values])
            axes.minorticks_off()
        elif all(isinstance(value, int) for value in values):
            axes.locator_params(axis="x", integer=True)
        axes.set(xlabel=self.x_label, ylabel=y_label)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="0.92")


def chart_path(board: Board, sweep: SweepLayout) -> str:
    """From the folder of the pages."""
    return f"figures/{board.name}-{sweep.name}.svg"


def charts(board: Board) -> dict[str, Chart]:
    """By path, for the sweeps that have results."""
    found = {}
    for sweep in board.layout.sweeps:
        chart = Chart(sweep.x, sweep.log, panels(board, sweep))
        if any(line.is_curve for lines in chart.panels.values() for line in lines):
            found[chart_path(board, sweep)] = chart
    return found
