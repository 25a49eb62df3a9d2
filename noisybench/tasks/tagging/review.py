"""How changes to tags are found, diagnosed and drawn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import sqrt
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from noisybench.core.samples import IGNORE, Samples
from noisybench.tasks.review import (
    Change,
    Edit,
    ErrorCounts,
    Kind,
    Review,
    Scene,
    Suspect,
    checksum_of,
    edit_names,
    highest,
    label_names,
    labels_of,
)
from noisybench.tasks.tagging.spans import Spans, bio_classes, entity_types

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHEET_CHARACTERS = 110
TOKENS_PER_SECOND = 150_000
LEAST_FIT_SECONDS = 0.2
HEAD_SECONDS_PER_ROOT = 0.008
"""A head's steps grow with the square root of the number of tokens."""


class Stretch(NamedTuple):
    """Consecutive tokens of one sentence. `tokens` indexes the flat labels, and `position` the sentence."""

    tokens: slice
    sample: int
    position: int
    text: str


def _continues_an_entity(samples: Samples) -> np.ndarray:
    """For each token, whether it is in the same entity as the one before it."""
    entities = Spans.of(samples)
    continues = np.zeros(len(samples.labels), dtype=bool)
    continues[entities.tokens()] = True
    continues[entities.start] = False
    return continues


def _stretches(samples: Samples, starts: np.ndarray, chosen: np.ndarray) -> Iterator[Stretch]:
    """The chosen ones of the stretches that run from each start to the next."""
    ends = np.append(starts[1:], len(samples.labels))
    owners = np.searchsorted(samples.offsets, starts[chosen], side="right") - 1
    words, tokens = samples.inputs.vocabulary.words, samples.inputs.tokens
    for start, end, sample in zip(starts[chosen].tolist(), ends[chosen].tolist(), owners.tolist(), strict=True):
        text = " ".join(words[token] for token in tokens[start:end].tolist())
        yield Stretch(slice(start, end), sample, start - int(samples.offsets[sample]), text)


