"""A suite's rows whose gold is picked from the noisy set."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import noisybench as nb
from noisybench.engine.cells import Grid, Place
from noisybench.engine.registry import Registry
from noisybench.engine.suite import load_suite
from noisybench.protocol import experiment, picking
from noisybench.protocol.lottery import input_keys
from noisybench.protocol.rounds import Rounds

SWEEP = """
[sweeps.picked]
title = "Picked"
x = "sentences"
values = [20, 40]
finding = "gain"
curves = [
    { label = "selected", method = "gold-only", row = "missing[select={},per_round=20]" },
    { label = "random", method = "gold-only", row = "missing[select={},per_round=20,random_share=1]" },
]
"""


def cell_of(row):
    registry = Registry(["tiny.py"])
    return Grid(load_suite("tiny.toml", registry), registry).cell(Place(row, "lookup", "gold-only"))


@pytest.mark.parametrize("random_share", [0.2, 1])
def test_the_budget_is_in_words_and_what_is_picked_leaves_the_noisy_set(tiny, random_share):
    cell = cell_of("missing[select=50]")
    drawn = experiment.draw(cell.setting, 0)
    labelled = Rounds(50, 20, random_share).labelled(drawn, nb.Trainer(cell.backbone))
    sizes, keys = np.diff(drawn.noisy.offsets), input_keys(drawn.noisy)
    assert 0 <= len(labelled.gold.labels) - 50 * sizes.mean() < sizes.max()
    in_gold = input_keys(labelled.gold)
    assert len(set(in_gold)) == len(in_gold)
    assert input_keys(labelled.noisy) == [key for key in keys if key not in in_gold]
    picked = [keys.index(key) for key in in_gold]
    assert np.array_equal(labelled.gold.labels, drawn.noisy.with_labels(drawn.truth).take(picked).labels)
    assert input_keys(labelled.paired) == in_gold
    assert not np.array_equal(labelled.paired.labels, labelled.gold.labels)


def test_no_true_label_is_seen_before_its_sample_is_picked(tiny):
    cell = cell_of("missing[select=50]")
    drawn, rounds, trainer = experiment.draw(cell.setting, 0), Rounds(50, 20), nb.Trainer(cell.backbone)
    picked = input_keys(rounds.labelled(drawn, trainer).gold)
    is_picked = drawn.noisy.per_element(np.isin(input_keys(drawn.noisy), picked))
    blinded = replace(drawn, truth=np.where(is_picked, drawn.truth, 0))
    assert input_keys(rounds.labelled(blinded, trainer).gold) == picked


def test_the_picking_code_is_in_these_fingerprints_alone(tiny, monkeypatch):
    from noisybench.engine import code

    cells = [cell_of(row) for row in ("missing[gold=0]", "missing[select=50]", "missing[select=50,per_round=9]")]
    before = [cell.fingerprints() for cell in cells]
    assert len({each["parameters"] for each in before}) == 3
    read, edited = Path.read_bytes, Path(picking.__file__).resolve()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", lambda path: read(path) + b"\nEDITED = 1" * (path == edited))
        code.forget_sources()
        changed = [cell.fingerprints() != old for cell, old in zip(cells, before, strict=True)]
    code.forget_sources()
    assert changed == [False, True, True]


def test_the_page_gives_the_gain_over_the_baseline(tiny):
    Path("tiny.toml").write_text(Path("tiny.toml").read_text() + SWEEP)
    rows = ["missing[select=40,per_round=20]", "missing[select=40,per_round=20,random_share=1]"]
    more = [row.replace("40", "20") for row in rows]
    nb.run(**tiny, rows=rows + more, methods="gold-only", jobs=1)
    means = nb.results("leaderboards").query("metric == 'span-f1'").groupby("row")["value"].mean()
    page = Path("leaderboards/tiny.md").read_text().partition("selected minus random")[2]
    assert means[rows[0]] != means[rows[1]]
    assert f"{means[rows[0]] - means[rows[1]]:+.3f}" in page


@pytest.mark.parametrize("settings", ["select=0", "per_round=5", "select=9,random_share=2", "select=many"])
def test_bad_settings_are_refused(tiny, settings):
    with pytest.raises(nb.UsageError, match="select"):
        cell_of(f"missing[{settings}]")
