from dataclasses import dataclass, field, replace

import numpy as np
import pytest
import torch

import noisybench as nb
from helpers import Fixed, blobs, classified, main_score, tagged
from noisybench.core.trainer import Trainer
from noisybench_plugins import methods
from noisybench_plugins.backbones import Cnn, Crf, Crfsuite, Unet
from noisybench_plugins.corruptions import (
    Flipped,
    ImpreciseMasks,
    ImpreciseTags,
    MisclassifiedMasks,
    MisclassifiedTags,
    MissingTags,
)
from noisybench_plugins.datasets import ToyNews
from noisybench_plugins.methods.confident_learning import pruned
from noisybench_plugins.methods.gce import GeneralisedCrossEntropy
from noisybench_plugins.methods.glc import corruption_matrix
from noisybench_plugins.methods.noise_channel.estimation import e_step_of, estimate, neighbourhoods


@dataclass(frozen=True)
class Spy(Crf):
    seen: list = field(default_factory=list)

    def fit(self, samples, training):
        self.seen.append((samples, training))
        return super().fit(samples, training)


def noisy_copy(samples, corruption):
    return samples.with_labels(corruption.apply(samples, np.random.default_rng(0)))


def tag_of(model, sentence, position):
    samples = tagged(sentence)
    return samples.classes[model.predict(samples)[position]]


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (methods.CorruptedOnly(), "B-org"),
        (methods.Combined(), "B-org"),
        (methods.GoldOnly(), "B-geo"),
        (methods.Pseudolabel(), "B-geo"),
        (methods.GoldFinetune(), "B-geo"),
        (methods.GoldUpweighted(share=0.6), "B-geo"),
        (methods.GoldUpweighted(share=0.4), "B-org"),
    ],
    ids=str,
)
def test_who_wins_when_the_sets_disagree(method, expected):
    noisy, gold = tagged(*["in Oslo/B-org"] * 60, "a b"), tagged(*["in Oslo/B-geo"] * 20, "a b")
    assert tag_of(method.fit(nb.Problem(noisy, gold, Trainer(Crf()))), "in Oslo", 1) == expected


@pytest.mark.parametrize("backbone", [Crf(), Crfsuite()], ids=str)
@pytest.mark.parametrize("method", [methods.EcnX(), methods.EcnY(), methods.EcnFull(), methods.EcnRetrain()], ids=str)
def test_ecn_mends_a_name_that_only_the_noisy_set_has(method, backbone):
    """f knows which words are names, with the wrong type. Gold, on other names, shows the right type."""
    noisy = tagged(*[f"see n{i}/B-org now" for i in range(12)] * 6, *[f"see w{i} now" for i in range(12)] * 6)
    gold = tagged(*[f"see n{i}/B-per now" for i in range(8)] * 3, *[f"see w{i} now" for i in range(8)] * 3)
    model = method.fit(nb.Problem(noisy, gold, Trainer(backbone)))
    assert (tag_of(model, "see n9 now", 1), tag_of(model, "see w9 now", 1)) == ("B-per", "O")


def test_ecn_retrain_leaves_gold_out_of_its_last_fit():
    noisy, gold, spy = tagged(*["a B/B-org"] * 9), tagged(*["a B/B-per"] * 4), Spy()
    model = methods.EcnRetrain().fit(nb.Problem(noisy, gold, Trainer(spy)))
    assert spy.seen[-1][0].labels.tolist() == model.labels.tolist() == gold.labels[:2].tolist() * 9


def test_gold_finetune_keeps_what_only_the_noisy_set_teaches():
    problem = nb.Problem(tagged(*["in Oslo/B-geo", "in it"] * 20), tagged(*["ask Ann/B-per"] * 5), Trainer(Crf()))
    model = methods.GoldFinetune().fit(problem)
    assert (tag_of(model, "in Oslo", 1), tag_of(model, "ask Ann", 1)) == ("B-geo", "B-per")


def test_glcs_matrix_is_the_mean_prediction_per_true_class():
    shares = np.array([[0.8, 0.2, 0], [0.6, 0.2, 0.2], [0.1, 0.3, 0.6]])
    matrix = corruption_matrix(Fixed(shares), classified([0, 0, 1]))
    np.testing.assert_allclose(matrix, [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6], [0, 0, 1]])


def test_glc_undoes_noise_that_outvotes_the_truth():
    truth = classified([0, 1, 2] * 100)
    shifted = np.where(np.arange(300) % 10 < 7, (truth.labels + 1) % 3, truth.labels)
    problem = nb.Problem(truth.with_labels(shifted), truth.take(range(6)), Trainer(Cnn(widths=(), min_steps=100)))
    assert main_score(truth, methods.Combined().fit(problem).predict(truth)) < 0.1
    assert main_score(truth, methods.Glc().fit(problem).predict(truth)) > 0.95


def test_gce_lies_between_cross_entropy_and_absolute_error():
    logits, labels = torch.tensor([[0.2, 0.8], [0.5, 0.5]]).log(), torch.tensor([0, 1])
    assert GeneralisedCrossEntropy(1)(logits, labels).tolist() == pytest.approx([0.8, 0.5])
    assert GeneralisedCrossEntropy(0.5)(logits, labels).tolist() == pytest.approx([1.10557, 0.58579], abs=1e-5)
    assert GeneralisedCrossEntropy(1e-3)(logits, labels).tolist() == pytest.approx(-np.log([0.2, 0.5]), abs=2e-3)


