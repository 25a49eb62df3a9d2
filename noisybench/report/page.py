"""A suite's page."""

from noisybench.report import sweeps, tables
from noisybench.report.board import Board
from noisybench.report.figures import Chart
from noisybench.report.markdown import join, table, text
from noisybench.report.statistics import TEST

MARKS = (
    "Cells are the mean ± standard deviation over the seeds. `clean` trains on the true labels: it is a bound, "
    f"not a method. **Bold** is the best mean, and *italics* are tied with it: not found worse by {TEST}. "
    "With one seed there is no test, and no ties are marked."
)


def machines(board: Board) -> list[str]:
    places = (record.environment for record in board.records if record.environment)
    keys = ("hardware", "device", "precision")
    return sorted({", ".join(each[key] for key in keys if each.get(key, "cpu") != "cpu") for each in places})


def stale_note(board: Board) -> str:
    count = len(board.layout["stale"])
    return f"Stale records left out, since their data, parameters or code have changed: {count}." * bool(count)


def charts(board: Board) -> dict[str, Chart]:
    """By path, for the sweeps that have results."""
    found = {}
    for sweep in board.layout["sweeps"]:
        panels = sweeps.panels(board, sweep)
        if any(line.points and not line.flat for lines in panels.values() for line in lines):
            found[f"figures/{board.name}-{sweep['name']}.svg"] = Chart(sweep["x"], sweep["log"], panels)
    return found


def _section(title: str, *blocks: str) -> str:
    """Left out if its last block, which is its content, is empty."""
    return join(f"## {title}", *blocks) if blocks[-1] else ""


def _folded(title: str, content: str) -> str:
    return join(f"<details><summary>{title}</summary>", content, "</details>") if content else ""


def sweep_sections(board: Board) -> str:
    drawn, sections = charts(board), []
    for sweep in board.layout["sweeps"]:
        path = f"figures/{board.name}-{sweep['name']}.svg"
        content = "Not run."
        if path in drawn:
            figure = f"![{text(sweep['title'])}](<{path}>)"
            content = join(figure, sweeps.sweep_table(board, sweep), sweeps.finding(board, sweep))
        sections.append(_section(sweep["title"], sweep["description"], content))
    return join(*sections)


def _results(board: Board) -> str:
    layout, rows = board.layout, board.ranked_rows
    metric, *others = layout["metrics"]
    methods = board.methods(rows)
    beyond_paper = bool(set(methods) - set(layout["columns"]))
    has_columns = bool(rows and layout["columns"])

    def by_row(name: str) -> str:
        return tables.all_methods(board, rows, name) if beyond_paper else tables.papers_columns(board, name)

    return join(
        _section(
            f"The ECN paper's columns: {metric}",
            join(tables.papers_columns(board, metric), tables.agreement_with_paper(board), layout["notes"])
            * has_columns,
        ),
        layout["notes"] * (not has_columns),
        _section(
            "Ranking",
            "Means over the rows. The cost is that of one cell, with the fits that it shares with others.",
            join(tables.ranking(board), tables.unranked(board)),
        ),
        _section(f"All methods: {metric}", by_row(metric) if beyond_paper else ""),
        _section(
            f"Rows outside the ranking: {metric}",
            tables.all_methods(board, board.other_rows, metric) if board.methods(board.other_rows) else "",
        ),
        _section(
            "Other scores",
            join(
                *(_folded(name, by_row(name)) for name in others if methods),
                _folded("Further scores, as means over the rows", tables.details(board)),
                _folded(
                    f"The training labels of methods that relabel: their {metric}, and elements fixed and broken",
                    tables.corrected_labels(board),
                ),
            ),
        ),
    )


def page(board: Board) -> str:
    layout = board.layout
    how = f"Backbone `{layout['backbone']}`, profile `{layout['profile']}`, seeds: {layout['seeds']}."
    if board.records:
        status = f"Made by `{layout['command']}` on {text('; '.join(machines(board)))}, one thread a fit. {how}"
    else:
        status = (
            f"**Not run.** Once its data is in place (see `noisybench data`), `{layout['command']}` fills this page."
        )
    described = [[text(row["name"]), row["description"]] for row in layout["rows"] if row["description"]]
    example = f"![Examples from the noisy set](figures/{board.name}-examples.png)"
    body = join(
        f"# {layout['title']}",
        layout["description"],
        status,
        stale_note(board),
        MARKS if board.records and board.ranked_rows else "",
        _results(board),
        sweep_sections(board),
        _section("Examples", example if layout["example"] and board.records else ""),
        _section("Rows", table(["row", "noise"], described) if described else ""),
    )
    return body + "\n"
