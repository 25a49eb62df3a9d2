import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

import noisybench as nb
from helpers import main_score, tagged
from noisybench.core.trainer import Trainer
from noisybench_plugins.backbones import Crf, Crfsuite
from noisybench_plugins.backbones.chain import simd
from noisybench_plugins.backbones.chain.features import extract
from noisybench_plugins.backbones.chain.model import MOST_CLASSES_FOR_PAIRS, CrfModel, Weights
from noisybench_plugins.backbones.chain.objective import Objective
from noisybench_plugins.backbones.chain.owlqn import minimise
from noisybench_plugins.datasets import ToyNews


@st.composite
def small_cases(draw):
    """Samples small enough to enumerate, a random model with every attribute's weights set, and perhaps a channel."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    labels, longest, most = draw(st.sampled_from([(3, 4, 20), (3, 4, 20), (51, 2, 4)]))
    lengths = draw(st.lists(st.integers(0, longest), min_size=1, max_size=most).filter(sum))
    inputs = nb.Sentences.of([list(rng.choice(["a", "Bo", "CD", "42"], length)) for length in lengths])
    tags = rng.integers(draw(st.sampled_from([nb.IGNORE, 0])), labels, sum(lengths))
    samples = nb.Samples(nb.TAGGING, inputs, tags, nb.bio_classes(map(str, range(labels // 2))))
    attributes = extract(samples).attributes
    # Some transitions weigh 0, which the kernels treat as one. Some are too low for that shortcut.
    transitions = rng.normal(0, 1, (labels, labels)) - 12 * (rng.random((labels, labels)) < 0.2 / labels)
    transitions *= rng.random((labels, labels)) < draw(st.sampled_from([0.05, 0.5, 1]))
    weights = Weights(
        np.array(samples.classes),
        np.repeat(attributes, labels),
        np.tile(np.arange(labels), len(attributes)),
        rng.normal(0, 0.5, len(attributes) * labels).astype(np.float32),
        transitions,
    )
    shape = draw(st.sampled_from([None, (4, labels), (4, labels, labels)]))
    side = draw(st.sampled_from([1, -1]))
    channel = shape and nb.Channel(rng.integers(0, 4, len(tags)), rng.uniform(0.01, 1, shape), side)
    return samples.with_weights(rng.uniform(0.5, 2, len(lengths))), weights, channel


def enumerated(samples, weights, channel):
    """Per sentence: its tokens, each token's attributes, all paths, their scores, and their log evidence."""
    features, labels = extract(samples), len(samples.classes)
    dense = weights.values.reshape(-1, labels).astype(float)
    for tokens in samples.per_sample(np.arange(len(samples.labels))):
        attributes = [
            np.concatenate(
                [features.members[features.starts[row] : features.starts[row + 1]] for row in features.slots[:, k]]
            )
            for k in tokens
        ]
        paths = np.array(list(product(range(labels), repeat=len(tokens))), dtype=int)
        scores = weights.transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1)
        evidence = np.zeros(len(paths))
        for t, k in enumerate(tokens):
            scores += dense[attributes[t]].sum(axis=0)[paths[:, t]]
            if channel:
                index = (channel.codes[k], paths[:, t], neighbours(paths, t, channel.side))
                evidence += np.log(channel.table[index[: channel.table.ndim]])
            elif samples.labels[k] != nb.IGNORE:
                evidence[paths[:, t] != samples.labels[k]] = -np.inf
        yield tokens, attributes, paths, scores, evidence


def neighbours(paths, t, side):
    return paths[:, t + side] if 0 <= t + side < paths.shape[1] else np.zeros(len(paths), dtype=int)


def softmax(scores):
    return np.exp(scores - logsumexp(scores))


