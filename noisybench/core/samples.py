"""Labelled samples: the one data type that datasets, corruptions, backbones and methods share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.inputs import offsets_of, take_runs

if TYPE_CHECKING:
    from noisybench.core.model import Model
    from noisybench.core.task import Task

IGNORE = -1
"""The label of an element that is left out of training and scoring."""

CHUNK_ELEMENTS = 2**21
CHUNK_CLASSES = 16
"""With more classes than this, a chunk has fewer elements, so that its probabilities take no more memory."""


def label_dtype(classes: Sequence[str]) -> type[np.signedinteger]:
    """The smallest type that holds every class: a set of masks has hundreds of millions of labels."""
    return np.int8 if len(classes) < 128 else np.int16


@dataclass(frozen=True, eq=False)
class Samples:
    """Inputs with one label per element: a token, a pixel (row by row), or a whole image.

    `labels` is flat and read-only, and holds indices into `classes` or IGNORE. The rest is optional:

    - `weights` has one entry per sample, and `element_weights` one per element.
    - `soft_labels` is an (elements, classes) array of shares, which a fit takes in place of `labels`.
    - `sources` holds further labellings by name, such as each annotator's. IGNORE marks what one skipped.
    - `context` is the model whose predictions a corrector reads.
    """

    task: Task
    inputs: Any  # Sentences or Images, as the task says
    labels: np.ndarray
    classes: tuple[str, ...]
    weights: np.ndarray | None = None
    context: Model | None = None
    sources: Mapping[str, np.ndarray] = field(default_factory=dict)
    element_weights: np.ndarray | None = None
    soft_labels: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", self._checked(self.labels))
        object.__setattr__(self, "sources", {name: self._checked(each) for name, each in self.sources.items()})
        if self.element_weights is not None and self.element_weights.shape != self.labels.shape:
            raise ValueError(f"expected {len(self.labels)} element weights, got shape {self.element_weights.shape}")
        if self.soft_labels is not None and self.soft_labels.shape != (len(self.labels), len(self.classes)):
            raise ValueError(f"soft labels must be (elements, classes), not {self.soft_labels.shape}")

    def _checked(self, given: np.ndarray) -> np.ndarray:
        labels = np.asarray(given)
        if labels.shape != (self.offsets[-1],):
            raise ValueError(f"expected a flat array of {self.offsets[-1]} labels, got shape {labels.shape}")
        if labels.size and not IGNORE <= labels.min() <= labels.max() < len(self.classes):
            raise ValueError(f"labels must be IGNORE or indices into the {len(self.classes)} classes")
        labels = labels.astype(label_dtype(self.classes), copy=False).view()
        labels.flags.writeable = False
        return labels

    def __len__(self) -> int:
        return len(self.inputs)

    @cached_property
    def offsets(self) -> np.ndarray:
        """Sample i owns the elements from offsets[i] up to offsets[i + 1]."""
        return offsets_of(self.task.sizes(self.inputs))

    @cached_property
    def groups(self) -> np.ndarray:
        """A number per sample, from 0 in order of appearance. A document's sentences share one, and so do copies."""
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(key, len(numbers)) for key in self.inputs.group_keys()], dtype=np.int64)

    def per_sample(self, elements: np.ndarray) -> list[np.ndarray]:
        """Cut a flat array over the elements into one view per sample."""
        bounds = self.offsets.tolist()
        return [elements[bounds[index] : bounds[index + 1]] for index in range(len(self))]

    def per_element(self, values: np.ndarray) -> np.ndarray:
        """Repeat each sample's value for all its elements."""
        return np.repeat(values, np.diff(self.offsets), axis=0)

    def take(self, indices: Sequence[int] | np.ndarray) -> Samples:
        """The samples at these indices. Their labels are a copy, so a method cannot reach the others' through them."""
        chosen = np.asarray(indices, dtype=np.int64)

        def elements_of(flat: Any) -> Any:
            return None if flat is None else take_runs(flat, self.offsets, chosen)

        return replace(
            self,
            inputs=self.inputs.take(chosen),
            labels=elements_of(self.labels),
            weights=None if self.weights is None else self.weights[chosen],
            sources={name: elements_of(labels) for name, labels in self.sources.items()},
            element_weights=elements_of(self.element_weights),
            soft_labels=elements_of(self.soft_labels),
        )

    def chunks(self, elements: int = CHUNK_ELEMENTS) -> Iterator[tuple[slice, Samples]]:
        """Cut the set into parts whose probabilities fit in memory.

        Each comes as the slice of the flat elements that it covers, and its samples.
        """
        room = elements * CHUNK_CLASSES // max(CHUNK_CLASSES, len(self.classes))
        start = 0
        while start < len(self):
            fitting = int(np.searchsorted(self.offsets, self.offsets[start] + room, side="right")) - 1
            end = max(start + 1, fitting)
            chunk = self if end - start == len(self) else self.take(np.arange(start, end))
            yield slice(int(self.offsets[start]), int(self.offsets[end])), chunk
            start = end

    def with_labels(self, labels: np.ndarray) -> Samples:
        return replace(self, labels=labels, soft_labels=None)

    def without_labels(self) -> Samples:
        return Samples(self.task, self.inputs, np.full_like(self.labels, IGNORE), self.classes, context=self.context)

    def with_soft_labels(self, shares: np.ndarray) -> Samples:
        """`labels` becomes each element's likeliest class. An element whose shares are all 0 is ignored."""
        soft = np.asarray(shares, dtype=np.float16)
        labels = np.where(shares.any(axis=1), shares.argmax(axis=1), IGNORE)
        return replace(self, labels=labels, soft_labels=soft)

    def with_weights(self, weights: float | np.ndarray) -> Samples:
        """A sample of weight 2 counts like two copies of it."""
        return replace(self, weights=np.full(len(self), weights, dtype=np.float32))

    def with_element_weights(self, weights: np.ndarray) -> Samples:
        """Each element's loss is multiplied by its weight."""
        return replace(self, element_weights=np.asarray(weights, dtype=np.float32))

    def with_sources(self, sources: Mapping[str, np.ndarray]) -> Samples:
        return replace(self, sources=sources)

    def with_context(self, model: Model | None) -> Samples:
        return replace(self, context=model)

    @property
    def sample_weights(self) -> np.ndarray:
        return np.ones(len(self), dtype=np.float32) if self.weights is None else self.weights

    @cached_property
    def fingerprint(self) -> str:
        """Covers all that a fit may read, which leaves out the sources."""
        inputs = [self.task.name, self.inputs.fingerprint, self.inputs.surroundings_fingerprint]
        targets = [self.classes, self.labels, self.soft_labels, self.sample_weights, self.element_weights]
        return digest(*inputs, *targets, self.context and self.context.fingerprint)


