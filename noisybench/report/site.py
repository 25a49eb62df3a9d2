"""A folder of pages, as a pure function of the records in it."""

from pathlib import Path

from noisybench.engine.store import Store
from noisybench.report import sweeps, tables
from noisybench.report.board import Board
from noisybench.report.markdown import join
from noisybench.report.overview import overview
from noisybench.report.page import charts, page
from noisybench.storage import write_text


def publish(folder: Path, write: bool = True) -> list[Path]:
    """The pages and figures that did not match the records. They are rewritten if `write`."""
    boards = [Board.of(store) for store in Store.find(folder) if store.folder == folder]
    pages = {"README.md": overview(boards)} | {f"{board.name}.md": page(board) for board in boards}
    outdated = []
    for name, content in pages.items():
        path = folder / name
        if not path.is_file() or path.read_text(encoding="utf-8") != content:
            outdated.append(path)
            if write:
                write_text(path, content)
    for name, chart in (item for board in boards for item in charts(board).items()):
        if not chart.is_drawn(folder / name):
            outdated.append(folder / name)
            if write:
                chart.draw(folder / name)
    return outdated


def main_table(store: Store) -> str:
    """What a run prints of a suite: the paper's comparison, the methods by row, or else the first sweep."""
    board = Board.of(store)
    rows = board.ranked_rows if board.methods(board.ranked_rows) else board.other_rows
    if rows == board.ranked_rows and any(row["published"] for row in board.layout["rows"]):
        content = join(tables.papers_columns(board, board.metric, beside=", "), tables.agreement_with_paper(board))
    elif board.methods(rows):
        content = tables.all_methods(board, rows, board.metric)
    else:
        content = join(*(sweeps.sweep_table(board, sweep) for sweep in board.layout["sweeps"][:1]))
    return join(f"{board.name}: {board.metric}", content)
