from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import noisybench as nb

FLOOR = 1e-12
"""Keeps the logarithm of a probability finite."""


def snapshots(network: nb.Stepper, stops: np.ndarray) -> Iterator[nb.Model]:
    """The model at each of these shares of an ordinary fit."""
    from torch.nn.functional import cross_entropy

    batches = network.batches()
    for stop in stops:
        for batch in batches:
            # Shaped (1, classes, elements), for which torch's softmax is several times faster.
            total = cross_entropy(network.logits(batch).T[None], batch.labels[None], reduction="sum")
            network.step(total / max(len(batch.labels), 1))
            if batch.progress >= stop:
                break
        yield network.model()


def mean_margins(models: list[nb.Model], samples: nb.Samples) -> np.ndarray:
    """How far the logit of each element's label is above the largest other one, on average over the models."""
    total = np.zeros(len(samples.labels), dtype=np.float32)
    for elements, chunk in samples.chunks():
        is_other = chunk.labels[:, None] != np.arange(len(chunk.classes))
        for model in models:
            shares = model.probabilities(chunk)
            given, rival = nb.probability_of(chunk.labels, shares), (shares * is_other).max(axis=1)
            total[elements] += np.log((given + FLOOR) / (rival + FLOOR))
    return total / len(models)


def thresholds(problem: nb.Problem, of_noisy: np.ndarray, of_gold: np.ndarray, spared: float) -> np.ndarray:
    """For each class, the margin below which a label is dropped: 0, or lower where right labels fall that low."""
    noisy, gold = problem.noisy.labels, problem.gold.labels
    known = noisy != nb.IGNORE
    overall = np.count_nonzero(known & (of_noisy < 0)) / max(np.count_nonzero(known), 1)  # type: ignore[operator]
    limits = np.zeros(len(problem.noisy.classes), dtype=np.float32)
    for label in range(len(limits)):
        if (gold == label).any():
            limits[label] = np.quantile(of_gold[gold == label], 1 - spared)
        elif (noisy == label).any():  # A class that gold lacks loses no larger a share than the whole set.
            limits[label] = np.quantile(of_noisy[noisy == label], overall)
    return limits.clip(max=0)


@dataclass(frozen=True)
class Aum(nb.Method):
    """Area under the margin (Pleiss et al., 2020): drop the labels that a network is slow to learn, and train anew.

    The first run sees the noisy set alone, for the `first` share of an ordinary fit. The source notes a margin
    whenever a batch shows its sample. Batches never show most pixels, so here a few `snapshots` judge every element.
    The source finds one threshold by giving some samples an extra class, which would drop most entities and small
    objects. Here a label goes if its mean margin is negative, and also below that of the `spared` share of gold's
    labels of its class. Its suspicion is how far the margin falls short of that. Gold joins the second run whole.
    The labels that it gives back are the noisy ones, with the final model's in place of those that it dropped.
    """

    name = "aum"
    first: float = 0.5
    snapshots: int = 4
    spared: float = 0.95

    def __post_init__(self) -> None:
        if not (0 < self.first <= 1 and 0 <= self.spared <= 1 and self.snapshots > 0):
            raise nb.UsageError(f"{self.name}: first and spared must be shares of 1, and snapshots must be positive")

    def fit(self, problem: nb.Problem) -> nb.Model:
        problem.backbone.require("steps", "ignore")
        noisy, gold = problem.noisy, problem.gold
        stops = np.linspace(0, self.first, self.snapshots + 1)[1:]
        models = list(snapshots(problem.backbone.stepper(noisy), stops))
        margins = mean_margins(models, noisy)
        limits = thresholds(problem, margins, mean_margins(models, gold), self.spared)
        shortfall = limits[noisy.labels] - margins
        dropped = (shortfall > 0) | (noisy.labels == nb.IGNORE)
        model = problem.backbone.fit(nb.concat([noisy.with_labels(np.where(dropped, nb.IGNORE, noisy.labels)), gold]))
        return nb.Relabelled(model, np.where(dropped, model.predict(noisy), noisy.labels), suspicion=shortfall)
