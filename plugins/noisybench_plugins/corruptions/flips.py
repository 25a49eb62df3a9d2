from dataclasses import dataclass

import numpy as np

import noisybench as nb
from noisybench_plugins.corruptions.checks import check_rate


@dataclass(frozen=True)
class Flipped(nb.Corruption):
    """Replace each label, with probability `rate`, by a different class drawn uniformly."""

    name = "misclassified"
    tasks = ("classification",)
    rate: float = 0.5

    def __post_init__(self) -> None:
        check_rate(self.rate)

    def apply(self, samples: nb.Samples, rng: np.random.Generator) -> np.ndarray:
        classes = len(samples.classes)
        if classes < 2:
            raise nb.UsageError("misclassified needs at least two classes")
        others = (samples.labels + rng.integers(1, classes, len(samples))) % classes
        flipped = (rng.random(len(samples)) < self.rate) & (samples.labels != nb.IGNORE)
        return np.where(flipped, others, samples.labels)
