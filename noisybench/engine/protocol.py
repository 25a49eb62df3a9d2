"""The experiment itself: split, corrupt, fit and score. A change here makes every record stale."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from noisybench.digest import digest
from noisybench.engine.trainer import Trainer
from noisybench.errors import Unsupported, UsageError, unknown
from noisybench.kinds import Corpus, Corruption, Dataset, Method, Problem
from noisybench.model import Model, Relabelled
from noisybench.samples import IGNORE, Samples
from noisybench.tasks.base import Scores

REMEMBERED_ELEMENTS = 2**25
"""Corrupted labels up to this size are kept for the next cell. Larger ones would crowd the memory."""


@dataclass(frozen=True)
class Split:
    """Sizes, and the partitions that the sets come from. The noisy set comes from "train".

    None means all that is left. A gold set larger than its room takes samples from the noisy set, unless
    it may `overlap` it. With `folds`, the test set is one fold of its partition, chosen by the seed.
    `distinct` drops every copy of a test input from training. `classes` keeps only the first so many.
    """

    noisy: int | None = None
    gold: int | None = None
    test: int | None = None
    gold_from: str = "train"
    test_from: str = "test"
    overlap: bool = False
    folds: int | None = None
    distinct: bool = False
    classes: int | None = None


@dataclass(frozen=True)
class Setting:
    """One row's data. `data` is the dataset's fingerprint."""

    dataset: Dataset
    data: str
    split: Split
    corruption: Corruption | None = None
    layer: str | None = None


@dataclass(frozen=True, eq=False)
class Draw:
    """A setting under one seed. `truth` is the noisy set's true labels, where they are known."""

    noisy: Samples
    gold: Samples
    test: Samples
    truth: np.ndarray | None


@lru_cache(maxsize=1)
def load(dataset: Dataset, data: str, classes: int | None = None) -> Corpus:
    corpus = dataset.load()
    if dataset.checksum and corpus.fingerprint != dataset.checksum:
        raise UsageError(
            f"the content of {dataset.locate()} is not {dataset.name}'s: "
            f"its fingerprint is {corpus.fingerprint}, not {dataset.checksum}"
        )
    # The corpus serves many cells, so a method that wrote to an image would change the others' scores.
    for part in corpus.partitions.values():
        for image in getattr(part.inputs, "arrays", ()):
            image.flags.writeable = False
    if classes is None:
        return corpus
    if corpus.layers:
        raise UsageError(f"{dataset.name} has label layers, so it cannot be cut to {classes} classes")
    return replace(corpus, partitions={name: _first(part, classes) for name, part in corpus.partitions.items()})


def _first(samples: Samples, classes: int) -> Samples:
    kept = samples.take(np.flatnonzero(np.maximum.reduceat(samples.labels, samples.offsets[:-1]) < classes))
    return replace(kept, classes=kept.classes[:classes])


def corrupt(samples: Samples, corruption: Corruption, seed: int) -> Samples:
    rng = np.random.default_rng([seed, int(digest(corruption.parameters()), 16)])
    return samples.with_labels(corruption.apply(samples, rng))


@lru_cache(maxsize=12)
def _corrupted_labels(setting: Setting, seed: int) -> np.ndarray:
    """The whole partition is corrupted, so a sample's noise does not depend on the sizes of the sets."""
    corpus = load(setting.dataset, setting.data, setting.split.classes)
    train = corpus.partitions["train"]
    if setting.layer:
        if setting.layer not in corpus.layers:
            raise unknown(f"layer of {setting.dataset.name}", setting.layer, corpus.layers)
        train = train.with_labels(corpus.layers[setting.layer])
    return (corrupt(train, setting.corruption, seed) if setting.corruption else train).labels


