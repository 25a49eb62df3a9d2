"""Write the README's tables from the records. A test fails if they are out of date."""

import re
from collections.abc import Mapping
from pathlib import Path

from noisybench.engine.store import Store
from noisybench.report.board import CLEAN, Board, BySeed
from noisybench.report.markdown import join, phrase
from noisybench.report.significance import leaders
from noisybench.report.statistics import mean_of, means_over_rows

ROOT = Path(__file__).resolve().parents[1]
TABLE = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end of table -->)", re.DOTALL)
REAL_NOISE = {
    "noisebench": "experts, crowds, rules, an LLM",
    "wikigold": "lists of names",
    "hausa": "lists and rules",
    "ncbi-disease": "five rules",
    "bubil": "crowds' masks",
}
COMPARED = ["corrupted-only", "gold-only", "gold-finetune", "ecn-full", "noise-channel", "auto"]
TABLE1 = {"gmb-published": "GMB", "camvid": "CamVid"}


def board_of(suite: str) -> Board:
    return Board.of(Store(ROOT / "leaderboards", suite))


def means(board: Board, methods: list[str], rows: list[str], metric: str) -> dict[str, BySeed]:
    return means_over_rows(board.cells(methods, rows, metric))


def table(header: list[str], lines: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *lines])


def cells(scores: Mapping[str, BySeed], methods: list[str]) -> list[str]:
    """With the best in bold. The clean bound is no rival."""
    best, _ = leaders({method: each for method, each in scores.items() if method != CLEAN})
    shown = {method: f"{mean_of(each):.3f}" for method, each in scores.items()}
    return [f"**{shown[method]}**" if method == best else shown.get(method, "not run") for method in methods]


def headline() -> str:
    lines = []
    for suite, source in REAL_NOISE.items():
        board = board_of(suite)
        wanted = [("auto", "noisy-"), ("auto", "labels-"), ("corrupted-only", ""), ("auto", ""), (CLEAN, "")]
        found = (means(board, [method], board.ranked_rows, prefix + board.metric) for method, prefix in wanted)
        given, mended, before, after, clean = (f"{mean_of(*each.values()):.3f}" for each in found)
        name = f"[{board.layout.title}](leaderboards/{suite}.md): {source}"
        lines.append([name, f"{given} → **{mended}**", f"{before} → **{after}**", clean])
    header = ["Data, and who labelled it", "The labels", "A model trained on them", "A model of the true labels"]
    return table(header, lines)


def real_noise() -> str:
    methods, lines = [CLEAN, *COMPARED], []
    for board in map(board_of, REAL_NOISE):
        lines.append([board.layout.title, *cells(means(board, methods, board.ranked_rows, board.metric), methods)])
    return table(["Data", *methods], lines)


def table1() -> str:
    boards = {name: board_of(suite) for suite, name in TABLE1.items()}
    methods = [CLEAN, *boards["GMB"].layout.columns]
    rows = [(name, board, row) for name, board in boards.items() for row in board.layout.table1]
    lines = [[name, row, *cells(means(board, methods, [row], board.metric), methods)] for name, board, row in rows]
    key = [[name, row, phrase(board.row(row).description)] for name, board, row in rows]
    return join(table(["Data", "Row", *methods], lines), table(["Data", "Row", "Its noise"], key))


def with_current_tables(readme: str) -> str:
    writers = {"headline": headline, "real-noise": real_noise, "table-1": table1}
    return TABLE.sub(lambda found: f"{found[1]}{writers[found[2]]()}\n{found[3]}", readme)


if __name__ == "__main__":
    path = ROOT / "README.md"
    path.write_text(with_current_tables(path.read_text("utf-8")), "utf-8")
