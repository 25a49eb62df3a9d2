"""Generated sets of any shape, and the two ways to call a command, for the benchmarks."""

import subprocess
import sys

import numpy as np
import pytest

import noisybench as nb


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


def from_shell(command, *paths, **options):
    flags = [
        f"--{name.replace('_', '-')}={value}" if len(name) > 1 else f"-{name}{value}" for name, value in options.items()
    ]
    subprocess.run([sys.executable, "-m", "noisybench", command, *paths, *flags], check=True)


def from_python(command, *paths, **options):
    getattr(nb, command)(*paths, **options)


EACH_WAY = pytest.mark.parametrize("call", [from_shell, from_python], ids=["shell", "python"])
