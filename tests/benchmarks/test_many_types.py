"""`correct` on generated news with many entity types, as a fine-grained tagging project has them."""

import os
import subprocess
import sys

import numpy as np
import pytest

import noisybench as nb

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def _words(rng, count):
    return ["".join(rng.choice(SYLLABLES, rng.integers(2, 5))) for _ in range(count)]


def _zipf(rng, count, power):
    """A function that draws from range(count), the first numbers most often."""
    bounds = np.cumsum(np.arange(1, count + 1) ** -power)
    return lambda: int(np.searchsorted(bounds, rng.random() * bounds[-1]))


def _rough(rng, kind, length, types):
    """An entity's tags from a hasty labeller, who misses it, takes it for a related type, or cuts it short."""
    slip = rng.choice(["none", "missed", "related", "short"], p=[0.65, 0.17, 0.1, 0.08])
    kept = {"missed": 0, "short": max(1, length - 1)}.get(slip, length)
    return _tags((kind + (slip == "related")) % types, kept) + ["O"] * (length - kept)


def _tags(kind, length):
    return [f"{'I' if position else 'B'}-type{kind}" for position in range(length)]


def sentences(count, types, seed=0):
    """Each is a list of (word, true tag, rough tag). Most entities follow a word that hints at their type."""
    rng = np.random.default_rng(seed)
    common, cues, names = _words(rng, 8000), _words(rng, 2 * types), _words(rng, 40 * types)
    draw_common, draw_kind, draw_name = _zipf(rng, 8000, 1.05), _zipf(rng, types, 0.8), _zipf(rng, 40, 1.2)
    for _ in range(count):
        sentence, length = [], rng.integers(8, 33)
        while len(sentence) < length:
            if rng.random() > 0.13:
                sentence.append((common[draw_common()], "O", "O"))
                continue
            kind, size = draw_kind(), rng.choice([1, 2, 3], p=[0.5, 0.35, 0.15])
            if rng.random() < 0.7:
                sentence.append((cues[2 * kind + rng.integers(2)], "O", "O"))
            words = [names[40 * kind + draw_name()].title() for _ in range(size)]
            sentence += zip(words, _tags(kind, size), _rough(rng, kind, size, types), strict=True)
        yield sentence


def write(folder, count=3000, gold=300, types=150):
    """noisy.conll and its truth.conll, with gold that is part of them (paired.conll) or not (unpaired.conll)."""
    made = list(sentences(count + gold, types))
    files = {"noisy": made[:count], "truth": made[:count], "paired": made[:gold], "unpaired": made[count:]}
    for name, part in files.items():
        column = 2 if name == "noisy" else 1
        blocks = ("".join(f"{token[0]} {token[column]}\n" for token in sentence) for sentence in part)
        (folder / f"{name}.conll").write_text("\n".join(blocks), encoding="utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux reports it")
@pytest.mark.benchmark(group="correct on 3,000 sentences with 150 entity types, compiling included")
@pytest.mark.parametrize("gold", ["paired", "unpaired"])
def test_many_types(benchmark, once, tmp_path, gold):
    write(tmp_path)
    cold = {"NUMBA_CACHE_DIR": str(tmp_path / "numba"), "NOISYBENCH_CACHE": str(tmp_path / "fits")}
    correct = f"nb.correct('noisy.conll', '{gold}.conll', 'out.conll', backbone='crf', jobs=2)"
    # `ru_maxrss` would count the memory of the process that started it.
    peak = "open('/proc/self/status').read().split('VmHWM:')[1].split()[0]"
    report = f"print(time.process_time(), {peak})"
    program = [sys.executable, "-c", f"import time, noisybench as nb; {correct}; {report}"]
    printed = once(lambda: subprocess.check_output(program, cwd=tmp_path, env=os.environ | cold))
    seconds, kilobytes = map(float, printed.split())
    before, after = (nb.score(tmp_path / "truth.conll", tmp_path / name) for name in ("noisy.conll", "out.conll"))
    benchmark.extra_info.update({"seconds": seconds, "peak GB": kilobytes * 1024 / 1e9, "span-f1": after["span-f1"]})
    assert benchmark.extra_info["peak GB"] < 1
    assert after["span-f1"] > before["span-f1"] + 0.1
