"""Sweep figures.

The bytes of a figure depend on matplotlib's version, so each carries a stamp of what it shows, and that is
what a check compares.
"""

from dataclasses import asdict, dataclass
from pathlib import Path

from noisybench.digest import digest
from noisybench.report.sweeps import Line
from noisybench.storage import atomic

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
DASHES = ("--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))


@dataclass(frozen=True)
class Chart:
    x_label: str
    log: bool
    panels: dict[str, list[Line]]

    @property
    def stamp(self) -> str:
        return f"noisybench:{digest(asdict(self))}"

    def is_drawn(self, path: Path) -> bool:
        return path.is_file() and self.stamp.encode() in path.read_bytes()

    def draw(self, path: Path) -> None:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        with rc_context({"svg.hashsalt": "noisybench", "svg.fonttype": "none", "text.parse_math": False}):
            figure = Figure(figsize=(2.2 + 4.4 * len(self.panels), 3.6), layout="constrained")
            panels = zip(figure.subplots(1, len(self.panels), squeeze=False)[0], self.panels.items(), strict=True)
            for axes, (y_label, lines) in panels:
                for number, line in enumerate(line for line in lines if line.points and not line.flat):
                    x, mean, deviation = zip(*line.points, strict=True)
                    colour = COLOURS[number % len(COLOURS)]
                    axes.errorbar(x, mean, deviation, marker="o", ms=4, color=colour, label=line.label)
                for number, line in enumerate(line for line in lines if line.flat):
                    axes.axhline(line.points[0][1], color="0.35", lw=1.2, ls=DASHES[number % 4], label=line.label)
                values = sorted({point[0] for line in lines if not line.flat for point in line.points})
                if self.log and values:
                    axes.set_xscale("log")
                    axes.set_xticks(values, [f"{value:,g}" for value in values])
                    axes.minorticks_off()
                elif all(isinstance(value, int) for value in values):
                    axes.locator_params(axis="x", integer=True)
                axes.set(xlabel=self.x_label, ylabel=y_label)
                axes.spines[["top", "right"]].set_visible(False)
                axes.grid(axis="y", color="0.92")
            figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
            with atomic(path) as temporary:
                figure.savefig(temporary, metadata={"Date": None, "Creator": None, "Description": self.stamp})
