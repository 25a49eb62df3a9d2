"""The model that a user takes away from `correct`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from importlib.metadata import version

from noisybench.core.errors import Unsupported, UsageError
from noisybench.core.model import Model
from noisybench.core.plugins import Method
from noisybench.core.result import Relabelled
from noisybench.core.samples import IGNORE, Samples, concat
from noisybench.core.trainer import Trainer
from noisybench.curation.backbone_choice import choose_backbone
from noisybench.curation.correcting import USUAL_FITS, Corrected
from noisybench.curation.overlap import Overlap
from noisybench.curation.progress import Progress
from noisybench.curation.roles import default_method
from noisybench.engine.cores import sharing_work
from noisybench.engine.registry import Registry
from noisybench.engine.saved_model import with_card
from noisybench.formats.predicting.card import ModelCard, depends_on_pos, without_pos


@dataclass(frozen=True, eq=False)
class FinalModel:
    """What it takes to make the model. `method` and `backbone` are the names that the user gave, if any."""

    overlap: Overlap
    outcome: Corrected
    card: ModelCard
    plugins: list[str]
    method: str | None
    backbone: str | None

    def make(self, progress: Progress) -> Model:
        """Mostly it is the method's own. Raw text has no POS tags, so one that needs them is trained anew without."""
        registry, result, overlap = Registry(self.plugins), self.outcome.new.result, self.overlap
        trainer, backbone = self._trainer(registry, progress)
        is_methods = _has_labels(overlap.rest) and not self._has_unjudged_labels()
        with sharing_work([trainer.plugin], registry.files):
            if is_methods and result and not depends_on_pos(result.model, overlap.noisy):
                model = result.model
            else:
                progress.begin("training the model to keep" + ", without POS tags" * self.card.reads_pos)
                model = self._methods(registry, trainer) if is_methods else trainer.fit(self._corrected())
        made_with = {
            "release": version("noisybench"),
            "method": self.outcome.method if is_methods else None,
            "backbone": backbone,
            "environment": trainer.plugin.environment(),
        }
        return with_card(model, replace(self.card, reads_pos=False, made_with=made_with))

    def _trainer(self, registry: Registry, progress: Progress) -> tuple[Trainer, str]:
        """If no method was run, no backbone has been chosen yet."""
        outcome, (rest, gold) = self.outcome, (self.overlap.rest, self.overlap.gold)
        if outcome.new.result is not None:
            return outcome.trainer, outcome.backbone
        noisy, gold = (rest, gold) if _has_labels(rest) else (gold, gold.take([]))
        choice = choose_backbone(registry, self.backbone, noisy, gold, outcome.trainer.seed, USUAL_FITS, progress)
        return progress.trainer(choice.plugin, outcome.trainer.seed), choice.name

    def _has_unjudged_labels(self) -> bool:
        """A model that was tuned on gold forgets a class that gold lacks, though the corrected set keeps it."""
        return bool(self.outcome.rules.unjudged[self.overlap.rest.labels].any())

    def _corrected(self) -> Samples:
        """The corrected set and gold, each sample once."""
        rest = self.outcome.new.samples.take(self.overlap.unshared)
        labelled = [each for each in (rest, self.overlap.gold) if _has_labels(each)]
        return without_pos(concat(labelled))

    def _methods(self, registry: Registry, trainer: Trainer) -> Model:
        task = self.card.task.name
        method = registry.get(Method, self.method, task) if self.method else default_method(registry, task)
        overlap = replace(self.overlap, noisy=without_pos(self.overlap.noisy), gold=without_pos(self.overlap.gold))
        try:
            model = method.fit(overlap.problem(trainer))
        except Unsupported as cause:
            raise UsageError(f"{method.name} cannot give a model here: {cause}") from None
        return model.model if isinstance(model, Relabelled) else model


def _has_labels(samples: Samples) -> bool:
    return bool(samples.labels.max(initial=IGNORE) > IGNORE)
