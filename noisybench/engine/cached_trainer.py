"""A trainer that never trains the same thing twice."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.errors import Unsupported
from noisybench.core.model import Model
from noisybench.core.plugins import Training
from noisybench.core.samples import Samples
from noisybench.core.trainer import Trainer
from noisybench.engine.cores import THREADS
from noisybench.engine.fit_cache import FitCache
from noisybench.engine.identity import Identity


@dataclass(frozen=True, eq=False, kw_only=True)
class CachedTrainer(Trainer):
    """`reused` holds each fit's CPU seconds if it came from the cache, and 0 if it ran here."""

    cache: FitCache = field(default_factory=FitCache)
    reused: dict[str, float] = field(default_factory=dict)

    def _train(self, samples: Samples, training: Training) -> Model:
        key = self._key(samples, training)
        if key is None:
            return self.plugin.fit(samples, training)
        with self.cache.reserve(key):
            if stored := self.cache.read(key):
                state, seconds = stored
                self.reused.setdefault(key, seconds)
                return self.plugin.restore(state)
            # Other fits may be running in this process.
            clock = time.thread_time if self.supports(THREADS) else time.process_time
            began = clock()
            model = self.plugin.fit(samples, training)
            self.reused[key] = 0.0
            if (own := model.state()) is None:
                return model
            fresh = {name: np.asarray(value) for name, value in own.items()}
            self.cache.write(key, fresh, clock() - began)
        # Restored even when fresh, so that a score cannot depend on who trained the model.
        return self.plugin.restore(fresh)

    def _key(self, samples: Samples, training: Training) -> str | None:
        """None if something that decides the fit cannot be identified by its content."""
        built_on = [model for model in (training.start, samples.context) if model is not None]
        trained_by = [model.origin.backbone() for model in built_on if model.origin is not None]
        if len(trained_by) < len(built_on):
            return None
        identity = Identity.of(self.plugin, training.loss, trained_by)
        if not identity.complete:
            return None
        try:
            content = [samples.fingerprint, training.start and training.start.fingerprint]
        except Unsupported:  # A model with no state.
            return None
        # A context's predictions pass through the task's decoding.
        shared_code = [Model] if samples.context is None else [Model, type(samples.task)]
        channel = training.channel and training.channel.fingerprint
        code = identity.code(*shared_code)
        return digest(identity.values, code, self.plugin.environment(), content, training.seed, channel)
