"""`correct` from the shell with empty caches, against the usual recipe, and on one core against all.

The pretrained model is downloaded beforehand. Times are by the clock, so the machine must be quiet.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import loky
import numpy as np
import pytest

import noisybench as nb
from helpers import mask_folder
from noisybench_plugins.backbones.pretrained.text import PretrainedTagger
from noisybench_plugins.datasets import Noisebench, ToyStreets

ROW, GOLD_SENTENCES = "crowd", 400
TIMED_STEPS = 20
TARGET = 20
ONLY_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma",  # Without this, numba adds all that the processor has.
}
# The networks ask the processor whether it has bf16, whatever those variables say. Helper processes load plugins too.
WITHOUT_BF16 = """
import torch

import noisybench as nb

torch.cpu._is_avx512_bf16_supported = torch.cpu._is_amx_tile_supported = lambda: False

from noisybench_plugins.backbones.neural.device import describe

assert describe()["precision"] == "float32"


@nb.hookimpl
def noisybench_methods():
    return []
"""


def python(*arguments, **variables):
    """With the libraries' own numbers of threads, and no GPU."""
    inherited = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    environment = {**inherited, "CUDA_VISIBLE_DEVICES": "", **variables}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def correct_from_cold(out, *options, **variables):
    """Not even numba's kernels are compiled yet."""
    caches = {name: str(Path(f"{out}-{name}").resolve()) for name in ("NOISYBENCH_CACHE", "NUMBA_CACHE_DIR")}
    return python("-m", "noisybench", "correct", "noisy", "gold", "-o", out, *options, **caches, **variables)


def write_documents(path, samples):
    lines = []
    for index, labels in enumerate(samples.per_sample(samples.labels)):
        if index == 0 or samples.groups[index] != samples.groups[index - 1]:
            lines += ["-DOCSTART-\tO", ""]
        words = samples.inputs[index]
        lines += [*(f"{word}\t{samples.classes[label]}" for word, label in zip(words, labels, strict=True)), ""]
    Path(path).write_text("\n".join(lines), encoding="utf-8")


def write_noisebench():
    """One row, its true tags, and gold that is drawn from those."""
    train = Noisebench().load().partitions["train"]
    write_documents("clean", train)
    write_documents("noisy", train.with_labels(train.sources[ROW]))
    write_documents("gold", train.take(np.sort(np.random.default_rng(0).permutation(len(train))[:GOLD_SENTENCES])))
    PretrainedTagger().locate()


def write_streets():
    train = ToyStreets().load().partitions["train"]
    mask_folder("clean", train)
    mask_folder("gold", train.take(range(20)))
    nb.corrupt("clean", "noisy", "imprecise")


@pytest.mark.real_data
@pytest.mark.real_model
@pytest.mark.benchmark(group=f"correct on NoiseBench's {ROW} row")
@pytest.mark.parametrize("processor", ["native", "avx2"])
def test_against_three_fine_tuned_folds(benchmark, workdir, processor):
    write_noisebench()
    variables, options = {}, []
    if processor == "avx2":
        Path("without_bf16.py").write_text(WITHOUT_BF16)
        variables, options = ONLY_AVX2, ["--plugin", "without_bf16.py"]
    report = benchmark.pedantic(correct_from_cold, ("out", *options), variables)
    recipe = Path(__file__).with_name("usual_recipe.py")
    figures = json.loads(python(recipe, "noisy", PretrainedTagger().locate(), TIMED_STEPS, **variables))
    times_faster = figures["recipe_seconds"] / benchmark.stats["mean"]
    before, after = (nb.score(each, "clean")["span-f1"] for each in ("noisy", "out"))
    benchmark.extra_info.update(figures, times_faster=times_faster, before=before, after=after)
    print(report, benchmark.extra_info)
    assert "Backbone: pretrained" in report
    assert processor == "native" or figures["instructions"] == "AVX2"
    assert after > before
    assert times_faster >= TARGET


@pytest.mark.benchmark(group="correct on all cores")
@pytest.mark.parametrize(
    ("write_sets", "backbone"),
    [
        pytest.param(write_noisebench, "crf", marks=[pytest.mark.real_data, pytest.mark.real_model], id="crf"),
        pytest.param(write_noisebench, "pretrained", marks=[pytest.mark.real_data, pytest.mark.real_model], id="text"),
        pytest.param(write_streets, "unet[steps=300]", id="masks"),
    ],
)
def test_one_core_against_all(benchmark, workdir, write_sets, backbone):
    write_sets()
    began = time.perf_counter()
    correct_from_cold("one", "--backbone", backbone, "--jobs", 1)
    on_one = time.perf_counter() - began
    benchmark.pedantic(correct_from_cold, ("all", "--backbone", backbone))
    benchmark.extra_info.update(cores=loky.cpu_count(), on_one=on_one, times_faster=on_one / benchmark.stats["mean"])
    print(benchmark.extra_info)
    for table in ("changes.csv", "suspects.csv"):
        assert Path(f"one.{table}").read_bytes() == Path(f"all.{table}").read_bytes()
