"""`correct` on more masks than it trains on."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

import noisybench as nb
from helpers import blobs, mask_folder
from noisybench.curation import division
from noisybench.formats import parts
from noisybench.formats.images import limits, masks
from noisybench.protocol.lottery import drawing_order, input_keys
from own_files import read_masks, write_tags

PLUGINS = '''
from dataclasses import dataclass

import numpy as np

import noisybench as nb


def is_bright(samples):
    return np.concatenate([image.ravel() > 100 for image in samples.inputs.arrays]).astype(int)


@dataclass(eq=False)
class Shares(nb.Model):
    table: np.ndarray

    def probabilities(self, samples):
        return self.table[is_bright(samples)]


@dataclass(frozen=True)
class Brightness(nb.Backbone):
    """It knows only how common each class is among the dark pixels, and among the bright ones."""

    name = "brightness"
    tasks = ("segmentation",)
    supports = frozenset({"ignore"})

    def fit(self, samples, training):
        known, counts = samples.labels != nb.IGNORE, np.full((2, len(samples.classes)), 0.01)
        np.add.at(counts, (is_bright(samples)[known], samples.labels[known]), 1)
        return Shares(counts / counts.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Mend(nb.Method):
    name = "mend"

    def fit(self, problem):
        labels = np.where(is_bright(problem.noisy), 1, problem.noisy.labels)
        return nb.Relabelled(problem.backbone.fit(problem.noisy.with_labels(labels)), labels)


@nb.hookimpl
def noisybench_backbones():
    return [Brightness()]


@nb.hookimpl
def noisybench_methods():
    return [Mend()]
'''
COUNT, RNG = 90, np.random.default_rng(0)
TRUE = np.array(nb.masks_of(blobs(COUNT)))
# Class 2 looks like the background, so only the given labels show it.
PHOTOS = (np.where(TRUE == 1, 200, 20) + RNG.integers(0, 30, TRUE.shape)).astype(np.uint8)
ROUGH = np.where((TRUE == 1) & (np.arange(COUNT) % 2 == 0)[:, None, None], 0, TRUE)


def samples_of(labels, chosen=slice(None)):
    images = nb.Images(list(PHOTOS[chosen, ..., None]))
    return nb.Samples(nb.SEGMENTATION, images, labels[chosen].ravel(), ("0", "1", "2"))


def write(folder, labels, chosen=slice(None)):
    return mask_folder(folder, samples_of(labels, chosen))


@pytest.fixture
def correct(workdir, monkeypatch):
    """Neither the limit on a set in memory nor the bound on training admits the whole set."""
    monkeypatch.setattr(parts, "PART_PIXELS", 7 * TRUE[0].size)
    monkeypatch.setattr(division, "TRAINED_PIXELS", 30 * TRUE[0].size)
    monkeypatch.setattr(masks, "KEPT_PHOTO_PIXELS", 0)
    monkeypatch.setattr(limits, "MAX_MASK_SET_PIXELS", TRUE.size - 1)
    Path("own.py").write_text(PLUGINS)
    return partial(nb.correct, out="out", method="mend", backbone="brightness", plugins="own.py", jobs=1)


def files(folder):
    return {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*.png")}


def test_the_untrained_masks_get_the_methods_changes_and_keep_what_the_model_cannot_see(correct):
    done = correct(write("noisy", ROUGH), write("gold", TRUE, slice(80, None)))
    np.testing.assert_array_equal(read_masks("out"), TRUE)
    assert "Trained on 40 of the 90 masks" in done.report
    assert (done.changed, done.elements, done.overlap) == (np.count_nonzero(ROUGH != TRUE), TRUE.size, 10)
    assert done.estimate.after.value == 1
    assert done.estimate.before.value == pytest.approx(nb.score("noisy", "out")["miou"], abs=0.05)

    changed = (ROUGH != TRUE).sum(axis=(1, 2))
    assert dict(zip(done.changes["sample"] - 1, done.changes.elements, strict=True)) == {
        index: pixels for index, pixels in enumerate(changed) if pixels
    }
    assert sorted(done.suspects["sample"]) == list(range(1, 81))
    nb.apply("noisy", done.table, "applied")
    assert files("applied") == files("out")


def test_the_estimate_is_for_the_whole_set_and_not_for_the_trained_part(correct):
    done = correct(write("noisy", ROUGH), write("gold", TRUE, slice(70, None)), method="keep", train_on=5)
    write("true", TRUE)
    assert done.estimate.after.value == pytest.approx(nb.score("out", "true")["miou"], abs=0.03)


def test_the_part_of_gold_that_select_drew_at_random_is_found_among_all_masks(correct):
    order = drawing_order(input_keys(samples_of(TRUE)))
    gold = write("gold", TRUE, np.sort([*order[:10], *order[-20:]]))
    done = correct(write("noisy", ROUGH), gold, train_on=10)
    assert (done.estimate.is_selected, done.estimate.samples) == (True, 10)


def test_if_the_method_keeps_the_labels_the_rest_is_kept(correct):
    assert correct(write("noisy", ROUGH), method="keep").changed == 0
    assert files("out") == files("noisy")


def test_every_copy_of_a_gold_image_takes_golds_labels(correct):
    copies = [*range(40), *[0] * 50]
    done = correct(write("noisy", ROUGH, copies), write("gold", TRUE, [0]), method="keep")
    assert "Trained on 31 of" in done.report
    np.testing.assert_array_equal(read_masks("out"), [TRUE[0] if index == 0 else ROUGH[index] for index in copies])
    assert (done.overlap, set(done.changes.by)) == (51, {"gold"})


def test_further_labellings_decide_in_the_untrained_masks_too(correct):
    """Each labelling misses the class that no model can see, in a third of the masks of its own."""
    for turn, name in enumerate(["noisy", "second", "third"]):
        write(name, np.where((TRUE == 2) & (np.arange(COUNT) % 3 == turn)[:, None, None], 0, TRUE))
    correct("noisy", also=["second", "third"], method="vote")
    np.testing.assert_array_equal(read_masks("out"), TRUE)


@pytest.mark.parametrize("labelled", [[5, 77], range(2, COUNT)])
def test_gaps_are_filled_however_rare_they_or_the_labels_are(correct, labelled):
    is_labelled = np.isin(np.arange(COUNT), labelled)[:, None, None]
    given = np.where(is_labelled, TRUE, nb.IGNORE)
    correct(write("noisy", given), method="keep", fill=True, train_on=6)
    np.testing.assert_array_equal(read_masks("out"), np.where(is_labelled, TRUE, TRUE == 1))


def test_a_set_within_the_bound_is_trained_on_whole(correct):
    assert "Trained on" not in correct(write("noisy", ROUGH, slice(30))).report


def test_without_an_output_the_masks_come_back_in_their_order(correct):
    done = correct(write("noisy", ROUGH, slice(60)), out=None)
    np.testing.assert_array_equal(nb.masks_of(done.data), TRUE[:60])


def test_what_cannot_be_trained_on_or_held_is_refused(correct):
    write("noisy", ROUGH)
    for options, message in [
        ({"train_on": 4}, "at least 5"),
        ({"train_on": COUNT}, "held in memory"),
        ({"out": None}, "held in memory"),
    ]:
        with pytest.raises(nb.UsageError, match=message):
            correct("noisy", **options)
    with pytest.raises(nb.UsageError, match="--train-on is for masks"):
        nb.correct(write_tags("tags.conll", "in Oslo/B-geo"), out="out.conll", train_on=10)
