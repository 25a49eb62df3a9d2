import io
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import noisybench as nb
from helpers import ROOT, blobs, conll, mask_folder
from noisybench.testing import assert_plugin_works, check_plugin
from noisybench_plugins import corruptions
from noisybench_plugins.backbones import Crf
from noisybench_plugins.backbones.pretrained.hub import ModelFiles
from noisybench_plugins.datasets import ToyNews

EXAMPLE = ROOT / "plugins" / "example"


def test_the_example_package_joins_a_leaderboard_from_a_fresh_environment(workdir):
    from hatchling.builders.wheel import WheelBuilder

    (wheel,) = WheelBuilder(str(shutil.copytree(EXAMPLE, "source"))).build(directory="dist", versions=["standard"])
    venv.create("fresh")
    paths = sysconfig.get_paths("venv", {"base": str(workdir / "fresh"), "platbase": str(workdir / "fresh")})
    python = Path(paths["scripts"], "python")
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "--no-index", wheel], check=True)
    # noisybench and its gigabytes of libraries are borrowed from this environment.
    Path(paths["purelib"], "borrowed.pth").write_text(
        f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
    )

    def there(*arguments):
        return subprocess.run(
            [python, "-m", "noisybench", *arguments], check=True, capture_output=True, text=True
        ).stdout

    Path("two.toml").write_text('extends = "toy-news"\nseeds = 1\nsplit.noisy = 300')
    nb.run("two.toml", rows="im-r", methods=["clean", "combined"], jobs=1)
    assert "double-gold" in there("list")
    assert "two im-r double-gold seed 0 on crf: missing" in there("run", "two.toml", "--dry-run")
    assert "1 cells computed, 1 reused" in there(
        "run", "two.toml", "--row", "im-r", "--method", "double-gold", "--method", "combined"
    )
    assert re.search(r"Ranking.*\| double-gold +\| \**0\.\d", Path("leaderboards/two.md").read_text("utf-8"), re.DOTALL)


def test_a_broken_plugin_is_named_and_the_rest_work(cli, workdir, monkeypatch):
    Path("broken-1.dist-info").mkdir()
    Path("broken-1.dist-info/METADATA").write_text("Name: broken\nVersion: 1\n")
    Path("broken-1.dist-info/entry_points.txt").write_text(
        "[noisybench]\nmethods = absent_module\nother = noisybench_example\n"
    )
    shutil.copy(EXAMPLE / "noisybench_example.py", workdir)
    monkeypatch.syspath_prepend(workdir)
    done = cli("list")
    assert (
        done.err
        == "warning: plugin absent_module failed to load: ModuleNotFoundError: No module named 'absent_module'\n"
    )
    assert (done.code, "double-gold" in done.out, "ecn-full" in done.out) == (0, True, True)


@pytest.mark.parametrize(
    ("old", "new", "phrases"),
    [
        ('"double-gold"', '"combined"', ["two methods are named 'combined'", "combined.py", "mine.py"]),
        ("noisybench_methods", "noisybench_method", ["did you mean 'noisybench_methods'"]),
        ("@nb.hookimpl", "", ["registers nothing"]),
        ("[DoubleGold()]", "[DoubleGold]", ["not an instance of nb.Method"]),
        ("[DoubleGold()]", "DoubleGold()", ["must return a list"]),
        ("import noisybench", "import nosybench", ["mine.py failed to import", "nosybench"]),
    ],
)
def test_a_slip_in_a_plugin_file_gets_one_line(cli, workdir, old, new, phrases):
    Path("mine.py").write_text((EXAMPLE / "noisybench_example.py").read_text().replace(old, new))
    assert cli("list", "--plugin", "mine.py").refused(*phrases)


@dataclass(frozen=True)
class Faulty(nb.Method):
    name = "faulty"
    tasks = ("tagging",)
    fault: object = None

    def fit(self, problem):
        if self.fault == "unseeded":
            return problem.backbone.fit(problem.noisy.with_weights(np.random.default_rng().random(len(problem.noisy))))
        if self.fault == "writes":
            problem.gold.inputs.tokens[:] = 0
        if self.fault == "unsupported":
            raise nb.Unsupported("never")
        if self.fault == "needs paired gold":
            problem.paired.take([])
        model = problem.backbone.fit(problem.noisy)
        if self.fault == "forgets":
            model.features = 1
        return nb.Relabelled(model, problem.noisy.labels + 9) if self.fault == "labels" else model


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ("unseeded", "same seed, same result"),
        ("writes", "inputs unchanged"),
        ("labels", "valid labels"),
        ("unsupported", "works"),
        ("needs paired gold", "works with one labelling"),
        ("forgets", "survives saving"),
        (lambda: 0, "survives pickling"),
    ],
)
def test_each_check_catches_its_fault(fault, check):
    assert [each.check for each in check_plugin(Faulty(fault)) if each.status == "failed"] == [check]
    with pytest.raises(AssertionError, match=check):
        assert_plugin_works(Faulty(fault))


@pytest.mark.parametrize("corruption", corruptions.noisybench_corruptions(), ids=lambda each: type(each).__name__)
def test_the_built_in_corruptions_pass_the_checks(corruption):
    assert {each.status for each in check_plugin(corruption)} == {"ok"}


def statuses(plugin, registry=None):
    return {each.check: (each.status, each.detail) for each in check_plugin(plugin, registry) if each.status != "ok"}


