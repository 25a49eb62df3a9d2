"""A suite's page."""

from collections.abc import Callable

from noisybench.report import labels, sweeps, tables
from noisybench.report.board import Board
from noisybench.report.figures import chart_path, charts
from noisybench.report.findings import finding
from noisybench.report.markdown import folded, join, phrase, section, table, text
from noisybench.report.ranking_plot import ranking_plots
from noisybench.report.significance import TEST
from noisybench.report.statistics import standings

MARKS = (
    "Cells are the mean ± standard deviation over the seeds. `clean` trains on the true labels: it is a bound, "
    f"not a method. **Bold** is the best mean, and *italics* are tied with it: not found worse by {TEST}. "
    "With one seed there is no test, and only equal scores are tied."
)


def page(board: Board) -> str:
    body = join(
        f"# {phrase(board.layout.title)}",
        board.layout.description,
        _status(board),
        stale_note(board),
        MARKS if board.records and board.ranked_rows else "",
        _backbones(board),
        _columns(board),
        _ranking(board),
        section(f"All methods: {board.metric}", _on_each_backbone(board, _all_methods)),
        section(f"Rows outside the ranking: {board.metric}", _on_each_backbone(board, _other_rows)),
        _label_quality(board),
        _detection(board),
        section("Other scores", _on_each_backbone(board, _other_scores)),
        _sweeps(board),
        _examples(board),
        _rows(board),
    )
    return body + "\n"


def _on_each_backbone(board: Board, content: Callable[[Board], str]) -> str:
    """Where there are several, the first that has such content is open and the others are folded."""
    if len(board.layout.backbones) == 1:
        return content(board)
    parts = [(each.backbone, part) for each in board.per_backbone if (part := content(each))]
    opened = (join(f"On {text(backbone)}:", part) for backbone, part in parts[:1])
    return join(*opened, *(folded(f"On {backbone}", part) for backbone, part in parts[1:]))


def _status(board: Board) -> str:
    layout = board.layout
    if not board.records:
        return f"**Not run.** Once its data is in place (see `noisybench data`), `{layout.command}` fills this page."
    machines = sorted({_machine(record.environment) for record in board.records if record.environment})
    run = {each.backbone for each in board.per_backbone}
    backbones = [f"`{each.name}`" + ("" if each.name in run else " (not run)") for each in layout.backbones]
    return (
        f"Made by `{layout.command}` on {text('; '.join(machines))}. "
        f"Backbone {' and '.join(backbones)}, profile `{layout.profile}`, seeds: {layout.seeds}."
    )


def _machine(environment: dict[str, str]) -> str:
    parts = (environment[key] for key in ("hardware", "device", "precision") if key in environment)
    return ", ".join(part for part in parts if part != "cpu")


def stale_note(board: Board) -> str:
    count = board.left_out
    return f"Stale records left out, since their data, parameters or code have changed: {count}." if count else ""


def _backbones(board: Board) -> str:
    boards = board.per_backbone
    if len(boards) < 2 or not (rows := tables.shared_rows(boards)):
        return ""
    which = "the rows" if rows == board.ranked_rows else f"the rows that all have run: {', '.join(map(text, rows))}"
    introduction = f"Means over {which}. Bold and italics compare the methods on one backbone."
    return section(f"The backbones side by side: {board.metric}", tables.side_by_side(boards, rows), introduction)


def _columns(board: Board) -> str:
    """With the suite's notes, which stand alone if there are no such columns."""
    layout = board.layout
    if not (board.ranked_rows and layout.columns):
        return layout.notes

    def content(each: Board) -> str:
        return join(tables.papers_columns(each, each.metric), tables.agreement_with_paper(each))

    # A suite that has not been run still shows the paper's values.
    shown = _on_each_backbone(board, content) or content(board)
    key = "[Rows](#rows) says what the row names mean." if _rows(board) else ""
    return section(f"{layout.columns_title}: {board.metric}", join(shown, layout.notes, key))


def _ranking(board: Board) -> str:
    introduction = "Means over the rows. The cost is that of one cell, with the fits that it shares with others."
    content = _on_each_backbone(board, lambda each: join(tables.ranking(each), tables.unranked(each)))
    caption = "In the figure, each line spans the seeds."
    figures = (join(f"![The ranking](<{path}>)", caption) for path in ranking_plots(board))
    return section("Ranking", join(content, *figures), introduction)


def _goes_beyond_columns(board: Board) -> bool:
    return any(method not in board.layout.columns for method in board.methods(board.ranked_rows))


def _all_methods(board: Board) -> str:
    """Left out where it would only repeat the columns, or the ranking of a single row."""
    rows = board.ranked_rows
    scored = [method for method in board.methods(rows) if board.scores(rows[0], method, board.metric)]
    repeats_ranking = len(rows) == 1 and len(scored) == len(standings(board))
    if repeats_ranking or not _goes_beyond_columns(board):
        return ""
    return tables.all_methods(board, rows, board.metric)


def _other_rows(board: Board) -> str:
    return tables.all_methods(board, board.other_rows, board.metric) if board.methods(board.other_rows) else ""


def _label_quality(board: Board) -> str:
    introduction = (
        "How good the noisy set's labels are after each method, against the true ones. "
        "`fixed` and `broken` count the labels that it made right and wrong, as means over the rows."
    )
    title = f"The labels given back: {labels.label_metric(board)}"
    return section(title, _on_each_backbone(board, labels.quality), introduction)


def _detection(board: Board) -> str:
    introduction = (
        "Each method ranks the noisy set's labels by how much it doubts them. "
        "The score is 1 if all the wrong ones come first, and about their share for a random order."
    )
    content = _on_each_backbone(board, labels.detection)
    return section(
        "Finding the wrong labels: average precision", content, join(introduction, board.layout.detection_notes)
    )


def _other_scores(board: Board) -> str:
    folds = []
    for metric in board.layout.metrics[1:]:
        if _goes_beyond_columns(board):
            folds.append(folded(metric, tables.all_methods(board, board.ranked_rows, metric)))
        elif board.methods(board.ranked_rows):
            folds.append(folded(metric, tables.papers_columns(board, metric)))
    return join(*folds, folded("Further scores, as means over the rows", tables.details(board)))


def _sweeps(board: Board) -> str:
    drawn, sections = charts(board), []
    backbone = f"On {text(board.backbone)}." if len(board.layout.backbones) > 1 else ""
    for sweep in board.layout.sweeps:
        content = "Not run."
        if (path := chart_path(board, sweep)) in drawn:
            figure = f"![{text(sweep.title)}](<{path}>)"
            content = join(figure, sweeps.sweep_table(board, sweep), finding(board, sweep))
        sections.append(section(sweep.title, content, f"{sweep.description} {backbone}".strip()))
    return join(*sections)


def _examples(board: Board) -> str:
    if not (board.layout.example and board.records):
        return ""
    return section("Examples", f"![Examples from the noisy set](figures/{board.name}-examples.png)")


def _rows(board: Board) -> str:
    described = [[text(row.name), phrase(row.description)] for row in board.layout.rows if row.description]
    return section("Rows", table(["row", "noise"], described)) if described else ""
