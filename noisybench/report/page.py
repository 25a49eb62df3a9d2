"""A suite's page."""

from noisybench.report import sweeps, tables
from noisybench.report.board import Board
from noisybench.report.figures import chart_path, charts
from noisybench.report.findings import finding
from noisybench.report.markdown import join, table, text
from noisybench.report.statistics import TEST

MARKS = (
    "Cells are the mean ± standard deviation over the seeds. `clean` trains on the true labels: it is a bound, "
    f"not a method. **Bold** is the best mean, and *italics* are tied with it: not found worse by {TEST}. "
    "With one seed there is no test, and no ties are marked."
)


def page(board: Board) -> str:
    layout = board.layout
    body = join(
        f"# {layout['title']}",
        layout["description"],
        _status(board),
        stale_note(board),
        MARKS if board.records and board.ranked_rows else "",
        _papers_columns(board),
        _ranking(board),
        _all_methods(board),
        _other_rows(board),
        _other_scores(board),
        _sweeps(board),
        _examples(board),
        _rows(board),
    )
    return body + "\n"


def _section(title: str, content: str, introduction: str = "") -> str:
    return join(f"## {title}", introduction, content) if content else ""


def _folded(title: str, content: str) -> str:
    return join(f"<details><summary>{title}</summary>", content, "</details>") if content else ""


def _status(board: Board) -> str:
    layout = board.layout
    if not board.records:
        return f"**Not run.** Once its data is in place (see `noisybench data`), `{layout['command']}` fills this page."
    machines = sorted({_machine(record.environment) for record in board.records if record.environment})
    return (
        f"Made by `{layout['command']}` on {text('; '.join(machines))}, one thread a fit. "
        f"Backbone `{layout['backbone']}`, profile `{layout['profile']}`, seeds: {layout['seeds']}."
    )


def _machine(environment: dict[str, str]) -> str:
    parts = (environment[key] for key in ("hardware", "device", "precision") if key in environment)
    return ", ".join(part for part in parts if part != "cpu")


def stale_note(board: Board) -> str:
    count = len(board.layout["stale"])
    return f"Stale records left out, since their data, parameters or code have changed: {count}." if count else ""


def _papers_columns(board: Board) -> str:
    """With the suite's notes, which stand alone if there are no such columns."""
    notes = board.layout["notes"]
    if not (board.ranked_rows and board.layout["columns"]):
        return notes
    content = join(tables.papers_columns(board, board.metric), tables.agreement_with_paper(board), notes)
    return _section(f"The ECN paper's columns: {board.metric}", content)


def _ranking(board: Board) -> str:
    introduction = "Means over the rows. The cost is that of one cell, with the fits that it shares with others."
    return _section("Ranking", join(tables.ranking(board), tables.unranked(board)), introduction)


def _goes_beyond_columns(board: Board) -> bool:
    return any(method not in board.layout["columns"] for method in board.methods(board.ranked_rows))


def _all_methods(board: Board) -> str:
    if not _goes_beyond_columns(board):
        return ""
    return _section(f"All methods: {board.metric}", tables.all_methods(board, board.ranked_rows, board.metric))


def _other_rows(board: Board) -> str:
    if not board.methods(board.other_rows):
        return ""
    content = tables.all_methods(board, board.other_rows, board.metric)
    return _section(f"Rows outside the ranking: {board.metric}", content)


def _other_scores(board: Board) -> str:
    folds = []
    for metric in board.layout["metrics"][1:]:
        if _goes_beyond_columns(board):
            folds.append(_folded(metric, tables.all_methods(board, board.ranked_rows, metric)))
        elif board.methods(board.ranked_rows):
            folds.append(_folded(metric, tables.papers_columns(board, metric)))
    folds.append(_folded("Further scores, as means over the rows", tables.details(board)))
    relabelled = f"The training labels of methods that relabel: their {board.metric}, and elements fixed and broken"
    folds.append(_folded(relabelled, tables.corrected_labels(board)))
    return _section("Other scores", join(*folds))


def _sweeps(board: Board) -> str:
    drawn, sections = charts(board), []
    for sweep in board.layout["sweeps"]:
        content = "Not run."
        if (path := chart_path(board, sweep)) in drawn:
            figure = f"![{text(sweep['title'])}](<{path}>)"
            content = join(figure, sweeps.sweep_table(board, sweep), finding(board, sweep))
        sections.append(_section(sweep["title"], content, sweep["description"]))
    return join(*sections)


def _examples(board: Board) -> str:
    if not (board.layout["example"] and board.records):
        return ""
    return _section("Examples", f"![Examples from the noisy set](figures/{board.name}-examples.png)")


def _rows(board: Board) -> str:
    described = [[text(row["name"]), row["description"]] for row in board.layout["rows"] if row["description"]]
    return _section("Rows", table(["row", "noise"], described)) if described else ""
