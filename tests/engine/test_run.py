import json
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import noisybench as nb
from helpers import ROOT, edit, fits_logged
from made_up import stored
from noisybench.engine.code import _analyse
from noisybench.engine.fit_cache import FitCache
from noisybench.engine.progress import TimeLeft
from noisybench.engine.registry import Registry
from noisybench.engine.store import Store

RECORDS = Path("leaderboards/results/tiny.jsonl")
TINY = ("run", "tiny.toml", "--plugin", "tiny.py")


def stale_methods(tiny):
    return {cell.split()[2] for cell, _ in nb.run(**tiny, dry_run=True).pending}


def test_table_1_is_written_once_its_first_seed_is_in(tiny, monkeypatch):
    edit("tiny.toml", "seeds = 2", 'seeds = 2\ntable1 = ["missing"]\ncolumns = ["gold-only"]')
    add, pages = Store.add, []

    def watched(store, record):
        pages.append("".join(page.read_text() for page in Path("leaderboards").glob("README.md")))
        add(store, record)

    monkeypatch.setattr(Store, "add", watched)
    nb.run(**tiny, jobs=1)
    cell = "seed == 0 and row == 'missing' and method == 'gold-only' and metric == 'span-f1'"
    first = nb.results().query(cell)["value"].item()
    assert pages[:2] == ["", ""]
    assert f"{first:.3f}" in pages[2]


def test_no_fit_is_trained_twice(tiny):
    first = nb.run(**tiny, jobs=2)
    # Per seed: clean and gold-only once, the other two methods once a row.
    assert (first.computed, first.reused, fits_logged()) == (16, 0, 12)
    stored = RECORDS.read_bytes()
    second = nb.run(**tiny)
    assert (second.computed, second.reused, fits_logged(), RECORDS.read_bytes()) == (0, 16, 12, stored)
    assert (nb.run(**tiny, out="elsewhere").computed, fits_logged()) == (16, 12)
    assert (nb.run(**tiny, rerun=True, jobs=2).computed, fits_logged()) == (16, 24)


def test_scores_do_not_depend_on_the_number_of_workers(workdir, monkeypatch):
    for jobs in (1, 2):
        monkeypatch.setenv("NOISYBENCH_CACHE", f"cache{jobs}")
        cells = {"rows": ["im-rv", "im-30"], "methods": ["ecn-full", "gold-finetune"]}
        nb.run(["toy-news", "toy-streets"], profile="quick", **cells, jobs=jobs, out=f"out{jobs}")
    assert nb.results("out1")["suite"].nunique() == 2
    assert nb.results("out1").equals(nb.results("out2"))
    assert Path("out1/quick/figures/toy-news-examples.png").exists()


def test_only_what_an_edit_affects_is_stale(tiny):
    nb.run(**tiny, seeds=2)
    edit(
        "tiny_method.py",
        "    def fit(self, problem):",
        '    # Why.\n    def fit(self, problem: "X"):\n        """What."""',
    )
    edit("tiny.toml", 'title = "Tiny"', 'title = "Other"')
    assert stale_methods(tiny) == set()
    edit("tiny_helper.py", "2", "9")
    assert stale_methods(tiny) == {"mine"}
    before = nb.results()
    assert nb.run(**tiny).computed == 4
    assert set(before[before["value"] != nb.results()["value"]]["method"]) == {"mine"}
    edit("tiny.toml", "rate=0.6", "rate=0.5")
    assert {(cell.split()[1], why) for cell, why in nb.run(**tiny, dry_run=True).pending} == {
        ("missing", "stale parameters")
    }
    edit("tiny_backbone.py", "labels), 1)", "labels), 2)")
    assert len(nb.run(**tiny, dry_run=True).pending) == 16


def test_a_fingerprint_of_code_is_the_same_in_every_python():
    source = b'def f(x: int = 1, *a):\n    """Doc."""\n    return [f"{x:>{a}} \xc3\xa9", lambda: -x] if x else None\n'
    assert _analyse(source)[0] == "9b235030f4f2d4dc99b2"


