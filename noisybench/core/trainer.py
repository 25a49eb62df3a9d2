"""The backbone as a method sees it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

from noisybench.core.errors import Unsupported, lacking
from noisybench.core.model import Channel, Model
from noisybench.core.plugins import Backbone, Loss, Origin, RelevantSubset, Training
from noisybench.core.samples import IGNORE, Samples
from noisybench.core.stepping import Batch, Stepper

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True, eq=False)
class Trainer:
    """`problem.backbone`: a backbone with its seed. In a run, a fit that was made before comes from the cache."""

    base: Backbone
    seed: int = 0
    subset: RelevantSubset | None = None

    @cached_property
    def plugin(self) -> Backbone:
        """What trains: `base`, or its corrector if there is a `subset`."""
        return Origin(self.base, self.subset).backbone()

    def supports(self, *abilities: str) -> bool:
        return self.plugin.supports.issuperset(abilities)

    def require(self, *abilities: str) -> None:
        """Raise Unsupported now, before any training, if the backbone lacks one of these."""
        for ability in abilities:
            if not self.supports(ability):
                raise lacking(self.plugin.name, ability)

    def corrector(self, subset: RelevantSubset) -> Self:
        """A trainer whose models also read another model's predictions. Fit it on `samples.with_context(model)`."""
        self.base.corrector(subset)  # Raises now, if there is none.
        return replace(self, subset=subset)

    def reseeded(self, number: int) -> Self:
        """The same backbone with another seed for each `number` above 0, for a second network or an ensemble."""
        return replace(self, seed=self.seed + number * 1_000_003)

    def fit(
        self, samples: Samples, *, start: Model | None = None, channel: Channel | None = None, loss: Loss | None = None
    ) -> Model:
        """Train on the samples, or fine-tune `start`, a model that this backbone made."""
        training = Training(self.seed, start, channel, loss)
        self._check(samples, training)
        return self._signed(self._train(samples.with_sources({}), training))

    def stepper(self, samples: Samples, *, start: Model | None = None) -> Stepper:
        """Start a fit whose training loop the caller writes. It is never cached."""
        training = Training(self.seed, start)
        self.require("steps")
        self._check(samples, training)
        return _SigningStepper(self.plugin.stepper(samples.with_sources({}), training), self)

    def _train(self, samples: Samples, training: Training) -> Model:
        return self.plugin.fit(samples, training)

    def _check(self, samples: Samples, training: Training) -> None:
        if not len(samples):
            raise Unsupported("it trains on a set that is empty here")
        asked = {
            "weights": samples.weights,
            "element-weights": samples.element_weights,
            "soft": samples.soft_labels,
            "start": training.start,
            "channel": training.channel,
            "loss": training.loss,
        }
        self.require(*(ability for ability, value in asked.items() if value is not None))
        if samples.labels.min() == IGNORE:
            self.require("ignore")

    def _signed(self, model: Model) -> Model:
        # Not a plain assignment: the model may be a frozen dataclass.
        vars(model)["origin"] = Origin(self.base, self.subset)
        return model


@dataclass(frozen=True, eq=False)
class _SigningStepper(Stepper):
    """Its models know their origin, as those of `fit` do."""

    inner: Stepper
    trainer: Trainer

    def batches(self) -> Iterator[Batch]:
        return self.inner.batches()

    def logits(self, batch: Batch) -> Tensor:
        return self.inner.logits(batch)

    def step(self, loss: Tensor) -> None:
        self.inner.step(loss)

    def model(self) -> Model:
        return self.trainer._signed(self.inner.model())