@dataclass(frozen=True)
class FromSources(nb.Method):
    name = "from-sources"
    tasks = ("tagging",)

    def fit(self, problem):
        if len(problem.noisy.sources) < 3 or problem.paired is None:
            raise nb.Unsupported("it needs sources")
        assert problem.paired.sources.keys() == problem.noisy.sources.keys()
        assert problem.paired.inputs.fingerprint == problem.gold.inputs.fingerprint
        assert 0 < np.mean(problem.paired.labels != problem.gold.labels) < 0.2
        assert any(nb.IGNORE in labels for labels in problem.noisy.sources.values())
        return problem.backbone.fit(problem.noisy)


def test_a_method_is_checked_with_sources_and_paired_gold_and_may_insist_on_them():
    assert statuses(FromSources()) == {"works with one labelling": ("n/a", "it needs sources")}


class Uniform(nb.Model):
    def probabilities(self, samples):
        return np.full((len(samples.labels), len(samples.classes)), 1 / len(samples.classes))


@dataclass(frozen=True)
class Remote(nb.Backbone):
    name = "remote"
    tasks = ("tagging",)
    supports = frozenset({"soft"})
    is_here: bool = False

    def locate(self, download=True):
        assert not download
        if not self.is_here:
            raise nb.DataMissing("its model is not here")

    def fit(self, samples, training):
        assert self.is_here
        return Uniform()


@dataclass(frozen=True)
class Softly(nb.Method):
    name = "softly"
    tasks = ("tagging",)

    def fit(self, problem):
        return problem.backbone.fit(problem.noisy.with_soft_labels(Uniform().probabilities(problem.noisy)))


@pytest.mark.parametrize(
    ("is_here", "expected"),
    [
        (False, {"works": ("n/a", "its model is not here")}),
        (
            True,
            {
                "survives saving": (
                    "n/a",
                    "Uniform cannot be saved: it is no dataclass, nor a backbone's model with a state()",
                )
            },
        ),
    ],
    ids=["no pretrained model", "no state"],
)
def test_what_cannot_be_checked_is_no_failure(is_here, expected):
    registry = SimpleNamespace(all=lambda *_: [Crf(), Remote(is_here)], files=())
    assert statuses(Remote(is_here), registry) == statuses(Softly(), registry) == expected


def test_a_method_that_needs_a_network_for_tags_downloads_none(monkeypatch):
    monkeypatch.setattr(ModelFiles, "_downloaded", lambda _: None)
    monkeypatch.setattr(ModelFiles, "_download", lambda _: pytest.fail("it downloads"))
    ((check, (status, detail)),) = statuses(Softly()).items()
    assert (check, status, detail.endswith("is not downloaded yet")) == ("works", "n/a", True)


def test_the_plugins_that_the_first_release_printed_run_unchanged(cli, workdir):
    """The files in plugins-0.1 are those of that release's docs/plugins.md. Never edit them."""
    shutil.copytree(Path(__file__).parent / "plugins-0.1", workdir, dirs_exist_ok=True)
    write_the_docs_data()
    for file in ("first_word.py", "majority.py", "notes.py"):
        assert {each.status for each in nb.check(file)} == {"ok"}
    plugins = [f"--plugin={file}.py" for file in ("heads_suite", "notes", "first_word", "majority")]
    assert cli("run", "heads", *plugins, "--jobs", 1).code == 0
    methods = ["double-gold", "double-gold[copies=10]"]
    nb.run("toy-news", profile="quick", plugins="double_gold.py", rows="im-rv", methods=methods, seeds=1, jobs=1)
    scored = {*nb.results()["method"], *nb.results("leaderboards/quick")["method"]}
    assert scored == {"clean", "combined", *methods}


def write_the_docs_data():
    news = ToyNews(sentences=300).load().partitions["train"]
    conll("clean.conll", news.take(range(240))), conll("gold.conll", news.take(range(240, 300)))
    nb.corrupt("clean.conll", "noisy.conll", "missing")
    mask_folder("scenes", blobs(4))


@pytest.mark.parametrize("page", sorted(page.name for page in (ROOT / "docs").glob("*.md")))
def test_every_example_in_the_docs_runs(page, workdir):
    """A block whose first line is `# NAME.EXT` is saved under that name. Other Python and sh blocks are run."""
    write_the_docs_data()
    environment = {**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    for language, code in re.findall(
        r"^```(\w*)\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL | re.MULTILINE
    ):
        assert language in ("python", "toml", "sh", "console", "text")
        if named := re.match(r"# (\w+\.\w+)\n", code):
            Path(named[1]).write_text(code, "utf-8")
        elif language in ("python", "sh"):
            subprocess.run(
                [sys.executable, "-c", code] if language == "python" else ["sh", "-ec", code],
                check=True,
                env=environment,
            )
    if page == "tutorial.md":
        assert_the_tutorials_results()


def assert_the_tutorials_results():
    before, after = (nb.score(file, "true.conll")["span-f1"] for file in ("rough.conll", "reviewed.conll"))
    assert (before < 0.8, after > 0.93) == (True, True)
    assert nb.score("predicted.conll", "test.conll")["span-f1"] > 0.8
    story, spans = Path("story.txt").read_text(), json.loads(Path("story.jsonl").read_text())["spans"]
    found = [(story[span["start"] : span["end"]], span["label"]) for span in spans]
    assert found == [("March 5", "tim"), ("Kolma Bank", "org"), ("Tavira Bay", "geo")]
    request = {"wsgi.input": io.BytesIO(story.encode()), "CONTENT_LENGTH": len(story)}
    assert json.loads(*runpy.run_path("serve.py")["app"](request, print)) == spans