def concat(parts: Sequence[Samples]) -> Samples:
    """Join sets of samples that have the same task, classes and context. Sources that all of them have are kept."""
    first = parts[0]
    if any((p.task, p.classes, p.context) != (first.task, first.classes, first.context) for p in parts):
        raise ValueError("only samples with the same task, classes and context can be joined")
    optional: dict[str, Any] = {}
    if any(part.weights is not None for part in parts):
        optional["weights"] = np.concatenate([part.sample_weights for part in parts])
    if any(part.element_weights is not None for part in parts):
        optional["element_weights"] = np.concatenate([_element_weights(part) for part in parts])
    if any(part.soft_labels is not None for part in parts):
        optional["soft_labels"] = np.concatenate([_soft_labels(part) for part in parts])
    shared = [name for name in first.sources if all(name in part.sources for part in parts)]
    return replace(
        first,
        inputs=type(first.inputs).concat([part.inputs for part in parts]),
        labels=np.concatenate([part.labels for part in parts]),
        sources={name: np.concatenate([part.sources[name] for part in parts]) for name in shared},
        **optional,
    )


def _element_weights(samples: Samples) -> np.ndarray:
    if samples.element_weights is None:
        return np.ones(len(samples.labels), dtype=np.float32)
    return samples.element_weights


def _soft_labels(samples: Samples) -> np.ndarray:
    if samples.soft_labels is None:
        return (samples.labels[:, None] == np.arange(len(samples.classes))).astype(np.float16)
    return samples.soft_labels
