"""`select`, `apply`, `predict` and `convert` on a small and a large set of each kind. No fit is cached."""

from contextlib import chdir
from pathlib import Path

import pytest

import noisybench as nb
from helpers import conll, mask_folder
from timed_commands import EACH_WAY, masks, text

TOKENS = {"2,000 tokens": 2000, "1,000,000 tokens": 1_000_000}
MASKS = {"30 masks of 64×64": (64, 30), "60 masks of 1024×1024": (1024, 60)}
CHEAP_UNET = "unet[steps=100]"


def write_text(tokens):
    """Returns the backbone, the input to predict, and the format to convert to."""
    clean = text(10, 20, tokens, seed=1)
    conll("clean", clean)
    conll("gold", clean.take(range(50)))
    Path("raw.txt").write_text("".join(" ".join(clean.inputs[index]) + ".\n\n" for index in range(len(clean))))
    return "crf", "raw.txt", "spans"


def write_masks(side, count):
    clean = masks(side, count, seed=1)
    mask_folder("clean", clean)
    mask_folder("gold", clean.take(range(5)))
    return CHEAP_UNET, "clean/images", "coco"


@pytest.fixture(scope="module", params=[*TOKENS, *MASKS])
def prepared(request, tmp_path_factory):
    """The set's name, and each command's arguments."""
    name, folder = request.param, tmp_path_factory.mktemp("sets")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setenv("NOISYBENCH_CACHE", str(folder / "cache"))
        backbone, unlabelled, other = write_text(TOKENS[name]) if name in TOKENS else write_masks(*MASKS[name])
        nb.corrupt("clean", "noisy", "imprecise")
        nb.correct("noisy", "gold", "fixed", method="gold-finetune", backbone=backbone, save_model="model")
    return name, {
        "select": ((folder / "noisy", folder / "gold"), {"n": 20, "backbone": backbone}),
        "apply": ((folder / "noisy", folder / "fixed.changes.csv"), {}),
        "predict": ((folder / "model", folder / unlabelled), {}),
        "convert": ((folder / "noisy",), {"output_format": other}),
    }


@EACH_WAY
@pytest.mark.parametrize("command", ["select", "apply", "predict", "convert"])
def test_command(benchmark, prepared, workdir, monkeypatch, command, call):
    benchmark.group, commands = prepared
    paths, options = commands[command]
    monkeypatch.setenv("NOISYBENCH_CACHE", str(workdir / "cache"))
    benchmark.pedantic(call, (command, *paths), {"out": "out", **options})
    assert Path("out").exists()
