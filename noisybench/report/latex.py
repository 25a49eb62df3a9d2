"""One table for a paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import stdev

from noisybench.core.errors import UsageError
from noisybench.report.board import CLEAN, Board, BySeed
from noisybench.report.significance import TEST, leaders
from noisybench.report.statistics import mean_of, means_over_rows, standings

SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a line, these would be read as part of the line break before it.
    "[": "{[}",
    "*": "{*}",
}
LOWER_IS_BETTER = ("-loss", "-broken")
WIDEST = 5
"""A table with more columns of scores is scaled to the line's width."""


@dataclass(frozen=True)
class Column:
    """`headings` go from the top down, and `scores` by method."""

    headings: list[str]
    metric: str
    scores: dict[str, BySeed]

    def cells(self) -> dict[str, str]:
        sign = -1 if self.metric.endswith(LOWER_IS_BETTER) else 1
        rivals = {name: {seed: sign * score for seed, score in each.items()} for name, each in self.scores.items()}
        rivals.pop(CLEAN, None)
        best, tied = leaders(rivals) if len(rivals) > 1 else (None, set())
        styles = dict.fromkeys(tied, "textit") | {best: "textbf"}
        return {name: _cell(each, styles.get(name)) for name, each in self.scores.items() if each}


def _cell(scores: BySeed, style: str | None) -> str:
    mean = f"{mean_of(scores):.3f}"
    shown = f"\\{style}{{{mean}}}" if style else mean
    return rf"{shown} {{\scriptsize$\pm$ {stdev(scores.values()):.3f}}}" if len(scores) > 1 else shown


def _text(raw: str) -> str:
    return " ".join(raw.split()).translate(str.maketrans(SPECIAL))


def _rows(board: Board, metric: str) -> list[str]:
    return board.scored(board.ranked_rows, metric) or board.scored(board.other_rows, metric)


def _methods(board: Board, metric: str) -> list[str]:
    """In the order of the page's ranking."""
    ranked = [standing.method for standing in standings(board)]
    return list(dict.fromkeys([CLEAN, *ranked, *board.methods(_rows(board, metric))]))


def _mean_column(board: Board, metric: str, headings: list[str]) -> Column:
    cells = board.cells(_methods(board, metric), _rows(board, metric), metric)
    return Column(headings, metric, means_over_rows(cells))


def _by_row(board: Board, metric: str) -> tuple[list[Column], str]:
    """A column for each of one suite's rows, and what the caption says of them."""
    rows, methods = _rows(board, metric), _methods(board, metric)
    columns = [Column([row], metric, {name: board.scores(row, name, metric) for name in methods}) for row in rows]
    mean = [_mean_column(board, metric, ["mean"])] if len(rows) > 1 else []
    return columns + mean, f"{board.layout.title}: {metric}, with the backbone {board.backbone}."


def _by_suite(parts: Sequence[tuple[Board, str]]) -> tuple[list[Column], str]:
    """A column for each suite and metric, and what the caption says of them."""
    has_several_profiles = len({board.layout.profile for board, _ in parts}) > 1
    columns = []
    for board, metric in parts:
        profile = [board.layout.profile] if has_several_profiles else []
        columns.append(_mean_column(board, metric, [board.name, *profile, board.backbone.partition("[")[0], metric]))
    return columns, "Means over each suite's rows."


def paper_table(parts: Sequence[tuple[Board, str]]) -> str:
    """Each part is a suite on one backbone, with a metric. There is a line for each method."""
    scored = [(board, metric) for board, metric in parts if _rows(board, metric)]
    if not scored:
        raise UsageError("these results have no table of methods by rows: take --format csv")
    columns, subject = _by_row(*scored[0]) if len(scored) == 1 else _by_suite(scored)
    cells = [column.cells() for column in columns]
    methods = dict.fromkeys(method for board, metric in scored for method in _methods(board, metric))
    shown = [method for method in methods if any(method in column for column in cells)]

    levels = list(zip(*(column.headings for column in columns), strict=True))
    lines = [r"\toprule", *(_line("", list(map(_text, level))) for level in levels[:-1])]
    lines += [_line("method", list(map(_text, levels[-1]))), r"\midrule"]
    for method in shown:
        lines.append(_line(_text(method), [column.get(method, "--") for column in cells]))
        if method == CLEAN:
            lines.append(r"\midrule")
    tabular = [rf"\begin{{tabular}}{{l{'c' * len(columns)}}}", *lines, r"\bottomrule", r"\end{tabular}"]
    if len(columns) > WIDEST:
        tabular = [r"\resizebox{\linewidth}{!}{%", *tabular[:-1], tabular[-1] + "}"]
    caption = (
        f"{subject} Cells are the mean and standard deviation over the seeds. clean trains on the true labels. "
        f"Bold is the best method. Those in italics are not found worse than it by {TEST}."
    )
    opening = [r"% Needs \usepackage{booktabs,graphicx}", r"\begin{table}", r"\centering\small"]
    return "\n".join([*opening, rf"\caption{{{_text(caption)}}}\smallskip", *tabular, r"\end{table}"])


def _line(name: str, cells: list[str]) -> str:
    return " & ".join([name, *cells]) + r" \\"