@given(small_cases())
def test_loss_and_gradient_match_enumeration(case):
    samples, weights, channel = case
    labels = len(samples.classes)
    loss, by_attribute, by_transition = (
        0,
        np.zeros((len(weights.values) // labels, labels)),
        np.zeros((labels, labels)),
    )
    for weight, (_, attributes, paths, scores, evidence) in zip(samples.weights, enumerated(*case), strict=True):
        loss += weight * (logsumexp(scores) - logsumexp(scores + evidence))
        shares = weight * (softmax(scores) - softmax(scores + evidence))
        for t, own in enumerate(attributes):
            by_attribute[own] += np.bincount(paths[:, t], shares, labels)
            if t:
                np.add.at(by_transition, (paths[:, t - 1], paths[:, t]), shares)
    objective = Objective(samples, extract(samples), weights, channel, c2=0)
    value, gradient = objective(np.zeros(objective.size, dtype=np.float32))
    assert value == pytest.approx(loss, rel=1e-4, abs=1e-4)
    is_free = weights.transitions != 0
    for tags in samples.per_sample(samples.labels):
        for pair in pairwise(tags):
            is_free[pair] |= nb.IGNORE not in pair
    np.testing.assert_allclose(gradient, np.concatenate([by_attribute.ravel(), by_transition[is_free]]), atol=1e-4)


@given(small_cases())
def test_marginals_and_decoding_match_enumeration(case):
    samples, weights, _ = case
    marginals, decoded = CrfModel(weights).probabilities(samples), CrfModel(weights).predict(samples)
    for tokens, _, paths, scores, _ in enumerated(samples, weights, None):
        assert decoded[tokens].tolist() == paths[scores.argmax()].tolist()
        for t, k in enumerate(tokens):
            np.testing.assert_allclose(marginals[k], np.bincount(paths[:, t], softmax(scores)), atol=1e-5)


@given(small_cases().filter(lambda case: case[2]))
def test_inference_through_a_channel_matches_enumeration(case):
    samples, weights, channel = case
    inferred = CrfModel(weights).infer(samples, channel)
    labels = len(samples.classes)
    counts = np.zeros((len(channel.table), labels, labels))
    for tokens, _, paths, scores, evidence in enumerated(*case):
        posterior = softmax(scores + evidence)
        assert inferred.labels[tokens].tolist() == paths[posterior.argmax()].tolist()
        for t, k in enumerate(tokens):
            np.add.at(counts[channel.codes[k]], (paths[:, t], neighbours(paths, t, channel.side)), posterior)
            assert inferred.confidence[k] == pytest.approx(posterior[paths[:, t] == inferred.labels[k]].sum(), abs=1e-5)
    if labels > MOST_CLASSES_FOR_PAIRS and channel.table.ndim == 2:
        counts = counts.sum(axis=2)
    np.testing.assert_allclose(inferred.counts, counts, atol=1e-4)
    np.testing.assert_allclose(CrfModel(weights).e_step(samples)(channel), counts, atol=1e-4)


def appendix_a(words, pos):
    """The paper's features, written out plainly."""
    sentence = []
    for i, word in enumerate(words):
        token = {"bias": 1.0, "lower": word.lower(), "-3": word[-3:], "-2": word[-2:], "digit": word.isdigit()}
        for j in (i - 1, i, i + 1):
            if not 0 <= j < len(words):
                token[f"edge{j - i}"] = True
                continue
            seen = {"word": words[j].lower(), "title": words[j].istitle(), "upper": words[j].isupper()}
            seen |= {"pos": pos[j], "pos2": pos[j][:2]}
            token |= {f"{j - i}:{name}": value for name, value in seen.items() if (j, name) != (i, "word")}
        sentence.append({name: value for name, value in token.items() if value})
    return sentence


@pytest.fixture(scope="module")
def news():
    samples = ToyNews(sentences=700).load().partitions["train"]
    return samples.take(range(400)), samples.take(range(400, 700))


@pytest.mark.parametrize("backbone", [Crf(c2=1), Crfsuite(c2=1)], ids=lambda each: each.name)
def test_both_backbones_learn_the_model_of_plain_sklearn_crfsuite(news, backbone):
    from sklearn_crfsuite import CRF

    def featurised(samples):
        pos = samples.per_sample(np.array(samples.inputs.vocabulary.pos)[samples.inputs.tokens])
        return [appendix_a(samples.inputs[i], pos[i].tolist()) for i in range(len(samples))]

    train, test = news
    tags = [list(map(str, labels)) for labels in train.per_sample(train.labels)]
    reference = CRF(c1=0.1, c2=1, max_iterations=100).fit(featurised(train), tags)
    expected = [
        [token[str(k)] for k in range(11)] for each in reference.predict_marginals(featurised(test)) for token in each
    ]
    model = backbone.restore(backbone.fit(train, nb.Training()).state())
    assert np.abs(model.probabilities(test) - expected).max() < 0.01
    assert np.mean(model.predict(test) == np.concatenate(reference.predict(featurised(test))).astype(int)) > 0.998


def test_the_default_training_ends_about_as_low_as_crfsuites(news):
    train = news[0]
    weights = Crf().fit(train, nb.Training()).weights
    likelihood = Objective(train, extract(train), weights, None, c2=0)
    values = np.concatenate([weights.values, weights.transitions.ravel()])
    ours = likelihood(np.zeros(likelihood.size, np.float32))[0] + 0.1 * (abs(values) + values**2).sum()
    assert ours == pytest.approx(Crfsuite().train(train).training_log_.last_iteration["loss"], rel=0.005)


def test_the_optimiser_crosses_a_flat_slope_without_leaping_into_overflow():
    def valley(x):
        """Lowest at 20. Beyond 30 the value is still a number, and the gradient is not, as in a chain."""
        value = np.hypot(1, x - 20).sum() if x.max() < 30 else 2.0
        return float(value), (x - 20) / np.hypot(1, x - 20) if x.max() < 30 else x * np.nan

    assert minimise(valley, np.ones(1, np.float32), 0, 50) == pytest.approx([20], abs=0.01)


def test_a_weight_of_two_is_two_copies(news):
    train, test = news
    extra = train.take(range(50))
    copied = Trainer(Crf(iterations=300)).fit(nb.concat([train, extra, extra]))
    weighted = Trainer(Crf(iterations=300)).fit(nb.concat([train, extra.with_weights(2)]))
    assert np.abs(copied.probabilities(test) - weighted.probabilities(test)).max() < 0.03


def test_fine_tuning_keeps_what_it_knew_and_learns_new_words_and_classes():
    before = tagged(*["in Poland/B-geo today", "the cat sat"] * 20, classes=nb.bio_classes(["geo"]))
    after = tagged(*["ask Ann/B-per now", "the dog ran"] * 20, classes=nb.bio_classes(["per", "geo"]))
    model = Trainer(Crf()).fit(after, start=Trainer(Crf()).fit(before))
    test = tagged("in Poland/B-geo today", "ask Ann/B-per now", classes=after.classes)
    assert model.predict(test).tolist() == test.labels.tolist()


def test_many_labels_and_long_sentences():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 133, 6000)
    inputs = nb.Sentences.of_flat([f"w{label}" for label in labels], None, [2000, 3999, 1])
    samples = nb.Samples(nb.TAGGING, inputs, labels, nb.bio_classes(map(str, range(66))))
    model = Trainer(Crf(iterations=20)).fit(samples)
    assert main_score(samples, model.predict(samples)) == 1
    np.testing.assert_allclose(model.probabilities(samples).sum(axis=1), 1, atol=1e-4)


def test_threads_that_train_and_predict_at_once_get_the_same_as_one(news):
    def probabilities(size):
        return Crf(iterations=10).fit(news[0].take(range(size)), nb.Training()).probabilities(news[1])

    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(probabilities, [100, 200, 300, 400]))
    np.testing.assert_array_equal(together, list(map(probabilities, [100, 200, 300, 400])))


PROBE = """
import numpy as np
import simd
from simd import load, total

@simd.kernel
def add_up(rows):
    return total(load(rows, 0))

print(add_up(simd.padded(np.ones((1, 3)))), sum(add_up.stats.cache_hits.values()))
"""


def test_an_edit_to_the_vector_type_recompiles_the_kernels(tmp_path):
    def sum_and_cache_hits():
        return subprocess.check_output([sys.executable, "-B", tmp_path / "probe.py"], text=True).split()

    source = Path(simd.__file__).read_text()
    (tmp_path / "probe.py").write_text(PROBE)
    (tmp_path / "simd.py").write_text(source)
    assert [sum_and_cache_hits(), sum_and_cache_hits()] == [["3.0", "0"], ["3.0", "1"]]
    (tmp_path / "simd.py").write_text(source.replace("ir.FloatType()(-0.0)", "ir.FloatType()(10.0)"))
    assert sum_and_cache_hits() == ["13.0", "0"]


def test_crfsuite_says_what_it_lacks(news):
    with pytest.raises(nb.Unsupported, match="crfsuite does not take sample weights"):
        Trainer(Crfsuite()).fit(news[0].with_weights(2))
