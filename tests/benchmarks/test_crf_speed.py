import numpy as np
import pytest

import noisybench as nb
from noisybench_plugins.backbones import Crf, Crfsuite
from noisybench_plugins.backbones.chain.features import extract
from noisybench_plugins.backbones.chain.objective import Objective
from noisybench_plugins.datasets import Gmb

BACKBONES = pytest.mark.parametrize("backbone", [Crfsuite, Crf], ids=["crfsuite", "crf"])


def warmed_up(backbone, samples):
    """The kernels compile once for each number of labels, and are then cached on disk."""
    backbone(iterations=1).fit(samples.take([0]), nb.Training())


@pytest.mark.real_data
@pytest.mark.benchmark(group="one fit on GMB's 37,407 sentences")
@BACKBONES
def test_gmb(benchmark, once, backbone):
    corpus = Gmb().load().partitions["train"]
    order = np.random.default_rng(0).permutation(len(corpus))
    train, test = corpus.take(np.sort(order[:37_407])), corpus.take(order[-9_592:])
    warmed_up(backbone, train)
    if backbone is Crfsuite:
        estimator = once(Crfsuite().train, train)
        model = Crfsuite().restore({"file": np.fromfile(estimator.modelfile.name, np.uint8)})
        objective = estimator.training_log_.last_iteration["loss"]
    else:
        model = once(Crf().fit, train, nb.Training(), rounds=3)
        likelihood = Objective(train, extract(train), model.weights, None, c2=0)
        weights = np.concatenate([model.weights.values, model.weights.transitions.ravel()])
        objective = likelihood(np.zeros(likelihood.size, np.float32))[0] + 0.1 * (abs(weights) + weights**2).sum()
    benchmark.extra_info.update(
        {"objective": objective, "span-f1": test.task.score(test, model.predict(test))["span-f1"]}
    )
    assert benchmark.extra_info["span-f1"] > 0.84


@pytest.mark.parametrize(
    ("types", "length", "tokens"), [(1, 5, 40_000), (1, 2000, 40_000), (66, 5, 4000), (66, 2000, 4000), (5, 20, 400)]
)
@BACKBONES
def test_other_shapes(benchmark, once, backbone, types, length, tokens):
    rng = np.random.default_rng(0)
    labels = rng.integers(2 * types + 1, size=tokens) * (rng.random(tokens) < 0.3)
    words = [f"w{label if rng.random() < 0.8 else 0}x{rng.zipf(1.3) % 999}" for label in labels]
    inputs = nb.Sentences.of_flat(words, None, [length] * (tokens // length))
    samples = nb.Samples(nb.TAGGING, inputs, labels, nb.bio_classes(map(str, range(types))))
    benchmark.group = f"{2 * types + 1} labels, {tokens:,} tokens in sentences of {length:,}, 30 iterations"
    warmed_up(backbone, samples)
    model = once(backbone(iterations=30).fit, samples, nb.Training())
    assert np.mean(model.predict(samples) == labels) > 0.6
