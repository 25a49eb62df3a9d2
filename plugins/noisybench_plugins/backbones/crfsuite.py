from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

import noisybench as nb
from noisybench_plugins.backbones.chain.features import extract
from noisybench_plugins.backbones.chain.settings import ChainBackbone


@dataclass(frozen=True)
class Crfsuite(ChainBackbone):
    """The ECN paper's CRF: sklearn-crfsuite, on the same features as `crf`."""

    name = "crfsuite"

    def sequences(self, samples: nb.Samples) -> Iterator[list[list[str]]]:
        """Each sentence as a list of attribute names per token."""
        features = extract(samples, self.features, self.neighbours)
        names = np.array([f"{each:x}" for each in features.attributes.tolist()], dtype=object)
        members = names[features.members].tolist()
        rows = [members[start:end] for start, end in pairwise(features.starts.tolist())]
        for slots in samples.per_sample(features.slots.T):
            yield [list(chain.from_iterable(rows[row] for row in token)) for token in slots.tolist()]

    def train(self, samples: nb.Samples) -> Any:
        """The fitted sklearn-crfsuite estimator."""
        from sklearn_crfsuite import CRF

        tags = [list(map(str, labels.tolist())) for labels in samples.per_sample(samples.labels)]
        estimator = CRF(algorithm="lbfgs", c1=self.c1, c2=self.c2, max_iterations=self.iterations)
        return estimator.fit(self.sequences(samples), tags)

    def fit(self, samples: nb.Samples, training: nb.Training) -> nb.Model:
        estimator = self.train(samples)
        return CrfsuiteModel(self, Path(estimator.modelfile.name).read_bytes())

    def restore(self, state: nb.State) -> nb.Model:
        return CrfsuiteModel(self, state["file"].tobytes())


@dataclass(eq=False)
class CrfsuiteModel(nb.Model):
    backbone: Crfsuite
    file: bytes

    def state(self) -> nb.State:
        return {"file": np.frombuffer(self.file, dtype=np.uint8)}

    def _read(self, samples: nb.Samples) -> Iterator[tuple[Any, int]]:
        """The tagger, set to each sentence in turn, and the sentence's length."""
        from pycrfsuite import Tagger

        tagger = Tagger()
        tagger.open_inmemory(self.file)
        for sequence in self.backbone.sequences(samples):
            tagger.set(sequence)
            yield tagger, len(sequence)

    def predict(self, samples: nb.Samples) -> np.ndarray:
        tags = [int(tag) for tagger, _ in self._read(samples) for tag in tagger.tag()]
        return np.array(tags, dtype=samples.labels.dtype)

    def probabilities(self, samples: nb.Samples) -> np.ndarray:
        result = np.zeros((len(samples.labels), len(samples.classes)), dtype=np.float32)
        for rows, (tagger, length) in zip(samples.per_sample(result), self._read(samples), strict=True):
            for tag in tagger.labels():
                rows[:, int(tag)] = [tagger.marginal(tag, position) for position in range(length)]
        return result
