from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import noisybench as nb
from helpers import blobs, main_score, masked, tagged
from noisybench.engine.registry import Registry
from noisybench_plugins.backbones import Crf, Crfsuite, Unet
from noisybench_plugins.corruptions import ImpreciseTags, MissingTags
from noisybench_plugins.datasets import ToyNews
from noisybench_plugins.methods import Auto, Combined, Keep, SelfTraining
from noisybench_plugins.methods.auto import regression

CRF = nb.Trainer(Crf(iterations=30))


@pytest.fixture(scope="module")
def news():
    """The noisy set's true labels, and gold."""
    samples = ToyNews(sentences=1100).load().partitions["train"]
    return samples.take(range(900)), samples.take(range(900, 1100))


def spoilt(samples, corruption):
    return samples.with_labels(corruption.apply(samples, np.random.default_rng(0)))


def result_of(noisy, gold, paired=None, backbone=CRF, method=Auto()):  # noqa: B008
    return nb.Result.of(method.fit(nb.Problem(noisy, gold, backbone, 0, paired)), noisy)


@pytest.mark.parametrize("kind", ["paired", "unpaired", "none", "tiny"])
def test_right_labels_stay(news, kind):
    truth, gold = news
    gold = gold.take(range({"none": 0, "tiny": 2}.get(kind, len(gold))))
    result = result_of(truth, gold, gold if kind == "paired" else None)
    np.testing.assert_array_equal(result.labels, truth.labels)


def test_right_labels_stay_beside_gold_of_another_genre(news):
    truth, gold = news
    words = [[word.lower()[::-1] for word in gold.inputs[index]] for index in range(len(gold))]
    result = result_of(truth, replace(gold, inputs=nb.Sentences.of(words)))
    assert main_score(truth, result.labels) > 0.995
    assert "another kind" in result.reason


@pytest.mark.parametrize("is_paired", [True, False])
@pytest.mark.parametrize("corruption", [ImpreciseTags(), MissingTags(0.4)], ids=["imprecise", "missing"])
def test_noise_is_mended(news, corruption, is_paired):
    truth, gold = news
    noisy = spoilt(truth, corruption)
    result = result_of(noisy, gold, spoilt(gold, corruption) if is_paired else None)
    assert main_score(truth, noisy.labels) < 0.8
    assert main_score(truth, result.labels) > 0.9
    if is_paired:
        assert main_score(gold, result.held_out) == pytest.approx(main_score(truth, result.labels), abs=0.05)


def test_it_learns_which_source_to_trust(news):
    """Two sources share their errors, so the vote is as bad as they are."""

    def with_sources(samples):
        bad = spoilt(samples, MissingTags(0.6)).labels
        return samples.with_labels(bad).with_sources({"a": bad, "b": bad, "good": samples.labels})

    truth, gold = news
    result = result_of(with_sources(truth), gold, with_sources(gold))
    assert "combiner" in result.reason
    assert main_score(truth, result.labels) > 0.98


def test_without_gold_slips_are_mended_and_suspected():
    truth = tagged(*["in Oslo/B-geo today", "Ann/B-per left"] * 100)
    noisy = tagged(*["in Oslo today", "Ann/B-per left"] * 10, *["in Oslo/B-geo today", "Ann/B-per left"] * 90)
    result = result_of(noisy, truth.take([]))
    np.testing.assert_array_equal(result.labels, truth.labels)
    wrong = noisy.labels != truth.labels
    assert result.suspicion[wrong].min() > result.suspicion[~wrong].max()


def test_without_gold_an_entity_never_grows():
    noisy = tagged(*["in Oslo/B-geo today/I-geo"] * 90, *["in Oslo/B-geo today"] * 10)
    np.testing.assert_array_equal(result_of(noisy, noisy.take([])).labels, noisy.labels)


def test_without_gold_thin_objects_that_the_model_cannot_draw_stay():
    masks = nb.masks_of(blobs(12, 48, 64), blobs(12, 48, 64).labels.copy())
    images = blobs(12, 48, 64).inputs
    for mask in masks:
        mask[:, 30] = 2  # A pole that the images do not show.
    noisy = replace(masked(*masks), inputs=images)
    result = result_of(noisy, noisy.take([]), backbone=nb.Trainer(Unet(steps=40, widths=(8, 16), rate=0.03)))
    assert main_score(noisy, result.model.predict(noisy)) < 0.95
    assert main_score(noisy, result.labels) > 0.995


