"""What a dataset loads."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.samples import Samples


@dataclass(frozen=True, eq=False)
class Corpus:
    """A dataset's partitions, such as "train" and "test", with their true labels.

    A noisy labelling that comes with the data, such as a crowd's, is called a layer. Attach it to its partition with
    `with_sources`. Those of "train" may be given as `layers` instead. If "train" has only noisy labels, set `verified`
    to False: a suite then has no `clean` bound.
    """

    partitions: Mapping[str, Samples]
    layers: Mapping[str, np.ndarray] = field(default_factory=dict)
    verified: bool = True

    def layers_of(self, partition: str) -> dict[str, np.ndarray]:
        return {**self.partitions[partition].sources, **(self.layers if partition == "train" else {})}

    @property
    def checksum(self) -> str:
        """Covers the inputs, labels and layers. Datasets pin this value, so its formula must never change."""
        partitions = {
            name: digest(each.task.name, each.inputs.fingerprint, each.labels, each.classes, each.sample_weights, None)
            for name, each in self.partitions.items()
        }
        layers = {name: digest(labels) for name, labels in self.layers.items()}
        for partition, samples in self.partitions.items():
            layers |= {f"{partition}/{name}": digest(labels) for name, labels in samples.sources.items()}
        return digest(partitions, layers)

    @property
    def fingerprint(self) -> str:
        """Covers all that can decide a score."""
        documents = {name: each.inputs.surroundings_fingerprint for name, each in self.partitions.items()}
        return digest(self.checksum, documents, self.verified)
