"""Corrections that change labels at random and train nothing, and their tables as a person would edit them."""

import csv
from pathlib import Path

import noisybench as nb

SCRAMBLE = """
from dataclasses import dataclass

import numpy as np

import noisybench as nb


@dataclass(eq=False)
class First(nb.Model):
    def probabilities(self, samples):
        return np.eye(len(samples.classes))[np.zeros(len(samples.labels), dtype=int)]


@dataclass(frozen=True)
class Scramble(nb.Method):
    name = "scramble"
    seed: int = 0
    rate: float = 0.4

    def fit(self, problem):
        rng, given = np.random.default_rng(self.seed), problem.noisy.labels
        drawn = rng.integers(len(problem.noisy.classes), size=len(given))
        labels = np.where((rng.random(len(given)) < self.rate) | (given == nb.IGNORE), drawn, given)
        return nb.Relabelled(First(), labels, confidence=rng.random(len(given)))


@nb.hookimpl
def noisybench_methods():
    return [Scramble()]
"""


def scrambled(noisy, gold=None, out="corrected", seed=0, rate=0.4, **options):
    """Run `correct` with a method that gives some of the elements a random class."""
    Path("scramble.py").write_text(SCRAMBLE)
    backbone = options.pop("backbone", "crf")
    method = f"scramble[seed={seed},rate={rate}]"
    return nb.correct(noisy, gold, out, method=method, backbone=backbone, plugins="scramble.py", **options)


def read_rows(table):
    with Path(table).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(rows, name="decided.csv", encoding="utf-8", **dialect):
    with Path(name).open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return name


def decided(table, decide, name="decided.csv"):
    """A copy of the table with this decision in each row, or with what this function says of the row."""
    rows = read_rows(table)
    return write_rows([row | {"decision": decide(row) if callable(decide) else decide} for row in rows], name)


def bytes_of(path):
    """Of a file, or of each file in a folder."""
    path = Path(path)
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    return {str(file.relative_to(path)): file.read_bytes() for file in files}