def _choose(corpus: Corpus, split: Split, seed: int) -> list[tuple[str, np.ndarray]]:
    """The noisy, gold and test sets, as a partition's name and indices into it."""
    names = ("train", split.gold_from, split.test_from)
    for name in set(names) - set(corpus.partitions):
        raise unknown("partition", name, corpus.partitions)
    shuffle, fold = divmod(seed, split.folds or 1)
    left = {
        name: np.random.default_rng([shuffle, len(corpus.partitions[name])]).permutation(len(corpus.partitions[name]))
        for name in names
    }

    def take(role: str, name: str, size: int | None) -> np.ndarray:
        if size is not None and size > len(left[name]):
            raise UsageError(f"the {role} set needs {size} samples, but '{name}' has only {len(left[name])} left")
        chosen, left[name] = np.split(left[name], [len(left[name]) if size is None else size])
        return chosen

    if split.folds:
        test = left[names[2]][fold :: split.folds]
        left[names[2]] = np.delete(left[names[2]], np.s_[fold :: split.folds])
    else:
        test = take("test", names[2], split.test)
    if split.distinct:
        tested = {digest(corpus.partitions[names[2]].inputs[index]) for index in test}
        for name in set(names[:2]):
            inputs = corpus.partitions[name].inputs
            left[name] = left[name][np.array([digest(inputs[i]) not in tested for i in left[name]], dtype=bool)]
    # Gold comes from one end and noisy from the other, so smaller sets of either are subsets of larger ones.
    pool = left["train"]
    gold_size = split.gold if split.gold is None or not split.distinct else min(split.gold, len(left[names[1]]))
    gold = take("gold", names[1], gold_size)
    noisy = (pool if split.overlap else left["train"])[::-1][: split.noisy]
    return [(name, np.sort(chosen)) for name, chosen in zip(names, (noisy, gold, test), strict=True)]


def draw(setting: Setting, seed: int) -> Draw:
    corpus = load(setting.dataset, setting.data, setting.split.classes)
    chosen = _choose(corpus, setting.split, seed)
    clean, gold, test = (corpus.partitions[name].take(indices) for name, indices in chosen)
    train = corpus.partitions["train"]
    labels_of = _corrupted_labels if len(train.labels) <= REMEMBERED_ELEMENTS else _corrupted_labels.__wrapped__
    labels = labels_of(replace(setting, split=Split(classes=setting.split.classes)), seed)
    noisy = clean.with_labels(train.with_labels(labels).take(chosen[0][1]).labels)
    return Draw(noisy, gold, test, clean.labels if corpus.verified else None)


def training_seed(setting: Setting, seed: int) -> int:
    """The folds of one shuffle share their seed, and so their fits on the noisy set."""
    return seed // (setting.split.folds or 1)


def fit(method: Method | None, drawn: Draw, trainer: Trainer) -> Model:
    """No method means the clean bound."""
    if method is not None:
        return method.fit(Problem(drawn.noisy, drawn.gold, trainer, trainer.seed))
    if drawn.truth is None:
        raise Unsupported("the noisy set's true labels are not known")
    return trainer.fit(drawn.noisy.with_labels(drawn.truth))


def score(model: Model, drawn: Draw) -> Scores:
    """The test scores. For a method that relabels, also its labels' scores and the noisy labels' own."""
    task = drawn.test.task
    scores = task.evaluate(model, drawn.test, drawn.noisy)
    if isinstance(model, Relabelled) and drawn.truth is not None:
        truth = drawn.noisy.with_labels(drawn.truth)
        for prefix, labels in (("noisy", drawn.noisy.labels), ("labels", truth.with_labels(model.labels).labels)):
            found = task.score(truth, labels)
            scores |= {f"{prefix}-{metric}": found[metric] for metric in task.metrics}
        was, now = drawn.noisy.labels == drawn.truth, model.labels == drawn.truth
        scores["labels-fixed"] = int(np.count_nonzero((now > was) & (drawn.truth != IGNORE)))
        scores["labels-broken"] = int(np.count_nonzero((now < was) & (drawn.truth != IGNORE)))
    return scores
