"""What a researcher takes away: filtered scores, a LaTeX table, figures as PDF, and the README's tables."""

import re
import runpy
from dataclasses import replace

import pytest

import noisybench as nb
from helpers import ROOT
from made_up import OUT, page, stored
from noisybench.engine.store import Store

ODD = "a_b&c[x=50%]"
SCORES = {"clean": [0.9, 0.9, 0.9], "glc": [0.5, 0.6, 0.7], ODD: [0.6, 0.5, 0.67], "ecn-x": [0.1, 0.2, 0.3]}


@pytest.fixture
def two_suites(workdir):
    both = {name: [{"span-f1": score, "test-loss": score} for score in scores] for name, scores in SCORES.items()}
    stored("gmb", {(row, method): scores for method, scores in both.items() for row in ("im-v", "im-r")})
    stored("camvid", {("im-30", "glc"): [0.3], ("im-30", "ecn-x"): [0.4]}, metric="miou")
    stored("camvid", {("im-30", "glc"): [0.8]}, metric="miou", backbone="pretrained")


def body(latex):
    """The lines of the table, without the deviations."""
    plain = re.sub(r" \{\\scriptsize.*?\}", "", latex)
    return [line.removesuffix(r" \\").split(" & ") for line in plain.splitlines() if line.endswith(r"\\")]


def test_results_are_filtered(cli, two_suites):
    assert set(nb.results(suites="gmb", metrics="test-loss")[["suite", "metric"]].itertuples(index=False)) == {
        ("gmb", "test-loss")
    }
    printed = cli("results", "camvid", "--backbone", "pretrained").out
    assert printed.splitlines()[1:] == ["camvid,standard,im-30,pretrained,glc,0,miou,0.8"]


@pytest.mark.parametrize("wrong", [{"suites": "gnb"}, {"metrics": "f1"}, {"backbone": "net"}, {"profile": "quick"}])
def test_a_filter_that_matches_nothing_is_refused(two_suites, wrong):
    with pytest.raises(nb.UsageError, match=next(iter(wrong.values()))):
        nb.results(**wrong)


def test_one_suites_table_has_the_pages_order_and_marks(two_suites):
    latex = nb.latex_table(suites="gmb")
    assert body(latex) == [
        ["method", "im-r", "im-v", "mean"],
        ["clean", *["0.900"] * 3],
        ["glc", *[r"\textbf{0.600}"] * 3],
        [r"a\_b\&c{[}x=50\%]", *[r"\textit{0.590}"] * 3],
        ["ecn-x", *["0.200"] * 3],
    ]
    assert r"\textbf{0.600} {\scriptsize$\pm$ 0.100}" in latex
    assert "| glc | **0.600 ± 0.100** |" in page("gmb")


def test_several_suites_share_one_table(cli, two_suites):
    latex = cli("results", "camvid", "gmb", "--format", "latex").out
    assert latex.count(r"\begin{tabular}") == 1
    assert body(latex)[:5] == [
        ["", "camvid", "gmb"],
        ["", "unet", "crf"],
        ["method", "miou", "span-f1"],
        ["clean", "--", "0.900"],
        ["ecn-x", r"\textbf{0.400}", "0.200"],
    ]


def test_the_lowest_loss_is_the_best(two_suites):
    assert ["ecn-x", *[r"\textbf{0.200}"] * 3] in body(nb.latex_table(suites="gmb", metrics="test-loss"))


def test_each_ranking_has_a_figure_that_can_be_a_pdf(two_suites):
    assert "(<figures/gmb.svg>)" in page("gmb")
    drawn = re.findall(r">([^<>]+)</text>", (OUT / "figures/gmb.svg").read_text("utf-8"))
    assert [name for name in drawn if name in ("glc", "ecn-x")] == ["glc", "ecn-x"]
    assert OUT / "figures/gmb.pdf" in nb.leaderboard(pdf=True)
    assert (OUT / "figures/gmb.pdf").read_bytes().startswith(b"%PDF")
    assert nb.leaderboard(pdf=True, check=True) == []


def test_verify_finds_stale_records_without_training(cli, tiny):
    nb.run(**tiny, seeds=1, jobs=1)
    check = ("verify", "tiny.toml", "--plugin", "tiny.py", "--stale")
    assert cli(*check).code == 0
    store = Store(OUT, "tiny")
    record = next(iter(store.read().values()))
    store.add(replace(record, fingerprints=record.fingerprints | {"code": "older"}))
    finished = cli(*check)
    assert (finished.code, f"1 of {len(store.read())} records are stale" in finished.out) == (1, True)


def test_the_readmes_tables_follow_from_the_records():
    with_current_tables = runpy.run_path(str(ROOT / "scripts/readme_tables.py"))["with_current_tables"]
    readme = (ROOT / "README.md").read_text("utf-8")
    assert with_current_tables(readme) == readme, "run scripts/readme_tables.py"
    edited = re.sub(r"\| 0\.\d", "| 1.0", readme)
    assert with_current_tables(edited) == readme != edited
