import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import noisybench as nb
from helpers import ROOT
from noisybench.testing import assert_plugin_works, check_plugin
from noisybench_plugins import corruptions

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
    assert "two im-r double-gold seed 0: missing" in there("run", "two.toml", "--dry-run")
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
            problem.backbone.require("loss")
        model = problem.backbone.fit(problem.noisy)
        return nb.Relabelled(model, problem.noisy.labels + 9) if self.fault == "labels" else model


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ("unseeded", "same seed, same result"),
        ("writes", "inputs unchanged"),
        ("labels", "valid labels"),
        ("unsupported", "works"),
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


def test_the_core_never_imports_the_built_ins():
    sources = [path.read_text("utf-8") for path in (ROOT / "noisybench").rglob("*.py")]
    assert len(sources) > 20
    assert not any(re.search(r"^\s*(from|import) noisybench_plugins", source, re.MULTILINE) for source in sources)


@pytest.mark.parametrize("page", sorted(page.name for page in (ROOT / "docs").glob("*.md")))
def test_every_example_in_the_docs_runs(page, workdir):
    """A block whose first line is `# NAME.EXT` is saved under that name. Other Python and sh blocks are run."""
    from helpers import blobs, conll, mask_folder
    from noisybench_plugins.datasets import ToyNews

    news = ToyNews(sentences=300).load().partitions["train"]
    conll("clean.conll", news.take(range(240))), conll("gold.conll", news.take(range(240, 300)))
    nb.corrupt("clean.conll", "noisy.conll", "missing")
    mask_folder("scenes", blobs(4))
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
