"""Records that come with a package."""

import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import noisybench as nb
from helpers import ROOT
from noisybench.engine.store import Store

SHIPPING = """
import noisybench as nb

@nb.hookimpl
def noisybench_records():
    return ["shipped"]
"""


@pytest.fixture
def shipped(tiny):
    """The arguments of a run that has published records at hand, and their store."""
    nb.run(**tiny, seeds=1, jobs=1, out="shipped")
    Path("shipping.py").write_text(SHIPPING)
    return tiny | {"plugins": ["tiny.py", "shipping.py"], "seeds": 1, "jobs": 1}, Store(Path("shipped"), "tiny")


def test_only_what_is_not_published_is_trained(shipped):
    arguments, source = shipped
    first, *others = source.read().values()
    source.add(replace(first, fingerprints=first.fingerprints | {"code": "older"}))
    assert nb.run(**arguments, dry_run=True).pending == [(str(first), "missing")]
    assert not Path("leaderboards").exists()

    summary = nb.run(**arguments)
    assert (summary.computed, summary.reused, summary.published) == (1, len(others), len(others))
    assert list(Store(Path("leaderboards"), "tiny").current().values())[1:] == others


def test_a_rerun_trains_and_its_records_stay(shipped):
    arguments, source = shipped
    source.add(*(replace(record, seconds=-1.0) for record in source.read().values()))
    assert nb.run(**arguments, rerun=True).computed == len(source.read())
    assert nb.run(**arguments).published == 0
    assert all(record.seconds >= 0 for record in Store(Path("leaderboards"), "tiny").read().values())


def test_the_wheel_carries_the_records_and_no_picture_of_real_data(workdir):
    from hatchling.builders.wheel import WheelBuilder

    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(workdir), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        carried = archive.read("noisybench_records/results/gmb.jsonl")
        pictures = [Path(name).name for name in archive.namelist() if name.endswith(".png")]
    assert carried == (ROOT / "leaderboards/results/gmb.jsonl").read_bytes()
    assert pictures == ["toy-news-examples.png", "toy-streets-examples.png"]
