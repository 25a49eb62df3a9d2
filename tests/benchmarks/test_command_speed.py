"""The commands for your own data, on shapes far from the suites', from the shell and from Python. All are cold."""

import subprocess
import sys

import numpy as np
import pytest

import noisybench as nb
from helpers import conll, mask_folder


def text(types, length, tokens, seed):
    """Entities of one or two tokens, whose words mostly give away their type."""
    rng = np.random.default_rng(seed)
    labels = np.zeros((tokens // 5, 5), dtype=int)
    kinds = rng.integers(types, size=len(labels))
    labels[:, 1], labels[:, 2] = 2 * kinds + 1, (2 * kinds + 2) * (rng.random(len(labels)) < 0.5)
    labels[rng.random(len(labels)) < 0.4] = 0
    words = [f"{rng.zipf(1.3) % 999}w{label if rng.random() < 0.9 else 0:03}" for label in labels.ravel()]
    inputs = nb.Sentences.of_flat(words, None, [length] * (tokens // length))
    return nb.Samples(nb.TAGGING, inputs, labels.ravel(), nb.bio_classes(f"T{k}" for k in range(types)))


def masks(side, count, seed):
    """Sixteen squares, each in the colour of one of 20 classes."""
    colours = np.random.default_rng(0).integers(30, 225, (20, 3), dtype=np.uint8)
    labels = np.random.default_rng(seed).integers(20, size=(count, 4, 4)).repeat(side // 4, 1).repeat(side // 4, 2)
    return nb.Samples(nb.SEGMENTATION, nb.Images(list(colours[labels])), labels.ravel(), tuple(map(str, range(20))))


TEXTS = {f"{2 * types + 1} labels, {length} tokens": (types, length) for types in (1, 66) for length in (5, 2000)}
MASKS = {"64 pixels": (64, 200, 20), "1024 pixels": (1024, 16, 4)}
COMMANDS = {
    "score": (("noisy", "clean"), {}),
    "corrupt": (("clean",), {"out": "out", "corruption": "imprecise"}),
    "correct": (("noisy", "gold"), {"out": "out"}),
    "compare": (("noisy", "gold"), {"folds": 2}),
}


@pytest.fixture(params=[*TEXTS, *MASKS])
def shape(request, workdir):
    if request.param in TEXTS:
        conll("clean", text(*TEXTS[request.param], 40_000, seed=1))
        conll("gold", text(*TEXTS[request.param], 8000, seed=2))
    else:
        side, noisy, gold = MASKS[request.param]
        mask_folder("clean", masks(side, noisy, seed=1))
        mask_folder("gold", masks(side, gold, seed=2), noisy)
    nb.corrupt("clean", "noisy", "imprecise")
    return request.param


def from_shell(command, *paths, **options):
    flags = [f"--{name}={value}" for name, value in options.items()]
    subprocess.run([sys.executable, "-m", "noisybench", command, *paths, *flags], check=True)


def from_python(command, *paths, **options):
    getattr(nb, command)(*paths, **options)


@pytest.mark.parametrize("call", [from_shell, from_python], ids=["shell", "python"])
@pytest.mark.parametrize("command", COMMANDS)
def test_command(benchmark, once, shape, command, call):
    paths, options = COMMANDS[command]
    benchmark.group = shape
    once(lambda: call(command, *paths, **options))
    if command == "correct":
        metric = "span-f1" if shape in TEXTS else "miou"
        before, after = (nb.score(each, "clean")[metric] for each in ("noisy", "out"))
        benchmark.extra_info.update(before=before, after=after)
        assert after > before
