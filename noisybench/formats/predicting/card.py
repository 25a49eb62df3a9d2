"""What is saved beside a model's weights, so that new inputs reach it as its training set did."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.inputs import Images, Sentences, Vocabulary
from noisybench.core.model import Model
from noisybench.core.samples import CHUNK_ELEMENTS, IGNORE, Samples
from noisybench.core.task import Task
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.pixels import Look, Style
from noisybench.formats.predicting.mask_spelling import MaskSpelling
from noisybench.formats.source import Source
from noisybench.tasks import TAGGING, TASKS

COMMON_POS_TAGS = ("NNP", "NN", "IN", "PROPN", "NOUN", "ADP", "NE", "N", "NP")
PROBE_SIDE = 32


@dataclass(frozen=True)
class ModelCard:
    """The names of its fields are part of the saved model's format."""

    task: Task
    classes: tuple[str, ...]
    reads_pos: bool = False
    reads_documents: bool = False
    style: Style | None = None
    knows_deep_images: bool = False
    """Whether `style` has a scale for images of more than 8 bits."""
    masks: MaskSpelling | None = None
    made_with: dict[str, Any] = field(default_factory=dict)
    """For people: the method, the backbone and the release."""

    @classmethod
    def of_training(cls, trained: Samples, sources: Sequence[Source]) -> ModelCard:
        """`sources` are the sets that `trained` came from, the noisy one first."""
        card = cls(trained.task, trained.classes)
        if trained.task == TAGGING:
            sentences = trained.inputs
            return replace(card, reads_pos=bool(sentences.vocabulary.pos), reads_documents=bool(sentences.documents))
        looks = list(map(_looks, sources))
        is_deep = any(look.extremes for of_set in looks for look in of_set)
        masks = MaskSpelling.of(sources[0], trained.classes) if isinstance(sources[0], Masks) else None
        return replace(card, style=Style.of(looks), knows_deep_images=is_deep, masks=masks)

    @classmethod
    def by_trying(cls, model: Model, task: Task, classes: tuple[str, ...]) -> ModelCard:
        """For a model that was saved without a card."""
        card = cls(task, classes)
        if task == TAGGING:
            tagged = card.unlabelled(Sentences.of([["word"] * len(COMMON_POS_TAGS)], [COMMON_POS_TAGS]))
            return replace(card, reads_pos=depends_on_pos(model, tagged), reads_documents=True)
        try:
            model.probabilities(card.unlabelled(Images([np.zeros((PROBE_SIDE, PROBE_SIDE, 3), np.uint8)])))
        except (RuntimeError, ValueError):  # A network of grey images has no weights for three channels.
            return replace(card, style=Style.of([[Look(1, None)]]))
        return replace(card, style=Style.of([[Look(3, None)]]))

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> ModelCard:
        style, masks = content["style"], content["masks"]
        parsed: dict[str, Any] = {
            "task": TASKS[content["task"]],
            "classes": tuple(content["classes"]),
            "style": style and Style(**style),
            "masks": masks and MaskSpelling(**masks),
        }
        return cls(**content | parsed)

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"task": self.task.name}

    def unlabelled(self, inputs: Sentences | Images) -> Samples:
        return Samples(self.task, inputs, np.full(self.task.sizes(inputs).sum(), IGNORE, np.int8), self.classes)

    def sentences(self, given: Sentences, where: str) -> Sentences:
        """With POS tags and documents only if the model learnt from those."""
        if self.reads_pos and not given.vocabulary.pos:
            raise UsageError(
                f"the model learnt from POS tags, and {where} has none: "
                "save one with `correct --save-model`, which needs no such tags"
            )
        given = given if self.reads_pos else _words_alone(given)
        return given if self.reads_documents else replace(given, documents=None, places=None)

    def image(self, photo: np.ndarray, where: object) -> np.ndarray:
        """In the training images' channels and scale. What lies beyond their range becomes black or white."""
        style = self.style
        assert style is not None
        if photo.dtype == np.uint8:
            return style.convert(photo)
        if not self.knows_deep_images:
            raise UsageError(
                f"{where} holds {photo.dtype} values, and the model knows only images of 8 bits: scale it to those"
            )
        return style.convert(photo.astype(np.float32).clip(style.low, style.low + 255 / style.scale))


def _looks(source: Source) -> list[Look]:
    if isinstance(source, Masks):
        return [look for look, _ in source.looks_and_keys]
    return list(map(Look.of, source.samples.inputs.arrays))


def _words_alone(sentences: Sentences) -> Sentences:
    if not sentences.vocabulary.pos:
        return sentences
    return replace(sentences, vocabulary=Vocabulary(sentences.vocabulary.words, None))


def without_pos(samples: Samples) -> Samples:
    return replace(samples, inputs=_words_alone(samples.inputs)) if samples.task == TAGGING else samples


def depends_on_pos(model: Model, samples: Samples) -> bool:
    """Whether its answers for the first of these samples change without their POS tags."""
    if samples.task != TAGGING or not samples.inputs.vocabulary.pos:
        return False
    _, some = next(samples.chunks(CHUNK_ELEMENTS // 1000))
    return not np.array_equal(model.probabilities(some), model.probabilities(without_pos(some)))
