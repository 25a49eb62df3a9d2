"""The front page: Table 1, and a line for each suite."""

from collections.abc import Sequence

from noisybench.report.board import CLEAN, Board
from noisybench.report.markdown import join, table, text
from noisybench.report.page import MARKS
from noisybench.report.statistics import leaders, standings
from noisybench.report.tables import papers_row


def _link(board: Board) -> str:
    return f"[{text(board.name)}](<{board.name}.md>)"


def table1(boards: Sequence[Board]) -> str:
    """Text rows first, as in the paper. A suite that has not been run has no rows here."""
    parts = [board for board in boards if board.layout["table1"] and board.records]
    parts.sort(key=lambda board: board.layout["task"] != "tagging")
    methods = list(dict.fromkeys([CLEAN, *(method for board in parts for method in board.layout["columns"])]))
    rows = [
        [f"{_link(board)}<br>{board.metric}", text(row), *papers_row(board, row, methods, board.metric)]
        for board in parts
        for row in board.layout["table1"]
    ]
    return table(["data", "row", *map(text, methods)], rows) if rows else ""


def _summary(board: Board) -> list[str]:
    ranked = {standing.method: standing for standing in standings(board)}
    best, tied = leaders({method: standing.by_seed for method, standing in ranked.items()})
    start = [_link(board), board.layout["title"], board.metric]
    if best is None:
        return [*start, "see the page" if board.records else "not run", "", ""]
    leader = ranked[best]
    score = f"{leader.mean:.3f}"
    if leader.distance is not None:
        score += f" (clean {leader.mean + leader.distance:.3f})"
    others = [method for method in ranked if method != best]
    if len(others) > 2 and tied == set(others):
        return [*start, text(best), score, "all others"]
    return [*start, text(best), score, ", ".join(text(method) for method in others if method in tied)]


def overview(boards: Sequence[Board]) -> str:
    first = table1(boards)
    legend = f"{MARKS} The paper's values stand only beside the data that it used, and each page explains its †."
    suites = table(["suite", "title", "metric", "best method", "its mean", "tied with it"], map(_summary, boards))
    heading = "## Table 1 of Abid and Zou, measured again"
    return join("# Leaderboards", join(heading, first, legend) if first else "", "## All suites", suites) + "\n"
