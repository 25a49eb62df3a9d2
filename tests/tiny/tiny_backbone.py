import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import noisybench as nb


@dataclass(eq=False)
class Counts(nb.Model):
    counts: np.ndarray

    def probabilities(self, samples):
        return (self.counts / self.counts.sum(axis=1, keepdims=True))[samples.inputs.tokens]

    def state(self):
        return {"counts": self.counts}


@dataclass(frozen=True)
class Lookup(nb.Backbone):
    """Gives each word its commonest tag. The seed breaks ties."""

    name = "lookup"
    tasks = ("tagging",)

    def fit(self, samples, training):
        with Path("fits.log").open("a") as log:
            print(os.getpid(), file=log)
        time.sleep(float(os.environ.get("TINY_FIT_SECONDS", 0)))
        counts = np.random.default_rng(training.seed).random(
            (len(samples.inputs.vocabulary.words), len(samples.classes))
        )
        np.add.at(counts, (samples.inputs.tokens, samples.labels), 1)
        return Counts(counts)

    def restore(self, state):
        return Counts(**state)
