import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import noisybench as nb
from helpers import masked
from made_up import OUT, page, stored
from noisybench.engine.store import Store
from noisybench.report.board import Board
from noisybench.report.statistics import standings
from noisybench.tasks.pictures import image_sheet

SCORES = {
    "clean": ([0.9, 0.9, 0.9], [0.9, 0.9, 0.9]),
    "ecn-full": ([0.80, 0.70, 0.90], [0.5, 0.5, 0.5]),
    "ecn-x": ([0.79, 0.69, 0.889], [0.4, 0.4, 0.4]),
    "gold-only": ([0.9, 0.6, 0.6], [0.55, 0.55, 0.55]),
    "unfinished": ([0.99, 0.99, 0.99], [0.99]),
}


@pytest.fixture
def ranked(workdir):
    return stored(
        "gmb", {(row, method): each[n] for method, each in SCORES.items() for n, row in enumerate(["im-r", "im-v"])}
    )


def test_only_complete_methods_are_ranked(ranked):
    found = [(each.method, each.mean, each.distance, each.rank, each.seconds) for each in standings(Board.of(ranked))]
    assert [each[0] for each in found] == ["ecn-full", "gold-only", "ecn-x"]
    assert found[0][1:] == pytest.approx((0.65, 0.25, 1.5, 1))
    assert "unfinished: not run on every row and seed" in page("gmb")


def test_a_steady_gap_is_worse_and_a_larger_unsteady_one_is_tied(workdir):
    best = [0.80, 0.70, 0.90, 0.80, 0.80]
    unsteady = [0.80, 0.60, 0.90, 0.70, 0.80]
    scores = {"ecn-full": best, "ecn-x": [score - 0.038 for score in best], "gold-only": unsteady}
    steady = {f"other-{number}": [score - 0.5 for score in best] for number in range(9)}
    stored("gmb-published", {("im-r", method): each for method, each in (scores | steady).items()}, "token-f1")
    assert "| ecn-full | **0.800 ± 0.071** | 1.0 |" in page("gmb-published")
    assert "| ecn-x | 0.762 ± 0.071 | 2.0 |" in page("gmb-published")
    assert "| gold-only | *0.760 ± 0.114* | 3.0 |" in page("gmb-published")


def test_the_papers_values_stand_beside_ours(workdir):
    stored(
        "gmb-published",
        {("im-r", "ecn-x"): [0.8] * 5, ("im-r", "ecn-y"): [0.1] * 5, ("im-v", "clean"): [0.87] * 5},
        "token-f1",
    )
    assert "**0.800 ± 0.000**<br>paper 0.81 | 0.100 ± 0.000<br>paper 0.81†" in page("gmb-published")
    assert (
        "2 cells that are expected to match, ours differ from the paper's by 0.020 on average and 0.030 at worst"
        in page("gmb-published")
    )


def test_sweeps_find_the_collapse_and_the_catching_up(workdir):
    stored(
        "mnist",
        {
            ("m2-r0.45", "corrupted-only"): [0.9],
            ("m2-r0.5", "corrupted-only"): [0.7],
            ("m2-r0.55", "corrupted-only"): [0.2],
        },
        "accuracy",
    )
    assert "| 2 classes | 0.520 | 0.500 |" in page("mnist")
    stored(
        "gmb",
        {
            ("im-rv[gold=240]", "gold-only"): [0.5],
            ("im-rv", "gold-only"): [0.7],
            ("im-rv[gold=60]", "ecn-full"): [0.6],
            ("im-rv", "ecn-full"): [0.8],
        },
    )
    assert "| 60 | 480 |\n| 960 | over 960 |" in page("gmb")


@pytest.mark.parametrize("values", [[0, 10, 1000], [1000, 10, 0]])
def test_catching_up_takes_a_zero_and_values_in_any_order(workdir, values):
    Path("own.toml").write_text(
        f"""extends = "gmb"
        sweeps.gold.values = {values}
        sweeps.gold.curves = [{{ method = "combined" }}, {{ method = "ecn-x", values = [10] }}]"""
    )
    combined = {(f"im-rv[gold={gold}]", "combined"): [score] for gold, score in ((0, 0.1), (10, 0.2), (1000, 0.6))}
    stored("own.toml", combined | {("im-rv[gold=10]", "ecn-x"): [0.4]})
    assert "| 10 | 100 |" in page("own")


def test_a_page_saved_in_another_encoding_is_out_of_date(ranked):
    nb.leaderboard()
    (OUT / "gmb.md").write_bytes((OUT / "gmb.md").read_text("utf-8").encode("cp1252", "replace"))
    assert nb.leaderboard() == [OUT / "gmb.md"]


def test_an_example_sheet_shows_unlabelled_pixels_as_no_class():
    panel = image_sheet({"noisy labels": masked([[nb.IGNORE, 2]])}).axes[1]
    unlabelled, last_class = panel.images[0].get_array()[0].tolist()
    assert unlabelled != last_class


def test_check_follows_the_records_and_not_the_plotting_library(cli, workdir):
    store = stored("gmb", {("im-fixed", f"ecn-y[neighbours={n}]"): [n / 10] for n in range(3)})
    assert cli("leaderboard", "--check").code == 1
    assert not (OUT / "gmb.md").exists()
    assert cli("leaderboard").code == cli("leaderboard", "--check").code == 0
    figure = OUT / "figures" / "gmb-neighbours.svg"
    figure.write_bytes(figure.read_bytes().replace(b"stroke-width: 1.5", b"stroke-width: 1.6") + b"\n")
    assert nb.leaderboard(check=True) == []
    store.add(replace(next(iter(store.read().values())), scores={"span-f1": 0.5}))
    assert nb.leaderboard(check=True) == [OUT / "gmb.md", figure]


def test_results_in_each_format(cli, ranked):
    table = pd.read_csv(io.StringIO(cli("results", "--format", "csv").out))
    assert ",".join(table) == "suite,profile,row,backbone,method,seed,metric,value"
    assert table.query("method == 'clean'")["value"].tolist() == [0.9] * 6
    assert json.loads(cli("results", "--format", "json").out) == table.to_dict("records")


def test_an_invented_score_fails_verification(cli, tiny):
    nb.run(**tiny, seeds=1, jobs=1)
    shutil.copytree(OUT, "before")
    verify = ("verify", "tiny.toml", "--plugin", "tiny.py", "--jobs", 1)
    assert cli(*verify).out.endswith("3 of 3 records agree.\n")
    assert cli("diff", "before").out == "No cell has moved.\n"
    store = Store(OUT, "tiny")
    honest = store.read()["missing", "lookup", "mine", 0]
    store.add(replace(honest, scores={**honest.scores, "span-f1": honest.scores["span-f1"] + 0.03}))
    done = cli(*verify, "--since", "before")
    assert (done.code, done.out.count("FAILED: tiny missing mine seed 0 on lookup"), done.out.splitlines()[-1]) == (
        1,
        1,
        "0 of 1 records agree.",
    )
    moved = nb.diff("before")
    for name in ("labels-span-f1", "detection-ap"):
        store.add(replace(honest, scores={**honest.scores, name: honest.scores[name] + 0.05}))
        done = cli(*verify, "--since", "before")
        assert (done.code, name in done.out) == (1, True)
    store.add(replace(honest, status="n/a", scores={}))
    assert "n/a stored, ok recomputed" in cli(*verify, "--since", "before").out
    assert moved[["method", "change"]].to_numpy().tolist() == [["mine", pytest.approx(0.03)]]