def test_gold_teaches_what_partial_tags_leave_out(news):
    truth, gold = news
    only_entities = truth.with_labels(np.where(truth.labels > 0, truth.labels, nb.IGNORE))
    assert main_score(truth, result_of(only_entities, gold).labels) > 0.85


def test_scribbles_are_filled_in():
    masks = blobs(16)
    scribbled = masks.with_labels(np.where(np.arange(len(masks.labels)) % 17 == 0, masks.labels, nb.IGNORE))
    noisy, gold, paired = scribbled.take(range(10)), masks.take(range(10, 16)), scribbled.take(range(10, 16))
    unet = nb.Trainer(Unet(steps=40, widths=(8, 16), rate=0.03))
    ours, plain = (result_of(noisy, gold, paired, unet, method).labels for method in (Auto(), Combined()))
    assert ours.min() > nb.IGNORE
    assert main_score(masks.take(range(10)), ours) > main_score(masks.take(range(10)), plain)


def test_a_backbone_that_cannot_fine_tune_gets_the_safe_changes(news):
    truth, gold = news
    result = result_of(truth.take(range(100)), gold.take(range(20)), backbone=nb.Trainer(Crfsuite(iterations=10)))
    assert "crfsuite cannot be fine-tuned" in result.reason


def test_with_many_classes_the_regression_learns_which_clue_to_trust():
    rng = np.random.default_rng(0)
    truth = rng.integers(150, size=600)
    useless, helpful = np.eye(150, dtype=np.float32)[[rng.integers(150, size=600), truth]]
    fitted = regression.Regression.fit(np.stack([useless, helpful], axis=1)[:300], truth[:300], 1)
    assert fitted.weights.shape == (2, 150)
    assert nb.probability_of(truth[300:], fitted.probabilities([useless[300:], helpful[300:]])).min() > 0.9


def test_the_regression_is_scikit_learns_without_its_penalties(monkeypatch):
    monkeypatch.setattr(regression, "SHARED_PENALTY", 0)
    monkeypatch.setattr(regression, "BY_CLASS_PENALTY", 0)
    rng = np.random.default_rng(0)
    clues = rng.normal(size=(400, 2, 3)).astype(np.float32)
    truth = (clues[:, 1] + rng.gumbel(size=(400, 3))).argmax(axis=1)
    reference = LogisticRegression(C=1e9, fit_intercept=False, tol=1e-8).fit(clues.reshape(400, 6), truth)
    ours = regression.Regression.fit(clues, truth, 1).probabilities(clues.transpose(1, 0, 2))
    np.testing.assert_allclose(ours, reference.predict_proba(clues.reshape(400, 6)), atol=2e-3)


def test_keep_keeps_and_self_training_follows_gold():
    noisy, gold = tagged(*["in Oslo/B-org"] * 60, "a b"), tagged(*["in Oslo/B-geo"] * 20, "a b")
    np.testing.assert_array_equal(result_of(noisy, gold, method=Keep()).labels, noisy.labels)
    assert noisy.classes[result_of(noisy, gold, method=SelfTraining()).labels[1]] == "B-geo"


@pytest.mark.parametrize("values", ["0.1|0.9", "0.9|0.1"])
def test_a_list_of_values_is_tuned_inside_gold(values):
    noisy = tagged(*(f"in Oslo/B-org w{index}" for index in range(60)))
    gold = tagged(*(f"in Oslo/B-geo w{index}" for index in range(21)))
    result = result_of(noisy, gold, method=Registry().get(nb.Method, f"gold-upweighted[share={values}]"))
    assert result.reason.startswith("gold-upweighted[share=0.9] has the best span-f1 on held-out gold")
    assert noisy.classes[result.labels[1]] == "B-geo"


def test_too_many_values_are_refused():
    values = "|".join(map(str, range(1, 12)))
    with pytest.raises(nb.UsageError, match="121 variants, and the limit is 100"):
        Registry().get(nb.Method, f"noise-channel[passes={values},certainty={values}]")
