import sys

import numpy as np
import pytest

import noisybench as nb
from helpers import blobs, classified, masked, tagged
from noisybench.curation.diagnosis import error_kinds
from noisybench.engine.code import module_files
from noisybench.protocol import experiment
from noisybench.tasks import TASKS, review_of
from noisybench.tasks.review import Edit
from noisybench_plugins.corruptions import (
    ImpreciseMasks,
    ImpreciseTags,
    MisclassifiedMasks,
    MisclassifiedTags,
    MissingMasks,
    MissingTags,
)
from own_files import NEWS


@pytest.mark.parametrize(
    ("samples", "corruptions"),
    [
        (NEWS, [ImpreciseTags(), MissingTags(), MisclassifiedTags()]),
        (blobs(20), [ImpreciseMasks(), MissingMasks(), MisclassifiedMasks()]),
    ],
    ids=["tags", "masks"],
)
def test_each_corruption_is_diagnosed_as_its_kind(samples, corruptions):
    for corruption, kind in zip(corruptions, ["boundaries", "missing", "wrong class"], strict=True):
        noisy = samples.with_labels(corruption.apply(samples, np.random.default_rng(0)))
        assert error_kinds(noisy, samples)[kind] > 0.9


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_no_record_depends_on_a_review(task):
    files = {file.name for module in (sys.modules[type(task).__module__], experiment) for file in module_files(module)}
    assert "task.py" in files
    assert not files & {"review.py", "sheet.py", "pictures.py", "changes.py"}


@pytest.mark.parametrize("samples", [NEWS.take(range(40)), blobs(4), classified([0, 1, 2] * 9)], ids=TASKS)
def test_each_changed_element_is_in_one_change(samples):
    rng, size = np.random.default_rng(0), len(samples.labels)
    before = samples.with_labels(np.where(rng.random(size) < 0.2, nb.IGNORE, samples.labels))
    after = before.with_labels(np.where(rng.random(size) < 0.3, rng.integers(3, size=size), before.labels))
    review = review_of(samples.task)
    changes = list(review.changes(before, after.labels, np.full(size, 0.5)))
    by_sample = np.bincount([each.sample for each in changes], [each.elements for each in changes], len(samples))
    assert by_sample.tolist() == [each.sum() for each in samples.per_sample(before.labels != after.labels)]
    assert {each.confidence for each in changes} == {0.5}
    covered = np.zeros(size, dtype=int)
    for change in changes:
        own = before.per_sample(covered)[change.sample]
        own[review.covered(change.edit, len(own))] += 1
    assert covered.max() == 1
    assert covered[before.labels != after.labels].all()


def test_a_change_to_tags_spans_the_entities_that_it_touches():
    before = tagged("Bo/B-per", "to New/B-geo York City/B-org now/B-per")
    after = tagged("Bo/B-per", "to New/B-geo York/I-geo City/I-geo now/B-per")
    review = review_of(nb.TAGGING)
    (change,) = review.changes(before, after.labels, np.array([0, 0, 0, 0.9, 0.7, 0]))
    edit = Edit(("B-geo", "O", "B-org"), ("B-geo", "I-geo", "I-geo"), position=1)
    assert change == (0.7, 1, edit, "relabelled", 2, "New York City")
    (scene,) = review.scenes(before, after, [1], room=0)
    assert (scene["before"], scene["after"]) == ([[1, 2, 0], [3, 4, 1], [4, 5, 2]], [[1, 4, 0], [4, 5, 2]])


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ("a b", "a/B-geo b/I-geo", "added"),
        ("a/B-geo b", "a b", "removed"),
        ("a/I-geo b", "a/B-org b", "relabelled"),
        ("a b/B-geo", "a/B-geo b/I-geo", "boundary"),
        ("a b/I-geo", "a/B-geo b/I-geo", "boundary"),
        ("a/B-geo b/I-geo", "a/B-geo b/B-geo", "boundary"),
        ("a/I-geo b/I-geo", "a/B-geo b/I-geo", "respelt"),
    ],
)
def test_the_kind_of_a_change_to_tags(before, after, kind):
    (change,) = review_of(nb.TAGGING).changes(tagged(before), tagged(after).labels, np.ones(2))
    assert change.kind == kind


def test_the_kinds_and_pixels_of_changes_to_a_mask_that_is_taken_in_parts(monkeypatch):
    monkeypatch.setattr("noisybench.tasks.segmentation.changes.CHUNK_ELEMENTS", 7)
    monkeypatch.setattr("noisybench.tasks.segmentation.changes.SPECK_SHARE", 0.1)
    before = masked([[0, 0, 0, 1, 1, 1, 1, 1, 1, nb.IGNORE, nb.IGNORE, 2]])
    after, review = np.array([1, 0, 1, 0, 0, 1, 2, 2, 2, 0, 0, 0]), review_of(nb.SEGMENTATION)
    changes = review.changes(before, after, np.arange(12) / 10)
    assert [(each.kind, review.covered(each.edit, 12).tolist(), round(each.confidence, 2)) for each in changes] == [
        ("added", [0, 2], 0.1),
        ("removed", [3, 4], 0.35),
        ("relabelled", [6, 7, 8], 0.7),
        ("speck", [11], 1.1),
        ("filled", [9, 10], 0.95),
    ]


@pytest.mark.parametrize("room", [10**7, 30_000, 700])
def test_pictures_shrink_to_their_room(room):
    noise = np.random.default_rng(0).integers(0, 256, (6, 200, 300, 3), dtype=np.uint8)
    samples = nb.Samples(nb.CLASSIFICATION, nb.Images(list(noise)), np.zeros(6, dtype=int), ("a",))
    scenes = review_of(nb.CLASSIFICATION).scenes(samples, samples, range(6), room)
    pictures = [scene for scene in scenes if "image" in scene]
    assert sum(len(scene["image"]) for scene in pictures) <= room
    assert (len(pictures) == 6) == (room > 700)
    assert (pictures[0]["size"] == (300, 200)) == (room == 10**7)


def test_a_mask_is_as_suspect_as_its_mean_pixel():
    masks = masked([[0, 1, 1]], [[0, 0, 2]], [[1, 1, 1]])
    suspicion, among = np.array([0.1, 0.2, 0.9, 0.1, 0.2, 0.9, 1, 1, 1]), np.array([1, 1, 0, 1, 1, 1, 0, 0, 0]) > 0
    found = review_of(nb.SEGMENTATION).suspects(masks, suspicion, among, count=5)
    assert [(round(each.suspicion, 2), each.sample, each.label) for each in found] == [
        (0.4, 1, "vehicle"),
        (0.15, 0, "road"),
    ]
