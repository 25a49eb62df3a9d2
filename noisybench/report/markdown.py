"""Markdown building blocks."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean, stdev

from tabulate import tabulate

from noisybench.report.board import Board, BySeed


def text(raw: object) -> str:
    """A name or message as literal text, whatever it holds."""
    return re.sub(r"([\\`*|<>&~$]|(?<!\w)_|\](?=\())", r"\\\1", " ".join(str(raw).split()))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return tabulate(list(rows), header, tablefmt="github", disable_numparse=True)


def join(*blocks: str) -> str:
    return "\n\n".join(block for block in blocks if block)


def mean_and_deviation(scores: BySeed) -> str:
    mean = f"{fmean(scores.values()):.3f}"
    # A squeezed table may wrap before the ±, and not after it.
    return f"{mean} ±\N{NO-BREAK SPACE}{stdev(scores.values()):.3f}" if len(scores) > 1 else mean


def emphasised(cell: str, name: str, best: str | None, tied: set[str]) -> str:
    if name == best:
        return f"**{cell}**"
    return f"*{cell}*" if name in tied else cell


def score_cell(board: Board, row: str, method: str, metric: str, backbone: str | None = None) -> str:
    """A score, with its number of seeds if that is not the suite's; or why there is none."""
    if scores := board.scores(row, method, metric, backbone):
        return mean_and_deviation(scores) + ("" if len(scores) == board.layout["seeds"] else f" (n={len(scores)})")
    statuses = {record.status for record in board.cell(row, method, backbone)}
    if not statuses:
        return "not run"
    return "failed" if "failed" in statuses else "n/a"
