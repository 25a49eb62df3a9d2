"""The mark on the samples that `select` draws at random, and the estimate that rests on it."""

import numpy as np
import pytest

import noisybench as nb
from helpers import Fixed
from noisybench.curation import intervals
from noisybench.curation.estimate import estimate_from
from noisybench.curation.overlap import Overlap
from noisybench.protocol.lottery import drawing_order, input_keys, random_part
from noisybench.protocol.picking import Pool, pick

KEYS = [f"key{number}" for number in range(500)]
RIGHT, WRONG = 1, 3


def marked(indices):
    return np.isin(np.arange(len(KEYS)), indices)


def test_the_drawing_order_never_changes():
    """Gold that users have stored would lose its mark."""
    words = nb.Sentences.of([[word] for word in "abcdeaé"])
    images = nb.Images([np.full((2, 3, 1), shade, dtype=np.uint8) for shade in range(6)])
    sets = nb.Samples(nb.TAGGING, words, np.zeros(7), ("O",)), nb.Samples(nb.CLASSIFICATION, images, np.zeros(6), "x")
    assert [drawing_order(input_keys(each)).tolist() for each in sets] == [[2, 5, 0, 3, 6, 1, 4], [1, 4, 0, 5, 3, 2]]


def test_the_mark_is_read_among_other_gold_and_through_a_few_losses():
    order = drawing_order(KEYS)
    returned = np.delete(order[:30], [0, 7, 8])
    assert random_part(KEYS, marked([*returned, *order[200:300]])).tolist() == returned.tolist()


@pytest.mark.parametrize("size", [5, 50, 250, 480])
def test_gold_that_was_drawn_in_another_way_is_not_taken_for_marked(size):
    rng = np.random.default_rng(0)
    found = [random_part(KEYS, marked(rng.choice(500, size, replace=False))) for _ in range(100)]
    assert sum(len(each) > 0 for each in found) <= 1


def one_word_entities(count, name):
    """Span F1 is then the share of right labels. The last tenth repeats some of the others."""
    words = nb.Sentences.of([[f"{name}-{number % (count * 9 // 10)}"] for number in range(count)])
    return nb.Samples(nb.TAGGING, words, np.full(count, RIGHT), nb.bio_classes(["right", "wrong"]))


def picked_in_rounds(noisy, hardness, sizes, random_share=0.2):
    keys, picked = input_keys(noisy), []
    beliefs = np.zeros((len(noisy), len(noisy.classes)))
    beliefs[:, RIGHT], beliefs[:, WRONG] = 1 - hardness / 2, hardness / 2
    for size in sizes:
        pool = Pool(noisy, keys, np.isin(keys, [keys[index] for index in picked]))
        picks = pick(pool, lambda: Fixed(beliefs), np.ones(len(noisy)), size, random_share)
        picked += picks.random + picks.doubted
    return np.sort(picked)


@pytest.mark.parametrize(("count", "size"), [(150, 20), (100, 50), (1000, 6)])
def test_enough_are_drawn_for_the_mark_whatever_share_is_asked_for(count, size):
    noisy = one_word_entities(count, "word")
    picked = picked_in_rounds(noisy, np.linspace(0, 1, count), [size], random_share=0)
    assert 5 <= len(Overlap.of(noisy, noisy.take(picked)).random_part) < size


def test_the_estimate_is_unbiased_and_covers_where_the_usual_one_is_far_off(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 100)
    rng, count, misses, covered = np.random.default_rng(0), 600, [], []
    for trial in range(100):
        truth, hardness = one_word_entities(count, trial), np.resize(rng.beta(1, 2, 540), count)
        luck = np.resize(rng.random(540), count)
        rough, better = (np.where(luck < share * hardness, WRONG, RIGHT) for share in (1, 0.6))
        noisy = truth.with_labels(rough)
        picked = picked_in_rounds(noisy, hardness, [50, 50], random_share=0.4)
        overlap = Overlap.of(noisy, truth.take(picked))
        arguments = overlap, overlap.pairs, better[picked], truth.labels[overlap.shared]
        ours = estimate_from(*arguments)
        vars(overlap)["random_part"] = np.arange(0)
        usual = estimate_from(*arguments)
        true = [np.mean(rough == RIGHT), np.mean((better == RIGHT) | overlap.is_shared)]
        found = np.array([[each.before, each.after] for each in (ours, usual)])
        misses.append(found[..., 0] - true)
        covered.append((found[..., 1] <= true) & (true <= found[..., 2]))
    (our_bias, usual_bias), (our_cover, usual_cover) = np.mean(misses, axis=0), np.mean(covered, axis=0)
    assert np.all(abs(our_bias) < 0.02)
    assert np.all(our_cover >= 0.9)
    assert np.all(usual_bias < -0.1)
    assert np.all(usual_cover < 0.3)
