"""The tables of a suite's page."""

from collections.abc import Sequence
from statistics import fmean

from noisybench.report.board import CLEAN, Board
from noisybench.report.markdown import emphasised, join, mean_and_deviation, score_cell, table, text
from noisybench.report.statistics import leaders, standings


def _marked(board: Board, row: str, methods: Sequence[str], metric: str) -> dict[str, str]:
    """Each method's cell, with the best among these methods in bold and those tied with it in italics."""
    best, tied = leaders({method: board.scores(row, method, metric) for method in methods if method != CLEAN})
    return {method: emphasised(score_cell(board, row, method, metric), method, best, tied) for method in methods}


def papers_row(board: Board, row: str, methods: Sequence[str], metric: str, beside: str = "<br>") -> list[str]:
    """One row's cells, each with the paper's value where it has one."""
    cells, about = _marked(board, row, methods, metric), board.row(row)
    for method, value in about["published"].items() if metric == board.metric else ():
        if method in cells:
            cells[method] += f"{beside}paper\N{NO-BREAK SPACE}{value:.2f}" + "†" * (method in about["exempt"])
    return list(cells.values())


def papers_columns(board: Board, metric: str, beside: str = "<br>") -> str:
    methods = [CLEAN, *board.layout["columns"]]
    rows = ([text(row), *papers_row(board, row, methods, metric, beside)] for row in board.ranked_rows)
    return table(["row", *map(text, methods)], rows)


def all_methods(board: Board, rows: Sequence[str], metric: str) -> str:
    """A line per method, since there are more methods than rows. Those that never apply are left out."""
    applies = [m for m in board.methods(rows) if any(r.status != "n/a" for row in rows for r in board.cell(row, m))]
    order = [standing.method for standing in standings(board) if standing.method in applies]
    methods = list(dict.fromkeys([CLEAN] * board.has_clean + order + applies))
    columns = [_marked(board, row, methods, metric) for row in rows]
    return table(["method", *map(text, rows)], ([text(m), *(each[m] for each in columns)] for m in methods))


def ranking(board: Board) -> str:
    ranked = standings(board)
    best, tied = leaders({standing.method: standing.by_seed for standing in ranked})
    lines = [
        [
            text(each.method),
            emphasised(mean_and_deviation(each.by_seed), each.method, best, tied),
            *([f"{each.distance:z.3f}"] if each.distance is not None else []),
            f"{each.rank:.1f}",
            f"{each.seconds:.1f}",
        ]
        for each in ranked
    ]
    if not lines:
        return ""
    distance = ["distance to clean"] * (ranked[0].distance is not None)
    return table(["method", f"mean {board.metric}", *distance, "mean rank", "CPU seconds"], lines)


def unranked(board: Board) -> str:
    """Why each method that is missing from the ranking is."""
    ranked, lines = {standing.method for standing in standings(board)}, []
    for method in (method for method in board.methods(board.ranked_rows) if method not in ranked):
        records = [record for row in board.ranked_rows for record in board.cell(row, method)]
        reasons = {f"{r.status}: {r.note.strip().splitlines()[-1]}" for r in records if r.status != "ok" and r.note}
        lines.append(f"- {text(method)}: {text('; '.join(sorted(reasons)) or 'not run on every row and seed')}")
    return join("Not ranked:", "\n".join(lines)) if lines else ""


def agreement_with_paper(board: Board) -> str:
    gaps = [
        abs(fmean(scores.values()) - value)
        for row in board.layout["rows"]
        for method, value in row["published"].items()
        if method not in row["exempt"] and (scores := board.scores(row["name"], method, board.metric))
    ]
    if not gaps:
        return ""
    return (
        f"Over the {len(gaps)} cells that are expected to match, ours differ from the paper's by "
        f"{fmean(gaps):.3f} on average and {max(gaps):.3f} at worst."
    )


def corrected_labels(board: Board) -> str:
    lines = []
    for row in (*board.ranked_rows, *board.other_rows):
        for method in board.methods([row]):
            if board.scores(row, method, "labels-fixed"):
                scores = [score_cell(board, row, method, f"{kind}-{board.metric}") for kind in ("noisy", "labels")]
                counts = [fmean(board.scores(row, method, f"labels-{kind}").values()) for kind in ("fixed", "broken")]
                lines.append([text(row), text(method), *scores, *(f"{count:,.0f}" for count in counts)])
    return table(["row", "method", "noisy labels", "its labels", "fixed", "broken"], lines) if lines else ""


def details(board: Board) -> str:
    """The scores that have no table of their own, such as those of each class, as means over the rows."""
    methods = [CLEAN] * board.has_clean + [standing.method for standing in standings(board)]
    records = {m: [r for row in board.ranked_rows for r in board.cell(row, m)] for m in methods}
    found = {name for each in records.values() for record in each for name in record.scores}
    names = sorted(n for n in found - set(board.layout["metrics"]) if not n.startswith(("noisy-", "labels-")))

    def mean(method: str, name: str) -> str:
        values = [record.scores[name] for record in records[method] if name in record.scores]
        return f"{fmean(values):.3f}" if values else "n/a"

    lines = ([text(method), *(mean(method, name) for name in names)] for method in methods)
    return table(["method", *map(text, names)], lines) if names else ""