def test_narrowing_variants_and_other_profiles_leave_the_other_records_alone(tiny, cli):
    cli(*TINY, "--row", "missing")
    before, page = RECORDS.read_text().splitlines(), Path("leaderboards/tiny.md").read_bytes()
    assert cli(*TINY, "--profile", "quick").code == cli(*TINY, "--backbone", "crf", "--seeds", 1).code == 0
    assert Path("leaderboards/tiny.md").read_bytes() == page
    assert "4 cells computed" in cli(*TINY, "--method", "mine[extra=5]").out
    assert set(before) < set(RECORDS.read_text().splitlines())
    assert "| mine[extra=5] " in Path("leaderboards/tiny.md").read_text("utf-8")
    assert set(map(tuple, nb.results()[["profile", "backbone"]].to_numpy())) == {
        ("standard", "lookup"),
        ("quick", "lookup"),
        ("standard", "crf"),
    }


def test_a_failed_cell_is_recorded_and_tried_again(tiny, cli):
    edit("tiny_helper.py", "2", "None")
    done = cli(*TINY, "--seeds", 1)
    failed = [record for record in map(json.loads, RECORDS.read_text().splitlines()) if record["status"] == "failed"]
    assert (done.code, len(failed), nb.results()["method"].nunique()) == (1, 2, 3)
    assert "Traceback" in failed[0]["note"]
    assert "mine: failed: TypeError" in Path("leaderboards/tiny.md").read_text("utf-8")
    assert cli(*TINY, "--seeds", 1, "--dry-run").out.count(": failed") == 2


def test_a_method_that_needs_more_than_the_backbone_has_is_not_applicable(tiny):
    edit("tiny.toml", '"mine"', '"gold-finetune"')
    assert not nb.run(**tiny, seeds=1).failed
    assert "n/a: lookup does not take a model to continue from" in Path("leaderboards/tiny.md").read_text("utf-8")
    assert nb.run(**tiny, seeds=1).computed == 0


def test_a_lost_layout_is_written_again(tiny):
    nb.run(**tiny, seeds=1, rows="missing", jobs=1)
    RECORDS.with_suffix(".layout.json").unlink()
    edit("tiny.toml", ', "mine"', "")
    edit("tiny.py", "[Mine()]", "[]")
    assert nb.run(**tiny, seeds=1, rows="missing").computed == 0
    assert "mine" in set(nb.results()["method"])


def test_every_built_in_suite_resolves_in_every_profile(workdir):
    for profile in ("quick", "standard", "paper"):
        summary = nb.run(all=True, profile=profile, dry_run=True, rerun=True)
        assert len({cell.split()[0] for cell, _ in summary.pending} | set(summary.unavailable)) == len(
            Registry().suites
        )


def test_the_cache_never_unpickles():
    cache = FitCache()
    cache.folder.mkdir(parents=True)
    np.savez(cache.folder / "key.npz", np.array([{"an": "object"}]), names=["weights"], seconds=1.0)
    assert cache.read("key") is None


def test_the_cache_can_be_seen_and_cleared(tiny):
    nb.run(**tiny, seeds=1)
    (kept := nb.data_folders("mine")[-1]).mkdir(parents=True)
    (kept / "file").write_text("12345")
    assert nb.cache().sizes["fits"] > 1000
    assert nb.cache(clear=True).sizes == {"fits": 0, "encoded": 0, "resized": 0, "plugins": 0, "data": 5}


