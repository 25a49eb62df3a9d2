"""The figure of a suite's ranking, with a panel for each backbone."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from noisybench.report.board import Board
from noisybench.report.figures import COLOURS, Drawing
from noisybench.report.significance import leaders
from noisybench.report.statistics import standings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BEST, TIED, WORSE = "best", "tied with the best", "worse"
STYLES: dict[str, dict[str, Any]] = {
    BEST: {"color": COLOURS[1], "marker": "o"},
    TIED: {"color": COLOURS[1], "marker": "o", "markerfacecolor": "white"},
    WORSE: {"color": "0.4", "marker": "s", "markersize": 5},
}
FEWEST_METHODS = 2


@dataclass(frozen=True)
class Dot:
    """A method's mean over the seeds, and the range of the seeds."""

    method: str
    verdict: str
    mean: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class Panel:
    backbone: str
    dots: list[Dot]
    clean: float | None


@dataclass(frozen=True)
class RankingPlot(Drawing):
    metric: str
    panels: list[Panel]

    def fill(self, figure: Figure) -> None:
        lines = max(len(panel.dots) for panel in self.panels)
        figure.set_size_inches(1.6 + 4 * len(self.panels), 1.3 + 0.2 * lines)
        (row,) = figure.subplots(1, len(self.panels), squeeze=False)
        legend: dict[str, Any] = {}
        for axes, panel in zip(row, self.panels, strict=True):
            self._draw_panel(axes, panel, lines)
            handles, labels = axes.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
        figure.legend(legend.values(), list(legend), loc="outside lower center", ncols=4, frameon=False)

    def _draw_panel(self, axes: Axes, panel: Panel, lines: int) -> None:
        for height, dot in enumerate(panel.dots):
            style = STYLES[dot.verdict]
            axes.plot([dot.lowest, dot.highest], [height, height], color=style["color"], lw=1.2)
            axes.plot(dot.mean, height, ls="", label=dot.verdict, **style)
        if panel.clean is not None:
            axes.axvline(panel.clean, color="black", lw=1, ls="--", label="true labels")
        axes.set_yticks(range(len(panel.dots)), [dot.method for dot in panel.dots])
        axes.set(xlabel=self.metric, ylim=(lines - 0.4, -0.6))
        axes.set_title(panel.backbone, loc="left", size=9)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="y", color="0.92")


def ranking_plots(board: Board) -> dict[str, RankingPlot]:
    """By its path from the folder of the pages. Empty if there is nothing to rank."""
    panels = [panel for each in board.per_backbone if (panel := _panel(each))]
    return {f"figures/{board.name}.svg": RankingPlot(board.metric, panels)} if panels else {}


def _panel(board: Board) -> Panel | None:
    ranked = standings(board)
    if len(ranked) < FEWEST_METHODS:
        return None
    best, tied = leaders({each.method: each.by_seed for each in ranked})
    verdicts = dict.fromkeys(tied, TIED) | {best: BEST}
    dots = []
    for each in ranked:
        scores = each.by_seed.values()
        dots.append(Dot(each.method, verdicts.get(each.method, WORSE), each.mean, min(scores), max(scores)))
    leader = ranked[0]
    return Panel(board.backbone, dots, None if leader.distance is None else leader.mean + leader.distance)
