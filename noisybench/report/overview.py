"""The front page: real noise, Table 1, and a line for each suite."""

from collections.abc import Sequence

from noisybench.report.board import CLEAN, Board
from noisybench.report.markdown import join, link, phrase, section, table, text
from noisybench.report.page import MARKS
from noisybench.report.real_noise import real_noise
from noisybench.report.significance import leaders
from noisybench.report.statistics import standings
from noisybench.report.tables import papers_row


def _table1_sections(boards: Sequence[Board]) -> str:
    """Suites with one `table1_title` share a table, each on its main backbone, once they have run."""
    parts = [board for board in boards if board.layout.table1 and board.methods(board.layout.table1)]
    titles = dict.fromkeys(board.layout.table1_title for board in parts)
    return join(*(section(t, _table1([board for board in parts if board.layout.table1_title == t])) for t in titles))


def _table1(boards: Sequence[Board]) -> str:
    methods = list(dict.fromkeys([CLEAN, *(method for board in boards for method in board.layout.columns)]))
    rows = [
        [f"{link(board)}<br>{board.metric}", text(row), *papers_row(board, row, methods, board.metric)]
        for board in boards
        for row in board.layout.table1
    ]
    has_papers_values = any(row.published for board in boards for row in board.layout.rows)
    note = "The paper's values stand only beside the data that it used, and each page explains its †."
    return join(table(["data", "row", *map(text, methods)], rows), note if has_papers_values else "", row_key(boards))


def row_key(boards: Sequence[Board]) -> str:
    """What the names of Table 1's rows mean."""
    described = [
        [link(board), text(row), phrase(board.row(row).description)]
        for board in boards
        for row in board.layout.table1
        if board.row(row).description
    ]
    return table(["data", "row", "noise"], described) if described else ""


def _summary(board: Board) -> list[str]:
    ranked = {standing.method: standing for standing in standings(board)}
    best, tied = leaders({method: standing.by_seed for method, standing in ranked.items()})
    start = [link(board), phrase(board.layout.title), text(board.backbone), board.metric]
    if best is None:
        return [*start, "see the page" if board.records else "not run", "", ""]
    leader = ranked[best]
    score = f"{leader.mean:.3f}"
    if leader.distance is not None:
        score += f" (clean {leader.mean + leader.distance:.3f})"
    others = [method for method in ranked if method != best]
    if len(others) > 2 and tied == set(others):
        return [*start, text(best), score, "all others"]
    return [*start, text(best), score, _a_few([method for method in others if method in tied])]


def _a_few(methods: Sequence[str], most: int = 3) -> str:
    named = ", ".join(map(text, methods[:most]))
    return named if len(methods) <= most else f"{named} and {len(methods) - most} more"


def overview(boards: Sequence[Board]) -> str:
    """`boards` are in the order in which they are shown."""
    results = join(real_noise(boards), _table1_sections(boards))
    by_name = sorted(boards, key=lambda board: board.name)
    lines = (_summary(each) for board in by_name for each in board.per_backbone or [board])
    suites = table(["suite", "title", "backbone", "metric", "best method", "its mean", "tied with it"], lines)
    return join("# Leaderboards", results, MARKS if results else "", section("All suites", suites)) + "\n"
