"""A folder of pages, as a pure function of the records in it."""

from pathlib import Path

from noisybench.core.errors import UsageError
from noisybench.core.storage import write_text
from noisybench.engine.store import Store
from noisybench.report import real_noise, sweeps, tables
from noisybench.report.board import Board
from noisybench.report.dot_plot import DotPlot
from noisybench.report.figures import Drawing, charts
from noisybench.report.markdown import join
from noisybench.report.overview import overview
from noisybench.report.page import page, stale_note
from noisybench.report.ranking_plot import ranking_plots

MARK = "<!-- Written by noisybench from the records in results/. Edits here are lost. -->\n"


def check_folder(folder: Path, *suites: str) -> None:
    """Refuse a folder in which the pages would replace a file of the user's."""
    if folder.is_file():
        raise UsageError(f"{folder} is a file: name a folder with --out")
    for path in (folder / f"{name}.md" for name in ("README", *suites)):
        if path.is_file() and MARK.strip().encode() not in path.read_bytes():
            raise UsageError(f"{path} is not a page of noisybench's, and would be replaced: choose another --out")


def publish(folder: Path, write: bool = True, pdf: bool = False) -> list[Path]:
    """The pages and figures that did not match the records. They are rewritten if `write`.

    With `pdf`, each figure has a PDF beside it.
    """
    boards = [Board.of(store) for store in Store.find(folder) if store.folder == folder]
    boards.sort(key=lambda board: (board.layout.order, board.name))
    check_folder(folder, *(board.name for board in boards))
    pages = {"README.md": overview(boards)} | {f"{board.name}.md": page(board) for board in boards}
    figures: dict[str, Drawing] = {}
    for board in boards:
        figures |= {**charts(board), **ranking_plots(board)}
    if summaries := real_noise.summaries(boards):
        figures[real_noise.FIGURE] = DotPlot(summaries)
    if pdf:
        figures |= {name.removesuffix(".svg") + ".pdf": figure for name, figure in figures.items()}
    old_pages = [name for name in pages if not _holds(folder / name, MARK + pages[name])]
    old_figures = [name for name in figures if not figures[name].is_drawn(folder / name)]
    if write:
        for name in old_pages:
            write_text(folder / name, MARK + pages[name])
        for name in old_figures:
            figures[name].draw(folder / name)
    return [folder / name for name in (*old_pages, *old_figures)]


def _holds(path: Path, content: str) -> bool:
    """A page that an editor saved in another encoding is out of date, like any other edited one."""
    return path.is_file() and path.read_text(encoding="utf-8", errors="replace") == content


def main_table(store: Store) -> str:
    """What a run prints of a suite: a table for each backbone."""
    board = Board.of(store)
    parts = []
    for each in board.per_backbone or [board]:
        backbone = f" on {each.backbone}" if len(board.layout.backbones) > 1 else ""
        parts += [f"{board.name}: {board.metric}{backbone}", _main_table(each)]
    return join(*parts, stale_note(board))


def _main_table(board: Board) -> str:
    """The comparison with a paper, the methods by row, or else the first sweep."""
    rows = board.ranked_rows if board.methods(board.ranked_rows) else board.other_rows
    if rows == board.ranked_rows and any(board.row(row).published for row in rows):
        return join(tables.papers_columns(board, board.metric, beside=", "), tables.agreement_with_paper(board))
    if board.methods(rows):
        return tables.all_methods(board, rows, board.metric)
    return join(*(sweeps.sweep_table(board, sweep) for sweep in board.layout.sweeps[:1]))
