"""Passages as sentences with BIO labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from noisybench.core.inputs import Sentences, offsets_of
from noisybench.core.samples import IGNORE, Samples, label_dtype
from noisybench.formats.text.offsets.layout import Labelling, Passage
from noisybench.formats.text.offsets.words import Cuts, is_inexact, runs_of
from noisybench.formats.text.tags import composed, in_their_documents
from noisybench.tasks.tagging.spans import Spans, bio_classes
from noisybench.tasks.tagging.task import TAGGING

HALF_CHARACTERS = dict.fromkeys(range(0xD800, 0xE000), "\ufffd")
"""JSON can hold half an emoji, and no file of UTF-8 can."""


class Tagging:
    """Passage i has the words from `first_words[i]`, and the sentences from `first_sentences[i]`."""

    def __init__(self, passages: Sequence[Passage], cuts: Mapping[str, Cuts], types: Sequence[str]) -> None:
        self.passages, self.cuts = passages, [cuts[passage.text] for passage in passages]
        self.first_words = offsets_of(np.array([len(each.starts) for each in self.cuts]))
        self.first_sentences = offsets_of(np.array([len(each.sentences) for each in self.cuts]))
        self._type_of = {name.casefold(): number for number, name in enumerate(types)}
        unknown = np.full(self.first_words[-1], IGNORE, dtype=label_dtype(bio_classes(types)))
        self._blank = Samples(TAGGING, self._sentences(), unknown, bio_classes(types))

        firsts = {index: passage.labellings[0] for index, passage in enumerate(passages) if passage.labellings}
        self.is_fixed = np.zeros(len(unknown), dtype=bool)
        """The words whose labels cannot be changed without losing what tags do not show."""
        self.counts = Counter[str]()
        self._survey(firsts)
        sources = {name: self._labels(labellings) for name, labellings in self._by_annotator().items()}
        self.samples = replace(self._blank, labels=self._labels(firsts), sources=sources)

    def passage_of(self, sample: int) -> tuple[int, int]:
        """The passage's index, and which of its sentences the sample is."""
        index = int(np.searchsorted(self.first_sentences, sample, side="right")) - 1
        return index, int(sample - self.first_sentences[index])

    def _words(self) -> Iterator[str]:
        for passage, cuts in zip(self.passages, self.cuts, strict=True):
            text = passage.text if passage.text.isascii() else passage.text.translate(HALF_CHARACTERS)
            yield from map(text.__getitem__, map(slice, cuts.starts, cuts.ends))

    def _sentences(self) -> Sentences:
        lengths = np.array([end - first for cuts in self.cuts for first, end in cuts.sentence_bounds()])
        documents = [
            index if passage.document is None else str(passage.document)
            for index, (passage, cuts) in enumerate(zip(self.passages, self.cuts, strict=True))
            for _ in cuts.sentences
        ]
        return in_their_documents(composed(Sentences.of_flat(self._words(), None, lengths)), documents)

    def _survey(self, labellings: Mapping[int, Labelling]) -> None:
        for index, labelling in labellings.items():
            if not labelling.spans:
                continue
            cuts, base = self.cuts[index], int(self.first_words[index])
            shown, hidden = runs_of(labelling.spans, cuts)
            fixed = [run for run in shown if run.span.is_fixed]
            for run in hidden + fixed:
                self.is_fixed[base + run.first : base + run.end] = True
            self.counts["hidden"] += len(hidden)
            self.counts["fixed"] += len(fixed)
            self.counts["empty"] += len(labelling.spans) - len(shown) - len(hidden)
            self.counts["fitted"] += sum(is_inexact(run, cuts) for run in shown)

    def _by_annotator(self) -> dict[str, dict[int, Labelling]]:
        """Empty unless some text has several annotators."""
        found, overlaps = dict[str, dict[int, Labelling]](), False
        for index, passage in enumerate(self.passages):
            for labelling in passage.labellings:
                found.setdefault(labelling.annotator, {}).setdefault(index, labelling)
                overlaps |= labelling.annotator != passage.labellings[0].annotator
        return found if overlaps else {}

    def _labels(self, labellings: Mapping[int, Labelling]) -> np.ndarray:
        is_labelled = np.isin(np.arange(len(self.passages)), list(labellings))
        outside = np.where(is_labelled, 0, IGNORE).astype(self._blank.labels.dtype).repeat(np.diff(self.first_words))
        bases = self.first_words.tolist()
        entities = [
            (bases[index] + run.first, bases[index] + run.end, self._type_of[run.span.label.casefold()])
            for index, labelling in labellings.items()
            for run in runs_of(labelling.spans, self.cuts[index])[0]
        ]
        painted = Spans(*np.array(entities, dtype=np.int64).reshape(-1, 3).T).paint(outside)
        return _with_clear_starts(self._blank.with_labels(painted)).labels

    def writable(self, before: Samples, after: Samples) -> Samples:
        """`after`, but for the changes that the file cannot hold. Both have the same classes.

        A passage is labelled wholly or not at all. A change is left out whole, with the entities that it touches.
        """
        after = _with_clear_starts(after)
        owners = np.repeat(np.arange(len(self.passages)), np.diff(self.first_words))
        has_a_gap = np.bincount(owners, after.labels == IGNORE, len(self.passages)) > 0
        is_rejected = np.array([passage.is_rejected for passage in self.passages])
        stays_unlabelled = (before.labels == IGNORE) & (has_a_gap | is_rejected)[owners]
        stays = self.is_fixed | (after.labels == IGNORE) | stays_unlabelled
        stretches = np.cumsum(~(_is_inside(before.labels) | _is_inside(after.labels)))
        return after.with_labels(np.where(np.isin(stretches, stretches[stays]), before.labels, after.labels))


def _with_clear_starts(samples: Samples) -> Samples:
    """Each entity starts with a B."""
    return samples.with_labels(Spans.of(samples).paint(samples.labels))


def _is_inside(labels: np.ndarray) -> np.ndarray:
    """Whether each is an I."""
    return (labels > 0) & (labels % 2 == 0)
