from pathlib import Path

import numpy as np
import pytest

import noisybench as nb
from helpers import blobs, mask_folder, masked, tagged
from noisybench.curation import working_size
from noisybench.curation.compared_files import ComparedSets
from noisybench.curation.overlap import Overlap
from noisybench.curation.working_size import at_working_size
from noisybench_plugins.backbones.crf import Crf
from noisybench_plugins.backbones.unet import Unet
from own_files import problems_seen, write_spies

SEES_16 = [Unet(size=16)]


@pytest.fixture(autouse=True)
def small_sides(monkeypatch):
    monkeypatch.setattr(working_size, "SMALLEST_SIDE", 1)


def blocks(side):
    """Six masks whose regions survive any reduction down to 16 pixels."""
    return [np.kron(mask, np.ones((side // 16, side // 16), dtype=int)) for mask in nb.masks_of(blobs(6, 16, 16))]


def compared(noisy, gold, test=None):
    return ComparedSets("noisy", Overlap.of(noisy, gold), test)


def sides(samples):
    return [len(image) for image in samples.inputs.arrays]


def test_every_set_and_source_shrinks_and_the_pairs_stay():
    large, wanted = masked(*blocks(256)), masked(*blocks(32))
    noisy = large.with_sources({"other": 2 - large.labels})
    small, note = at_working_size(compared(noisy, large.take([4, 1]), large.take([0])), SEES_16)
    assert small.overlap.noisy.fingerprint == wanted.fingerprint
    assert small.overlap.paired.sources["other"].tolist() == (2 - wanted.take([4, 1]).labels).tolist()
    assert small.test.fingerprint == wanted.take([0]).fingerprint
    assert "about 32 pixels" in note
    assert "1.000, against 1.000 at full size" in note


def test_images_keep_their_weights_but_none_gets_too_small():
    noisy = masked(blocks(16)[0], blocks(64)[1], blocks(256)[2], blocks(512)[3])
    small, _ = at_working_size(compared(noisy, masked(blocks(256)[4])), SEES_16)
    assert sides(small.overlap.noisy) == [16, 32, 32, 64]


def test_a_class_of_small_objects_makes_the_size_larger():
    masks = [mask.clip(max=1) for mask in blocks(256)]
    masks[0][:2, :2] = 2
    small, _ = at_working_size(compared(masked(*masks[3:]), masked(*masks[:3])), SEES_16)
    assert sides(small.overlap.gold) == [128] * 3


def test_errors_that_a_smaller_size_would_hide_keep_the_full_one():
    gold = masked(*blocks(256))
    rough = np.array(nb.masks_of(gold))
    rough[:, ::8] = 0
    full = compared(gold.with_labels(rough.ravel()), gold)
    assert at_working_size(full, SEES_16) == (full, "")


@pytest.mark.parametrize(
    ("samples", "backbones"),
    [(blobs(2, 32, 32), SEES_16), (blobs(2, 256, 256), [*SEES_16, Crf()]), (tagged("a b/B-geo"), SEES_16)],
    ids=["small", "a backbone that sees all", "text"],
)
def test_other_sets_stay_as_they_are(samples, backbones):
    full = compared(samples, samples)
    assert at_working_size(full, backbones) == (full, "")


def test_compare_says_when_it_reduces_masks(cli, workdir):
    mask_folder("noisy", masked(*blocks(64)[:4]))
    mask_folder("gold", masked(*blocks(64)[4:]), first=4)
    command = ("compare", "noisy", "gold", "--folds", 2, "--jobs", 1, "--method", "spy", "--plugin", write_spies())
    backbone = ("--backbone", "unet[size=16,steps=1,widths=[4]]")
    assert "reduced to about 32 pixels" in cli(*command, *backbone).out
    assert {side for noisy, _, _ in problems_seen() for side in sides(noisy)} == {32}
    Path("seen.pickle").unlink()
    assert "reduced" not in cli(*command, *backbone, "--full-size").out
    assert {side for noisy, _, _ in problems_seen() for side in sides(noisy)} == {64}