def _token_types(samples: Samples) -> np.ndarray:
    """Each token's entity type, and -1 outside the entities."""
    return np.where(samples.labels > 0, (samples.labels - 1) // 2, -1)


def _any_within(flags: np.ndarray, entities: Spans) -> np.ndarray:
    """For each entity, whether one of its tokens is flagged."""
    flagged_so_far = np.concatenate([[0], np.cumsum(flags)])
    return flagged_so_far[entities.end] > flagged_so_far[entities.start]


def _marks(samples: Samples, chosen: Sequence[int]) -> Iterator[list[list[int]]]:
    """Each chosen sentence's entities in order, as start, end and type. An unlabelled token has the type IGNORE."""
    entities, unlabelled = Spans.of(samples), np.flatnonzero(samples.labels == IGNORE)
    of_entities = np.stack([entities.start, entities.end, entities.type], axis=1)
    of_unlabelled = np.stack([unlabelled, unlabelled + 1, samples.labels[unlabelled]], axis=1)
    marks = np.concatenate([of_entities, of_unlabelled])
    marks = marks[np.argsort(marks[:, 0])]
    bounds = np.searchsorted(marks[:, 0], samples.offsets)
    marks[:, :2] -= np.repeat(samples.offsets[:-1], np.diff(bounds))[:, None]
    return (marks[bounds[index] : bounds[index + 1]].tolist() for index in chosen)


def _kind(before: tuple[str | None, ...], after: tuple[str | None, ...]) -> Kind:
    """Of a change whose first token starts whatever entity it is in."""
    if None in before:
        return Kind.FILLED
    old_types, new_types = ({tag[2:] for tag in tags if tag and tag != "O"} for tags in (before, after))
    if not old_types or not new_types:
        return Kind.ADDED if new_types else Kind.REMOVED
    if old_types != new_types:
        return Kind.RELABELLED
    return Kind.RESPELT if before[1:] == after[1:] and "O" not in (before[0], after[0]) else Kind.BOUNDARY


class TaggingReview(Review):
    has_text = True
    trial_amount = 30_000
    enough_gold = "a few hundred sentences"

    def amounts(self, samples: Samples) -> np.ndarray:
        return samples.inputs.lengths

    def fit_seconds(self, samples: Samples, on_encoded: bool) -> float:
        tokens = len(samples.labels)
        return sqrt(tokens) * HEAD_SECONDS_PER_ROOT if on_encoded else LEAST_FIT_SECONDS + tokens / TOKENS_PER_SECOND

    def category_of(self, classes: tuple[str, ...]) -> list[str | None]:
        """The B and the I of one type are one category."""
        return [None, *(name for name in entity_types(classes) for _ in "BI")]

    def classes_with(self, classes: tuple[str, ...], names: Iterable[str]) -> tuple[str, ...]:
        types = [name[2:] for name in names if name.startswith(("B-", "I-"))]
        return bio_classes(dict.fromkeys([*entity_types(classes), *types]))

    def tidied(self, before: Samples, labels: np.ndarray) -> np.ndarray:
        """An I that a change has left at the start of an entity becomes a B."""
        changed = labels != before.labels
        at_a_change = changed | before.inputs.shifted(changed, -1, False)
        respelt = Spans.of(before.with_labels(labels)).paint(labels)
        return np.where(at_a_change, respelt, labels)

    def changes(self, before: Samples, after: np.ndarray, confidence: np.ndarray) -> Iterator[Change]:
        """A change runs over all the entities, old and new, that touch a changed token."""
        old, names = before.labels, edit_names(before.classes)
        changed = old != after
        filled_with_o = (old == IGNORE) & (after == 0)
        continues = _continues_an_entity(before) | _continues_an_entity(before.with_labels(after))
        continues |= filled_with_o & before.inputs.shifted(filled_with_o, -1, False)
        starts = np.flatnonzero(~continues)
        counts = np.add.reduceat(changed.astype(np.int32), starts)
        lowest_confidence = np.minimum.reduceat(np.where(changed, confidence, np.inf), starts)
        chosen = np.flatnonzero(counts)
        for index, stretch in zip(chosen, _stretches(before, starts, chosen), strict=True):
            edit = Edit(tuple(names[old[stretch.tokens]]), tuple(names[after[stretch.tokens]]), stretch.position)
            kind = _kind(edit.before, edit.after)
            yield Change(float(lowest_confidence[index]), stretch.sample, edit, kind, int(counts[index]), stretch.text)

    def kept_apart(self, before: Samples, labels: np.ndarray, made: Sequence[tuple[int, Edit]]) -> np.ndarray:
        """An entity that starts with an I would join a new one of its type just before it, so the I becomes a B."""
        at_an_edge = np.zeros(len(labels) + 1, dtype=bool)
        starts = np.array([before.offsets[sample] + edit.position for sample, edit in made], dtype=np.int64)
        lengths = np.array([len(edit.after) for _, edit in made], dtype=np.int64)
        at_an_edge[starts] = at_an_edge[starts + lengths] = True
        joined = at_an_edge[:-1] & _continues_an_entity(before.with_labels(labels))
        return np.where(joined, labels - 1, labels)

    def checksum(self, samples: Samples, index: int, place: str) -> int:
        """Not of the place, which a comment or a blank line would move."""
        return checksum_of(*samples.inputs[index], *edit_names(samples.classes)[labels_of(samples, index)])

    def suspects(self, samples: Samples, suspicion: np.ndarray, among: np.ndarray, count: int) -> list[Suspect]:
        """Entities, each as suspect as its worst token, and single tokens outside them."""
        starts = np.flatnonzero(~_continues_an_entity(samples))
        worst_token = np.maximum.reduceat(np.where(among, suspicion, -np.inf), starts)
        chosen = highest(worst_token, count)
        chosen = chosen[worst_token[chosen] > -np.inf]
        names, found = label_names(samples), []
        for index, stretch in zip(chosen, _stretches(samples, starts, chosen), strict=True):
            label = " ".join(names[samples.labels[stretch.tokens]])
            found.append(Suspect(float(worst_token[index]), stretch.sample, label, stretch.text, stretch.position))
        return found

    def error_counts(self, given: Samples, truth: Samples) -> ErrorCounts:
        given = given.with_labels(np.where(truth.labels == IGNORE, IGNORE, given.labels))
        true_entities, given_entities = Spans.of(truth), Spans.of(given)
        given_end_by_start = np.zeros(len(given.labels), dtype=np.int64)
        given_end_by_start[given_entities.start] = given_entities.end
        has_its_ends = given_end_by_start[true_entities.start] == true_entities.end
        is_touched = _any_within(given.labels > 0, true_entities)
        has_its_type = _any_within(_token_types(given) == _token_types(truth), true_entities)
        return ErrorCounts(
            boundaries=int((has_its_type & ~has_its_ends).sum()),
            missing=int((~is_touched).sum()),
            wrong_class=int((is_touched & ~has_its_type).sum()),
            spurious=int((~_any_within(truth.labels > 0, given_entities)).sum()),
        )

    def scenes(self, before: Samples, after: Samples, chosen: Sequence[int], room: int) -> Iterator[Scene]:
        for index, old, new in zip(chosen, _marks(before, chosen), _marks(after, chosen), strict=True):
            yield {"type": "sentence", "words": before.inputs[index], "before": old, "after": new}

    def suits_a_sheet(self, samples: Samples, index: int) -> bool:
        return len(" ".join(samples.inputs[index])) <= SHEET_CHARACTERS

    def sheet(self, versions: dict[str, Samples]) -> Figure:
        from noisybench.tasks.tagging.sheet import sentence_sheet

        return sentence_sheet(versions)
