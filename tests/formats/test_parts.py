"""Masks that are taken part by part give what the whole set gives."""

import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import noisybench as nb
from helpers import blobs, masked
from noisybench.core.digest import digest
from noisybench.formats import parts
from noisybench.formats.images import limits, mask_folder, photos, survey
from noisybench.formats.parts import in_parts
from noisybench.formats.reading import read_all
from noisybench.formats.source import Part, ReadInParts
from noisybench.tasks.segmentation.task import masks_of
from noisybench.tasks.summing import score_parts
from pictures import save

pytestmark = pytest.mark.usefixtures("workdir")
SHAPES = [(1, 1), (2, 40), (3, 3), (30, 41), (64, 90), (120, 7), (150, 170)]


def patchy(rng, shape, values):
    coarse = rng.choice(values, (shape[0] // 11 + 1, shape[1] // 17 + 1))
    return coarse.repeat(11, axis=0).repeat(17, axis=1)[: shape[0], : shape[1]]


def write_set(folder, seed, values=(0, 1, 2, 255), photo_type=np.uint8):
    rng = np.random.default_rng(seed)
    for number, shape in enumerate(SHAPES):
        save(f"{folder}/masks/{number}.png", patchy(rng, shape, values).astype(np.uint8))
        save(f"{folder}/images/{number}.png", rng.integers(0, 200 * (number + 1), shape).astype(photo_type))


def read_in_parts(*folders):
    return in_parts(read_all(folders, ReadInParts()), ReadInParts())


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_PIXELS", 1000)
    monkeypatch.setattr(survey, "KEPT_BYTES", 300)


@pytest.fixture
def decoded(monkeypatch):
    """How often each file was decoded."""
    counts, read = Counter(), photos.read_picture

    def counting(file, *name):
        counts[str(file)] += 1
        return read(file, *name)

    monkeypatch.setattr(photos, "read_picture", counting)
    monkeypatch.setattr(mask_folder, "read_picture", counting)
    return counts


@pytest.mark.parametrize("seed", range(4))
def test_counts_of_parts_add_up_to_exactly_the_scores_of_the_whole(seed):
    rng = np.random.default_rng(seed)
    truth, found = (masked(*(patchy(rng, shape, (-1, 0, 0, 1, 2)) for shape in SHAPES)) for _ in range(2))
    pieces = ((truth.take(each), found.take(each).labels) for each in np.split(np.arange(len(SHAPES)), [1, 4]))
    assert score_parts(pieces) == nb.SEGMENTATION.score(truth, found.labels)


def test_score_in_parts_is_that_of_the_whole_set(small_parts, monkeypatch):
    write_set("true", 0)
    write_set("found", 1, values=(0, 1, 3))
    found, truth = nb.read("found", "true")
    nb.score("found", "true", per_sample="parts.csv")
    monkeypatch.setattr(limits, "MAX_MASK_SET_PIXELS", len(truth.labels) - 1)
    counts = {"samples": len(SHAPES), "elements": np.count_nonzero(truth.labels != nb.IGNORE)}
    assert nb.score("found", "true") == counts | nb.SEGMENTATION.score(truth, found.labels)
    monkeypatch.setattr(limits, "MAX_MASK_SET_PIXELS", 10**9)
    monkeypatch.setattr(parts, "PART_PIXELS", 10**9)
    nb.score("found", "true", per_sample="whole.csv")
    assert Path("parts.csv").read_text() == Path("whole.csv").read_text()


def test_score_decodes_each_mask_once_and_no_photo(decoded):
    write_set("true", 0)
    write_set("found", 1)
    nb.score("found", "true")
    assert decoded == {str(file): 1 for file in Path().glob("*/masks/*")}


def test_the_memory_of_score_does_not_hold_all_pixels(small_parts):
    (mask,) = masks_of(blobs(1, 256, 256))
    for number in range(200):
        save(f"masks/{number}.png", mask.astype(np.uint8))
    nb.score("masks", "masks")  # What is imported on first use does not count.
    tracemalloc.start()
    nb.score("masks", "masks")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 200 * mask.size / 3


def test_parts_have_the_classes_and_the_photos_of_the_whole_sets(small_parts):
    write_set("deep", 0, photo_type=np.uint16)
    write_set("plain", 1, values=(0, 3))
    for whole, lazy in zip(nb.read("deep", "plain"), read_in_parts("deep", "plain"), strict=True):
        pieces = [part.samples for part in lazy]
        assert len(pieces) > 2
        assert nb.concat(pieces).fingerprint == whole.fingerprint
        assert lazy.keys() == list(map(digest, whole.inputs.arrays))


def test_masks_that_are_in_no_written_part_stay_as_they_are(small_parts):
    write_set("set", 0)
    (lazy,) = read_in_parts("set")
    chosen = np.array([4, 6])
    blank = lazy.take(chosen).with_labels(np.zeros(lazy.sizes[chosen].sum(), int))
    lazy.source.write_parts([Part(chosen, blank)], Path("out"))
    for number in range(len(SHAPES)):
        old, new = (Path(folder, f"masks/{number}.png") for folder in ("set", "out"))
        assert not nb.read_image(new).any() if number in chosen else old.read_bytes() == new.read_bytes()


def test_a_mask_that_changes_between_two_readings_is_refused(small_parts):
    write_set("set", 0)
    (lazy,) = read_in_parts("set")
    save("set/masks/6.png", np.zeros(SHAPES[6], np.uint8))
    with pytest.raises(nb.UsageError, match=r"6\.png changed while"):
        list(lazy)
