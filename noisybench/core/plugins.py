"""The base classes of the plugins. Each plugin is a frozen dataclass whose fields are its parameters."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from noisybench.core.corpus import Corpus
from noisybench.core.errors import Unsupported
from noisybench.core.model import Channel, Model, State
from noisybench.core.samples import Samples
from noisybench.core.stepping import Stepper

if TYPE_CHECKING:
    from torch import Tensor

    from noisybench.core.trainer import Trainer


@dataclass(frozen=True)
class Plugin:
    name: ClassVar[str]
    tasks: ClassVar[tuple[str, ...]] = ()
    """The names of the tasks that it works on. Empty means all."""
    roles: ClassVar[tuple[str, ...]] = ()
    """The jobs for which commands may pick it, since they know no plugin by name. Built-ins come first."""

    def parameters(self) -> dict[str, Any]:
        return asdict(self)

    def works_on(self, task: str) -> bool:
        return not self.tasks or task in self.tasks


@dataclass(frozen=True)
class Dataset(Plugin, ABC):
    """A plugin that loads a corpus for suites to run on. `tasks` names its one task."""

    checksum: ClassVar[str | None] = None
    """The checksum that the loaded corpus must have, wherever its files came from."""
    generated: ClassVar[bool] = False
    """True if its code and parameters alone decide its content. Only such data is shown in examples."""
    terms: ClassVar[str] = ""
    """Restrictive terms of use. A dataset that has some is downloaded only by `noisybench data`, which prints them."""

    def locate(self, download: bool = True) -> object:
        """Find the files, fetching them if allowed and needed, or raise DataMissing. Must be quick."""
        return None

    @abstractmethod
    def load(self) -> Corpus: ...

    def fingerprint(self) -> str:
        """A hash of the data, used if it has no `checksum` and is not generated. Override it if loading is slow."""
        return self.load().fingerprint


@dataclass(frozen=True)
class Corruption(Plugin, ABC):
    """A plugin that simulates noise, by spoiling true labels."""

    @abstractmethod
    def apply(self, samples: Samples, rng: np.random.Generator) -> np.ndarray:
        """New labels for the samples."""


@dataclass(frozen=True)
class Loss(ABC):
    """A training loss for torch backbones."""

    @abstractmethod
    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor:
        """One loss per element, with the shapes of torch's `cross_entropy(reduction="none")`."""


@dataclass(frozen=True, eq=False)
class Training:
    """What a backbone's `fit` is asked for, besides the samples.

    `start` is a model to fine-tune. With a `channel`, train on its codes in place of the samples' labels. `loss`
    replaces cross-entropy.
    """

    seed: int = 0
    start: Model | None = None
    channel: Channel | None = None
    loss: Loss | None = None


@dataclass(frozen=True)
class RelevantSubset:
    """What ECN's corrector may see when it corrects another model's prediction for an element.

    It always sees that prediction. `features` is how many of the input's features it sees too (None: all, 0: none).
    `neighbours` is how far to each side it sees the other predictions (None: the backbone's default, 0: not at all).
    With `joint`, the other model is trained along with it.
    """

    features: int | None = None
    neighbours: int | None = None
    joint: bool = False


@dataclass(frozen=True)
class Needs:
    """What one process that runs a backbone takes: bytes of memory at its peak, and threads."""

    memory: int = 3 * 2**30
    threads: int = 1


@dataclass(frozen=True)
class Preparation:
    """What must still happen before a backbone can train on some samples.

    `download` names what would be fetched, with its size. `seconds` is a rough guess of the time for encoding.
    """

    download: str = ""
    seconds: float = 0.0


@dataclass(frozen=True)
class Backbone(Plugin, ABC):
    """A plugin for a kind of model and its training, such as a CRF. Methods use it through a `Trainer`."""

    supports: ClassVar[frozenset[str]] = frozenset()
    """Which of "weights", "element-weights", "ignore", "soft", "start", "channel", "loss" and "steps" it honours."""

    @abstractmethod
    def fit(self, samples: Samples, training: Training) -> Model: ...

    def restore(self, state: State) -> Model:
        """The model that gave this `state()`."""
        raise NotImplementedError(f"{self.name}'s models have a state(), so it needs a restore()")

    def stepper(self, samples: Samples, training: Training) -> Stepper:
        raise NotImplementedError(f"{self.name} supports steps, so it needs a stepper()")

    def corrector(self, subset: RelevantSubset) -> Backbone:
        """A backbone that reads the predictions of its samples' `context` model."""
        raise Unsupported(f"{self.name} has no corrector")

    def locate(self, download: bool = True) -> object:
        """Find its pretrained model, fetching that if allowed and needed, or raise DataMissing. Must be quick."""
        return None

    def preparation(self, samples: Samples) -> Preparation:
        return Preparation()

    def needs(self) -> Needs:
        return Needs()

    def environment(self) -> dict[str, str]:
        """What else decides a fit on this machine: device, precision, library versions, a model's revision."""
        return {}


@dataclass(frozen=True)
class Origin:
    """What trained a model: the backbone `base` or, with a `subset`, that backbone's corrector."""

    base: Backbone
    subset: RelevantSubset | None = None

    def backbone(self) -> Backbone:
        return self.base if self.subset is None else self.base.corrector(self.subset)


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a method may see: a large `noisy` set, a small `gold` set with true labels, and a `backbone` to train.

    If gold's samples had noisy labels too, `paired` holds them, in gold's order, with those labels and with the same
    sources as `noisy`. A gold sample that had none is all IGNORE there.
    """

    noisy: Samples
    gold: Samples
    backbone: Trainer
    seed: int = 0
    paired: Samples | None = None


@dataclass(frozen=True)
class Method(Plugin, ABC):
    """A plugin that learns from noisy labels. `fit` returns a model, or a `Relabelled` to give labels too."""

    @abstractmethod
    def fit(self, problem: Problem) -> Model: ...
