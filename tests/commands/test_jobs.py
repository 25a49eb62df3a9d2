"""`correct` and `compare` give the same on any number of cores."""

import shutil
from pathlib import Path

import pytest

import noisybench as nb
from helpers import blobs, mask_folder
from noisybench.engine import helpers, team

TINY_UNET = "unet[steps=12,widths=[4,8]]"


@pytest.fixture
def helped(monkeypatch):
    """Helpers get every call that is offered to them. The list has those that they made."""
    made, make_for_caller, offer = [], team._make_for_caller, team.Team._offer

    def counted(call, make):
        make_for_caller(call, make)
        made.append(call)

    def offer_and_wait(self, *arguments):
        call = offer(self, *arguments)
        self.hire(self.size)
        call.outcome.result(timeout=300)
        return call

    monkeypatch.setattr(helpers, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(team, "_make_for_caller", counted)
    monkeypatch.setattr(team.Team, "_offer", offer_and_wait)
    return made


def corrected_with(jobs, monkeypatch, *sets, **options):
    """The report and every file, from an empty cache."""
    folder = Path("outputs")
    folder.mkdir()
    monkeypatch.setenv("NOISYBENCH_CACHE", str(Path(f"{jobs}-cache").resolve()))
    report = nb.correct(*sets, folder / "out", jobs=jobs, **options).report
    files = {file.relative_to(folder): file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}
    shutil.rmtree(folder)
    return report, files


@pytest.mark.parametrize(
    ("gold", "method"), [("paired.conll", None), ("gold.conll", None), ("paired.conll", "gold-finetune")]
)
def test_tags_are_corrected_alike(news, helped, monkeypatch, gold, method):
    alone = corrected_with(1, monkeypatch, "noisy.conll", gold, method=method, backbone="crf")
    assert not helped
    assert corrected_with(2, monkeypatch, "noisy.conll", gold, method=method, backbone="crf") == alone
    assert helped
    assert alone[1][Path("out")] != Path("noisy.conll").read_bytes()


def test_masks_are_corrected_alike_chunk_by_chunk(workdir, helped, monkeypatch):
    monkeypatch.setattr(nb.Samples.chunks, "__defaults__", (4000,))
    mask_folder("clean", blobs(30))
    mask_folder("gold", blobs(8))
    nb.corrupt("clean", "noisy", "imprecise")
    alone = corrected_with(1, monkeypatch, "noisy", "gold", backbone=TINY_UNET)
    assert corrected_with(2, monkeypatch, "noisy", "gold", backbone=TINY_UNET) == alone
    assert len(helped) > 10


def test_compare_ranks_alike(news, monkeypatch):
    def compared_with(jobs):
        monkeypatch.setenv("NOISYBENCH_CACHE", str(Path(f"{jobs}-cache").resolve()))
        done = nb.compare("noisy.conll", "paired.conll", methods="gold-only", backbone="crf", folds=2, jobs=jobs)
        return done.ranking.drop(columns="seconds").to_csv(), done.budget.to_csv(), done.errors, done.command

    assert compared_with(2) == compared_with(1)


def test_jobs_must_be_positive(cli, news):
    assert cli("correct", "noisy.conll", "-o", "out", "--jobs", 0).refused("--jobs must be at least 1")
