"""Sets of masks that are larger than memory. NOISYBENCH_MASKS=200,2000 measures other sizes than 2,000 and 20,000."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

import noisybench as nb
from noisybench_plugins.corruptions import ImpreciseMasks
from noisybench_plugins.datasets import ToyStreets

SIZES = [int(size) for size in os.environ.get("NOISYBENCH_MASKS", "2000,20000").split(",")]
SIDE, SCENES, GOLD = 512, 200, 20
# Short training, so that the time of each further mask is most of what is measured.
CHEAP = ["--method", "noise-channel", "--backbone", "unet[steps=240,widths=[8,16,32],rate=0.02,size=128,crop=64]"]


def write_scenes(folder):
    truth = ToyStreets(SCENES, SIDE, SIDE).load().partitions["train"]
    rough = ImpreciseMasks().apply(truth, np.random.default_rng(0))
    folder.mkdir()
    for scene, (true, noisy) in enumerate(zip(nb.masks_of(truth), nb.masks_of(truth, rough), strict=True)):
        Image.fromarray(truth.inputs[scene]).save(folder / f"{scene}-image.jpg")
        Image.fromarray(true.astype(np.uint8)).save(folder / f"{scene}-true.png")
        Image.fromarray(noisy.astype(np.uint8)).save(folder / f"{scene}-noisy.png")


def link_sets(scenes, folder, masks):
    """Hard links to the scenes. Those of gold occur once, since further copies would take gold's labels unseen."""
    for name, kind, count in (("noisy", "noisy", masks), ("true", "true", masks), ("gold", "true", GOLD)):
        for subfolder, ending in (("images", "image.jpg"), ("masks", f"{kind}.png")):
            (folder / name / subfolder).mkdir(parents=True)
            for number in range(count):
                scene = number if number < GOLD else GOLD + (number - GOLD) % (SCENES - GOLD)
                target = scenes / f"{scene}-{ending}"
                (folder / name / subfolder / f"{number:05}{target.suffix}").hardlink_to(target)


def peak_bytes(pid):
    """So far. `ru_maxrss` would count the memory of the process that started it."""
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return 1024 * int(found[1]) if found else 0


def measure(folder, *arguments):
    """A command's CPU seconds, and the peak of its processes' resident memory together. Shared pages count twice."""
    cache = {"NOISYBENCH_CACHE": str(folder / "cache")}
    command = subprocess.Popen([sys.executable, "-m", "noisybench", *arguments], cwd=folder, env=os.environ | cache)
    main, peak, seconds = psutil.Process(command.pid), 0, {}
    while command.poll() is None:
        with suppress(psutil.Error, OSError):
            processes = main, *main.children(recursive=True)
            peak = max(peak, peak_bytes(main.pid), sum(each.memory_info().rss for each in processes))
            seconds |= {each.pid: each.cpu_times().user + each.cpu_times().system for each in processes}
        time.sleep(0.2)
    assert command.returncode == 0
    return {"CPU seconds": sum(seconds.values()), "peak GB": peak / 1e9}


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def run_commands(folder):
    figures = {
        "score": measure(folder, "score", "noisy", "true"),
        "correct": measure(folder, "correct", "noisy", "gold", "-o", "out", "--save-model", "model", *CHEAP),
        "predict": measure(folder, "predict", "model", "noisy/images", "-o", "predicted"),
        "apply": measure(folder, "apply", "noisy", "out.changes.csv", "-o", "applied"),
    }
    assert contents(folder / "applied/masks") == contents(folder / "out/masks")
    assert len(contents(folder / "predicted/masks")) == len(contents(folder / "out/masks"))
    return figures


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux reports it")
@pytest.mark.benchmark(group=f"commands on {SIZES} generated masks of {SIDE}×{SIDE}")
def test_memory_is_bounded_and_time_is_linear(benchmark, once, workdir):
    def run_all_sizes():
        for masks in SIZES:
            link_sets(Path("scenes"), folder := workdir / str(masks), masks)
            benchmark.extra_info[masks] = run_commands(folder)
            shutil.rmtree(folder)

    write_scenes(Path("scenes"))
    once(run_all_sizes)
    print(benchmark.extra_info)
    for command, large in benchmark.extra_info[SIZES[-1]].items():
        small = benchmark.extra_info[SIZES[0]][command]
        assert large["peak GB"] < 4
        assert large["CPU seconds"] / small["CPU seconds"] <= 1.2 * SIZES[-1] / SIZES[0]
