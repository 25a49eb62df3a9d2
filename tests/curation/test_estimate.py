"""The estimate of the labels' score, on simulated data whose true score is known."""

import numpy as np
import pytest

import noisybench as nb
from noisybench.curation import intervals
from noisybench.curation import overlap as overlap_module
from noisybench.curation.estimate import estimate_from
from noisybench.curation.intervals import gain_interval, score_interval
from noisybench.curation.overlap import Overlap
from noisybench_plugins.methods.auto import method as auto

DOCUMENTS, SENTENCES, TRIALS = 80, 8, 150


def corpus(documents):
    """Each sentence is one entity of one word, so span F1 is the share of right labels."""
    words = nb.Sentences.of([[f"w{number}"] for number in range(DOCUMENTS * SENTENCES)])
    labels = np.ones(len(words), dtype=int)
    return nb.Samples(nb.TAGGING, words.in_documents(documents), labels, nb.bio_classes(["right", "wrong"]))


def estimated(truth, rough, better, in_gold):
    overlap = Overlap.of(truth.with_labels(rough), truth.take(in_gold))
    return estimate_from(overlap, overlap.pairs, better[in_gold], truth.labels[overlap.shared])


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 200)


@pytest.mark.parametrize("gold_documents", [4, 20, 60])
def test_the_interval_covers_about_as_often_as_it_claims(gold_documents):
    """Documents differ widely in their share of errors, so resampling sentences would cover too seldom."""
    rng, documents = np.random.default_rng(0), np.repeat(np.arange(DOCUMENTS), SENTENCES)
    truth, covered, misses = corpus(documents), [], []
    for _ in range(TRIALS):
        error_rate = rng.beta(1, 2, DOCUMENTS)[documents]
        rough, better = (np.where(rng.random(len(truth)) < share * error_rate, 3, 1) for share in (1, 0.2))
        in_gold = np.flatnonzero(np.isin(documents, rng.choice(DOCUMENTS, gold_documents, replace=False)))
        found = estimated(truth, rough, better, in_gold)
        better[in_gold] = 1
        pairs = [(found.before, np.mean(rough == 1)), (found.after, np.mean(better == 1))]
        covered.append([interval.low <= true <= interval.high for interval, true in pairs])
        misses.append([interval.value - true for interval, true in pairs])
    assert np.all(np.mean(covered, axis=0) >= 0.9)
    assert np.mean(covered) < (1 if gold_documents < 10 else 0.99)
    assert np.abs(np.mean(misses, axis=0)).max() < 0.02


def test_one_document_of_many_gives_no_bound_but_part_of_a_single_text_does():
    labels, in_gold = np.resize([1, 1, 1, 3], DOCUMENTS * SENTENCES), np.arange(64)
    of_many = estimated(corpus(np.repeat(np.arange(10), 64)), labels, labels, in_gold).before
    assert of_many == pytest.approx((0.75, 0.075, 0.975))
    of_one = estimated(corpus(np.zeros(len(labels))), labels, labels, in_gold).before
    assert 0.6 < of_one.low < of_one.value == 0.75 < of_one.high < 0.9


@pytest.mark.parametrize("right", [100, 170, 200])
def test_for_independent_samples_it_is_wilsons_interval(right, monkeypatch):
    from scipy.stats import binomtest

    monkeypatch.setattr(intervals, "RESAMPLES", 2000)
    tallies = np.array([[index < right, 1] for index in range(200)], dtype=float)
    reference = binomtest(right, 200).proportion_ci(method="wilson")
    assert score_interval(nb.CLASSIFICATION, tallies)[1:] == pytest.approx(reference, abs=0.004)


def test_the_interval_of_a_gain_is_the_paired_t_tests(monkeypatch):
    from scipy.stats import ttest_rel

    monkeypatch.setattr(intervals, "RESAMPLES", 2000)
    before, after = np.random.default_rng(0).binomial(10, [[0.5], [0.7]], (2, 12))
    tallies = (np.stack([right, np.full(12, 10)], axis=1) for right in (before, after))
    reference = ttest_rel(after / 10, before / 10).confidence_interval()
    assert gain_interval(nb.CLASSIFICATION, *tallies)[1:] == pytest.approx(reference, abs=0.006)


def test_the_command_and_auto_ask_for_as_much_paired_gold():
    """The plugins' constants must be in their own files, where a change makes their records stale."""
    assert (overlap_module.FEWEST_PAIRS, overlap_module.LEAST_PAIRED_SHARE) == (auto.FEWEST_SAMPLES, auto.LEAST_PAIRED)


def test_neighbours_stay_in_one_fold_where_gold_is_whole_articles_that_are_not_marked():
    unmarked = corpus(np.arange(DOCUMENTS * SENTENCES))
    article = np.arange(len(unmarked)) // SENTENCES
    in_gold = np.flatnonzero(article % 5 == 0)
    gold = Overlap.of(unmarked, unmarked.take(in_gold)).gold
    assert gold.groups.tolist() == (article[in_gold] // 5).tolist()
    assert all(len(set(folds)) == 1 for folds in nb.folds(gold, 4, seed=0).reshape(-1, SENTENCES))


@pytest.mark.parametrize("size", [30, 300, 600])
def test_a_random_draw_is_not_taken_for_articles(size):
    unmarked = corpus(np.arange(DOCUMENTS * SENTENCES))
    drawn = np.sort(np.random.default_rng(0).choice(len(unmarked), size, replace=False))
    assert Overlap.of(unmarked, unmarked.take(drawn)).gold.groups.tolist() == list(range(size))