def test_gce_is_surer_of_the_majority_than_cross_entropy():
    truth = classified([0, 1, 2] * 100, side=1)
    problem = nb.Problem(noisy_copy(truth, Flipped(0.4)), truth.take([]), Trainer(Cnn(widths=(), dropout=False)))
    sure = [
        m.fit(problem).probabilities(truth)[range(300), truth.labels].mean()
        for m in (methods.Combined(), methods.Gce())
    ]
    assert sure[0] < 0.65 < 0.8 < sure[1]


def test_confident_learning_prunes_exactly_the_planted_errors():
    true = np.arange(90) % 3
    labels = true.copy()
    labels[[4, 30]], labels[7] = [2, 1], nb.IGNORE
    assert np.flatnonzero(pruned(labels, np.eye(3)[true] * 0.85 + 0.05) == nb.IGNORE).tolist() == [4, 7, 30]


def test_confident_learning_judges_by_models_that_have_not_seen_the_label():
    noisy, spy = tagged(*["in Oslo/B-geo"] * 30, "in Oslo", *["a cat"] * 30), Spy()
    methods.ConfidentLearning().fit(nb.Problem(noisy, tagged("a cat"), Trainer(spy)))
    assert sum(len(samples) for samples, _ in spy.seen[:3]) == 2 * len(noisy)
    assert np.flatnonzero(spy.seen[-1][0].labels == nb.IGNORE).tolist() == [61]


def test_inference_by_element_is_bayes_rule():
    rng = np.random.default_rng(0)
    beliefs, table, codes = rng.dirichlet([1] * 3, 500), rng.random((4, 3)), rng.integers(4, size=500)
    posterior = beliefs * table[codes] / (beliefs * table[codes]).sum(axis=1, keepdims=True)
    inferred = Fixed(beliefs).infer(classified([0] * 500, side=1), nb.Channel(codes, table))
    np.testing.assert_array_equal(inferred.labels, posterior.argmax(axis=1))
    np.testing.assert_allclose(inferred.confidence, posterior.max(axis=1), atol=1e-3)
    np.testing.assert_allclose(inferred.counts, np.eye(4)[codes].T @ posterior, rtol=1e-5)


@pytest.mark.parametrize(("code", "shape"), [(4, (4, 3)), (-1, (4, 3)), (0, (4, 2)), (0, (4, 3, 3))])
def test_a_channel_that_does_not_fit_is_refused(code, shape):
    with pytest.raises(ValueError, match="a channel"):
        Fixed(np.ones((1, 3))).infer(classified([0], side=1), nb.Channel(np.array([code]), np.ones(shape)))


@pytest.mark.parametrize(("room", "counted"), [(60_000, 20_000), (18_000, 5200)], ids=["all", "a sample"])
def test_em_recovers_a_known_channel(monkeypatch, room, counted):
    monkeypatch.setattr("noisybench_plugins.methods.noise_channel.estimation.KEPT_PROBABILITIES", room)
    rng = np.random.default_rng(0)
    beliefs = rng.dirichlet([0.1] * 3, 20_000)
    true = (beliefs.cumsum(axis=1) < rng.random((20_000, 1))).sum(axis=1)
    observed = classified(np.where((true == 2) & (rng.random(20_000) < 0.4), 1, true), side=1)
    e_step = e_step_of(Fixed(beliefs), observed)
    found = estimate(e_step, observed, *neighbourhoods(observed))
    assert e_step(found.channel).sum() == pytest.approx(counted, rel=0.02)
    np.testing.assert_allclose(found.channel.table, [[1, 0, 0], [0, 1, 0.4], [0, 0, 0.6]], atol=0.03)


@dataclass(frozen=True)
class StartsEarly(nb.Corruption):
    def apply(self, samples, rng):
        spans = nb.Spans.of(samples)
        room = np.maximum(
            samples.offsets[np.searchsorted(samples.offsets, spans.start, "right") - 1], np.r_[0, spans.end[:-1]]
        )
        return replace(spans, start=np.maximum(room, spans.start - rng.integers(3, size=len(spans)))).paint(
            samples.labels
        )


def assert_recovers(truth, gold, corruption, backbone):
    """At least half of the way to the true labels, and next to no harm to labels that were right."""
    noisy = noisy_copy(truth, corruption)
    labels = methods.NoiseChannel().fit(nb.Problem(noisy, gold, Trainer(backbone))).labels
    assert main_score(truth, labels) > min(0.99, (1 + main_score(truth, noisy.labels)) / 2)


@pytest.mark.parametrize(
    "corruption",
    [ImpreciseTags(0.75, 1), StartsEarly(), MissingTags(), MisclassifiedTags(0.3), MissingTags(0)],
    ids=["late-ends", "early-starts", "missing", "wrong-type", "none"],
)
@pytest.mark.parametrize("unused_types", [0, 25], ids=["few-labels", "many-labels"])
def test_noise_channel_recovers_tags(corruption, unused_types):
    corpus = ToyNews(sentences=2200).load().partitions["train"]
    corpus = replace(corpus, classes=corpus.classes + nb.bio_classes(map(str, range(unused_types)))[1:])
    assert_recovers(corpus.take(range(2000)), corpus.take(range(2000, 2200)), corruption, Crf())


@pytest.mark.parametrize(
    "corruption",
    [ImpreciseMasks(), MisclassifiedMasks(0.75), MisclassifiedMasks(0)],
    ids=["coarse", "wrong-class", "none"],
)
def test_noise_channel_recovers_masks(corruption):
    assert_recovers(blobs(48), blobs(8, seed=1), corruption, Unet(steps=120, widths=(8, 16), rate=0.03))