def test_help_and_text_work_load_nothing_heavy(workdir):
    program = """if True:
        import sys, noisybench as nb, noisybench.cli
        from noisybench.testing import check_plugin
        from noisybench_plugins.backbones import Crf
        nb.list_plugins()
        assert not {"torch", "numba", "pandas", "scipy", "matplotlib"} & set(sys.modules)
        assert {each.status for each in check_plugin(Crf())} == {"ok"}
        assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_time_left_is_steady_though_a_suite_starts_slowly_and_its_cells_differ():
    rng = np.random.default_rng(0)
    # Each suite's first cell loads libraries. After it, one cell in five trains, and the others reuse a fit.
    cells = [
        (suite, 20 if number == 0 else pace * rng.choice([0.1, 4.6], p=[0.8, 0.2]))
        for suite, pace in (("first", 1), ("second", 2))
        for number in range(200)
    ]
    left, estimates = TimeLeft([suite for suite, _ in cells]), []
    for suite, seconds in cells:
        left.add(suite, seconds)
        estimates.append(left.seconds)
    true = np.cumsum([seconds for _, seconds in cells][::-1])[::-1]
    assert estimates[:10] == [None] * 10
    assert np.abs(np.diff(estimates[10:])).max() < 0.15 * true[0]
    assert estimates[300] == pytest.approx(true[301], rel=0.35)
    assert (estimates[-1], str(left)) == (0, "under a minute left")


def test_a_stale_record_is_kept_but_never_shown(tiny):
    nb.run(**tiny)
    edit("tiny.toml", "rate=0.6", "rate=0.1")
    edit("tiny.toml", ', "mine"', "")
    edit("tiny.py", "[Mine()]", "[]")
    for _ in range(2):
        nb.run(**tiny, seeds=1)
        shown = nb.results().query("row == 'missing'")
        assert (set(shown["seed"]), set(shown["method"])) == ({0}, {"clean", "corrupted-only", "gold-only"})
    assert "mine" in set(nb.results().query("row == 'imprecise'")["method"])
    assert "have changed: 5." in Path("leaderboards/tiny.md").read_text("utf-8")
    assert len(RECORDS.read_text().splitlines()) == 16


def test_a_users_own_page_is_never_replaced(cli, tiny):
    Path("README.md").write_text("mine")
    assert cli(*TINY, "--out", ".").refused("README.md")
    assert (Path("README.md").read_text(), fits_logged()) == ("mine", 0)


def test_one_plugin_file_needs_no_list(tiny):
    assert "mine" in [entry.name for entry in nb.list_plugins(plugins="tiny.py")]
    assert nb.data(plugins="tiny.py") == nb.data()


@pytest.mark.parametrize(
    ("old", "new"), [("sentences=300", "sentences=310"), ("rate=0.6", "rate=0.5"), ("= 40", "= 30")]
)
def test_the_score_of_a_method_that_is_not_loaded_goes_stale_with_its_row(tiny, old, new):
    cell = {"rows": "missing", "seeds": 1, "jobs": 1}
    nb.run(**tiny, **cell, methods="mine")
    edit("tiny.toml", ', "mine"', "")
    edit("tiny.py", "[Mine()]", "[]")
    nb.run(**tiny, **cell, methods="gold-only")
    assert set(nb.results()["method"]) == {"mine", "gold-only"}
    edit("tiny.toml", old, new)
    nb.run(**tiny, **cell, methods="gold-only")
    assert set(nb.results()["method"]) == {"gold-only"}


def test_two_suite_files_of_one_name_never_share_their_records(cli, tiny):
    options = ("--plugin", "tiny.py", "--jobs", 1, "--row", "missing", "--method", "clean")
    assert cli("run", "tiny.toml", *options).code == 0
    records = RECORDS.read_bytes()
    Path("other").mkdir()
    Path("other/tiny.toml").write_text(Path("tiny.toml").read_text())
    assert cli("run", "other/tiny.toml", *options).refused("holds the records of", "--out")
    assert "2 reused" in cli("run", "other/../tiny.toml", *options).out
    Path("tiny.toml").unlink()
    assert "2 reused" in cli("run", "other/tiny.toml", *options).out
    assert RECORDS.read_bytes() == records


def test_a_suite_file_cannot_take_the_records_of_an_installed_suite(cli, tiny):
    stored("toy-news", {("im-r", "clean"): [0.5]})
    Path("tiny.toml").rename("toy-news.toml")
    assert cli("run", "toy-news.toml", "--plugin", "tiny.py").refused("the installed suite toy-news")


def test_the_version_is_the_projects(cli):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert cli("--version") == (0, f"noisybench {project['version']}\n", "")
