"""The samples that `correct` still doubts."""

import csv
from pathlib import Path

import numpy as np
import pytest

import noisybench as nb
from helpers import masked, tagged
from noisybench.curation.doubts import doubted_in
from noisybench.curation.overlap import Overlap
from noisybench.tasks import review_of
from own_files import read_tags, write_news


def test_a_change_is_doubted_by_its_confidence_and_a_kept_label_by_its_suspicion():
    noisy = tagged("in gold", "sure change", "unsure change", "kept label")
    new = tagged("in gold/B-geo", "sure/B-geo change", "unsure/B-geo change", "kept label")
    overlap = Overlap.of(noisy, new.take([0]))
    confidence, suspicion = np.array([0.99, 1, 0.6, 1, 1, 1]), np.array([0.99, 0, 0.7, 0, 0.2, 0.1])
    result = nb.Result(None, new.labels[2:], confidence, suspicion)
    found = doubted_in(np.array([10, 11, 15, 17]), overlap, result, new)
    assert [each[2:] for each in found] == [(15, 1, "unsure change"), (17, 0, "kept label"), (11, 1, "sure change")]
    assert np.array([each[:2] for each in found]) == pytest.approx(np.array([[0.4, 0.7], [0.3, 0.3], [0.01, 0.99]]))


def test_a_masks_loss_is_about_that_of_its_mean_iou_even_if_it_lacks_the_object():
    true = np.zeros((40, 40), dtype=int)
    true[10:30, 10:30] = 1
    given = masked(true, np.roll(true, 2, axis=0), np.roll(true, 10, axis=0), 0 * true, 0 * true - 1)
    truth = masked(*[true] * 5)
    is_wrong = (given.labels != truth.labels) & (given.labels != nb.IGNORE)
    scores = truth.task.score_tallies(truth.task.tallies(truth, given.labels))
    assert review_of(truth.task).expected_loss(given, is_wrong) == pytest.approx([*1 - scores[:4], 0], abs=0.025)


def test_the_sentences_that_stay_wrong_are_near_the_top(workdir):
    write_news()
    Path("few.conll").write_text("\n\n".join(Path("paired.conll").read_text().split("\n\n")[:12]) + "\n")
    done = nb.correct("noisy.conll", "few.conll", "fixed.conll", method="gold-finetune", backbone="crf")
    rows = list(csv.DictReader(done.doubts_table.read_text("utf-8-sig").splitlines()))
    assert [int(row["sample"]) for row in rows] == done.doubts["sample"].tolist()
    assert len(rows) == 700 - done.overlap
    assert done.doubts["doubt"].is_monotonic_decreasing
    is_wrong = (np.array(read_tags("fixed.conll")) != read_tags("clean.conll"))[done.doubts["sample"] - 1]
    assert is_wrong[:70].mean() > 2 * is_wrong.mean() > 0
