import json
import os
import subprocess
import sys
import time
from operator import itemgetter

import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features

import noisybench as nb
from noisybench_plugins.backbones import Crf, Crfsuite
from noisybench_plugins.backbones.chain.features import extract
from noisybench_plugins.backbones.chain.objective import Objective
from noisybench_plugins.datasets import Gmb

BACKBONES = pytest.mark.parametrize("backbone", [Crfsuite, Crf], ids=["crfsuite", "crf"])
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+f16c,+lzcnt,+popcnt,+sse4.2"}


def warmed_up(backbone, samples):
    """The kernels compile once, and are then cached on disk."""
    backbone(iterations=3).fit(samples.take([0]), nb.Training())


def gmb():
    corpus = Gmb().load().partitions["train"]
    order = np.random.default_rng(0).permutation(len(corpus))
    return corpus.take(np.sort(order[:37_407])), corpus.take(order[-9_592:])


def timed_fit(backbone, train):
    """The fit's processor seconds, and the model."""
    start = time.process_time()
    fitted = Crfsuite().train(train) if backbone is Crfsuite else Crf().fit(train, nb.Training())
    return time.process_time() - start, fitted


def measure_on_gmb(backbone):
    train, test = gmb()
    warmed_up(backbone, train)
    if backbone is Crfsuite:
        seconds, estimator = timed_fit(backbone, train)
        model = Crfsuite().restore({"file": np.fromfile(estimator.modelfile.name, np.uint8)})
        objective = estimator.training_log_.last_iteration["loss"]
    else:
        seconds, model = sorted((timed_fit(backbone, train) for _ in range(3)), key=itemgetter(0))[1]
        likelihood = Objective(train, extract(train), model.weights, None, c2=0)
        weights = np.concatenate([model.weights.values, model.weights.transitions.ravel()])
        objective = likelihood(np.zeros(likelihood.size, np.float32))[0] + 0.1 * (abs(weights) + weights**2).sum()
    return {"seconds": seconds, "objective": objective, "span-f1": test.task.main_score(test, model.predict(test))}


def in_a_new_process(name, environment):
    """numba reads the processor's kind only when it starts."""
    printed = subprocess.check_output([sys.executable, __file__, name], env=os.environ | environment)
    return json.loads(printed)


@pytest.mark.real_data
@pytest.mark.benchmark(group="one fit on GMB's 37,407 sentences")
def test_gmb(benchmark, once, tmp_path):
    """The figures are in `extra_info`. CRFsuite comes compiled, and so is the same for both kinds of processor."""
    runs = {"crfsuite": once(in_a_new_process, "crfsuite", {}), "crf": in_a_new_process("crf", {})}
    if "+avx2" in get_host_cpu_features().flatten():
        runs["crf on AVX2"] = in_a_new_process("crf", AVX2 | {"NUMBA_CACHE_DIR": str(tmp_path)})
    for name, run in runs.items():
        benchmark.extra_info[name] = run | {"times as fast": runs["crfsuite"]["seconds"] / run["seconds"]}
        assert run["objective"] <= runs["crfsuite"]["objective"]
        assert run["span-f1"] > 0.84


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


if __name__ == "__main__":
    print(json.dumps(measure_on_gmb({"crf": Crf, "crfsuite": Crfsuite}[sys.argv[1]])))
