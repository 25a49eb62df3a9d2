"""The sets of a comparison. They are read once, and each worker gets one copy, however many jobs it runs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from noisybench.core.corpus import Corpus
from noisybench.core.plugins import Dataset
from noisybench.core.samples import Samples
from noisybench.curation.overlap import Overlap
from noisybench.engine.pool import Shared


@dataclass(frozen=True, eq=False)
class ComparedSets:
    noisy_name: str
    overlap: Overlap
    test: Samples | None

    @property
    def task(self) -> str:
        return self.overlap.gold.task.name


@dataclass(frozen=True)
class ComparedFiles(Dataset):
    """As a dataset, it gives methods the same problem as `correct` does. Each layer has its file's name."""

    name = "your-files"
    shared: Shared[ComparedSets]

    @property
    def sets(self) -> ComparedSets:
        return self.shared.value

    def load(self) -> Corpus:
        overlap = self.sets.overlap
        train, gold = overlap.rest, overlap.gold
        if not len(train):
            train = overlap.noisy
        elif len(overlap.pairs):
            gold = gold.with_sources(self._layers(overlap.paired))
        partitions = {"train": train.with_sources(self._layers(train)), "gold": gold}
        if self.sets.test is not None:
            partitions["test"] = self.sets.test
        return Corpus(partitions, verified=False)

    def _layers(self, rough: Samples) -> dict[str, np.ndarray]:
        return {self.sets.noisy_name: rough.labels, **rough.sources}
