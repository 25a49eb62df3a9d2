"""The commands for your own data, on shapes far from the suites', from the shell and from Python. All are cold."""

import pytest

import noisybench as nb
from helpers import conll, mask_folder
from timed_commands import EACH_WAY, masks, text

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


@EACH_WAY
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
