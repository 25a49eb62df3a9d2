"""A file of texts with spans, as a set of tagged sentences that can be written back."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.samples import Samples
from noisybench.formats.contents import Contents, Details
from noisybench.formats.joining import with_classes
from noisybench.formats.location import Location
from noisybench.formats.source import MAX_SENTENCE_TOKENS, ReadOptions, Source, check_limit, quoted
from noisybench.formats.text.offsets.json_file import JsonFile
from noisybench.formats.text.offsets.layout import Layout, Span
from noisybench.formats.text.offsets.passages import label_spellings, read_passages
from noisybench.formats.text.offsets.tagging import Tagging
from noisybench.formats.text.offsets.units import is_plain, offsets_in
from noisybench.formats.text.offsets.words import Cuts, cuts_by_text, runs_of
from noisybench.tasks.tagging.spans import Spans, entity_types

BEYOND_TAGS = {
    "hidden": "spans that overlap another",
    "fixed": "spans with a relation, a note or several labels",
    "empty": "spans without a word",
}
Entities = dict[tuple[int, int], str]
"""The label of each, by its first word in the passage and the word after its last."""


class TextWithSpans(Source):
    def __init__(self, location: Location, layout_of: Callable[[JsonFile, ReadOptions], Layout]) -> None:
        self.name, self.paths, options = location.name, [location.path], location.options
        self.file = JsonFile(self.name, location.text, options.encoding)
        if next(iter(self.file), None) is None:
            raise UsageError(f"{self.name} has no records")
        self.suffixes = (".json",) if self.file.is_array else (".jsonl", ".json", ".ndjson")
        self.layout = layout_of(self.file, options)
        self.passages = read_passages(self.file, self.layout, options.offsets)
        self.spellings = label_spellings(self.name, self.passages)
        self.cuts = dict[str, Cuts]()
        self.cut(cuts_by_text(self.passages))

    def cut(self, cuts: Mapping[str, Cuts]) -> None:
        """Cut the texts that these are for in this way from now on."""
        changed = {text: cuts[text] for passage in self.passages if (text := passage.text) in cuts}
        if changed.items() <= self.cuts.items():
            return
        self.cuts |= changed
        if not any(each.starts for each in self.cuts.values()):
            raise UsageError(f"{self.name} has no words: each of its texts is empty")
        self.tagging = Tagging(self.passages, self.cuts, [self.spellings[key] for key in sorted(self.spellings)])
        self.samples = self.tagging.samples
        lengths = self.samples.inputs.lengths
        where = f"{self.name}, {self.place(int(lengths.argmax()))}: the sentence"
        check_limit(where, lengths.max(), "tokens", MAX_SENTENCE_TOKENS)
        self.description = ", ".join(self._described())

    def _described(self) -> Iterator[str]:
        yield self.layout.description
        if units := Counter(passage.unit for passage in self.passages if not is_plain(passage.text)).most_common():
            yield f"offsets in {units[0][0]}"
            yield from (f"but in {unit} in {texts:,} of the texts" for unit, texts in units[1:])
        if len(self.samples) != len(self.passages):
            yield f"cut from {len(self.passages):,} texts"
        if unlabelled := sum(not passage.labellings for passage in self.passages):
            yield f"{unlabelled:,} of the texts unlabelled"
        if shared := sum(len(passage.labellings) > 1 for passage in self.passages):
            yield f"{shared:,} of the texts with several labellings, of which the first or the ground truth counts"
        if self.samples.sources:
            yield f"{len(self.samples.sources):,} annotators as sources"
        yield from (f"{phrase} kept as they are" for phrase in self._beyond_tags())
        if fitted := self.tagging.counts["fitted"]:
            yield f"{fitted:,} of the spans fitted to the other set's words and sentences"

    def _beyond_tags(self) -> list[str]:
        return [f"the {what} ({count:,})" for kind, what in BEYOND_TAGS.items() if (count := self.tagging.counts[kind])]

    def place(self, sample: int, element: int = 0) -> str:
        index, sentence = self.tagging.passage_of(sample)
        cuts, record = self.tagging.cuts[index], self.file.place(self.passages[index].records[0])
        return f"{record}, sentence {sentence + 1}" if len(cuts.sentences) > 1 else record

    def check_can_hold(self, classes: tuple[str, ...]) -> None:
        named = [name for name in entity_types(classes) if not (name.isdecimal() or name.casefold() in self.spellings)]
        if named and self.layout.has_numbered_labels:
            raise UsageError(f"{self.name} numbers its labels, and has no number for {quoted(named[0])}")

    def as_written(self, relabelled: Samples) -> Samples:
        return self.tagging.writable(with_classes(self.samples, relabelled.classes), relabelled)

    def write(self, relabelled: Samples, out: Path) -> None:
        after, first_words = self.as_written(relabelled), self.tagging.first_words
        changed_words = np.flatnonzero(with_classes(self.samples, after.classes).labels != after.labels)
        changed = np.unique(np.searchsorted(first_words, changed_words, side="right") - 1)
        entities: dict[int, Entities] = {index: {} for index in changed.tolist()}
        names = [self.spellings.get(name.casefold(), name) for name in entity_types(after.classes)]
        spans = Spans.of(after)
        owners = np.searchsorted(first_words, spans.start, side="right") - 1
        columns = (owners, spans.start - first_words[owners], spans.end - first_words[owners], spans.type)
        for index, first, end, kind in np.stack(columns, axis=1)[np.isin(owners, changed)].tolist():
            entities[index][first, end] = names[kind]
        in_order = sorted((self.passages[index].records[0], index) for index in entities)
        self.layout.start_writing()
        self.file.write(((record, self._edited(index, entities[index])) for record, index in in_order), out)

    def _edited(self, index: int, entities: Entities) -> Any:
        """The passage's record, with these entities. A span that keeps its words keeps all but its label."""
        passage, cuts = self.passages[index], self.tagging.cuts[index]
        record, labelling = self.file[passage.records[0]], next(iter(passage.labellings), None)
        items, spans = self.layout.items(record, labelling), labelling.spans if labelling else []
        dropped, new = set[int](), dict(entities)
        for run in runs_of(spans, cuts)[0]:
            label = new.pop((run.first, run.end), None)
            if label is None:
                dropped.add(run.span.item)
            elif label.casefold() != run.span.label.casefold():
                self.layout.relabel(items[run.span.item], label)
        start_of = {span.item: span.start for span in spans}
        placed = [(start_of.get(at, len(passage.text)), item) for at, item in enumerate(items) if at not in dropped]
        offsets = offsets_in(passage.text, passage.unit)
        for (first, after_last), label in new.items():
            start, end = cuts.starts[first], cuts.ends[after_last - 1]
            span = Span(offsets[start], offsets[end], label, text=passage.text[start:end])
            following = next((at for at, (other, _) in enumerate(placed) if other > start), len(placed))
            placed.insert(following, (start, self.layout.new_item(record, span)))
        items[:] = [item for _, item in placed]
        return record

    def records_of(self, chosen: Sequence[int]) -> list[int]:
        """The indices of those that have one of these sentences."""
        passages = (self.passages[self.tagging.passage_of(sample)[0]] for sample in chosen)
        return sorted({record for passage in passages for record in passage.records})

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        self.file.write_some(self.records_of(chosen), out)

    def contents(self) -> Contents:
        details, left_out = list[Details](), dict.fromkeys(self._beyond_tags())
        for passage, cuts in zip(self.passages, self.tagging.cuts, strict=True):
            record = self.file[passage.records[0]]
            details += details_of_text(passage.text, cuts, passage.document, self.layout.other_fields(record))
            left_out |= dict.fromkeys(self.layout.left_out(record))
            if len(passage.labellings) > 1 or len(passage.records) > 1:
                left_out["the labels of all annotators but one for each text"] = None
            if not cuts.starts:
                left_out["the records with an empty text"] = None
        return Contents(self.samples.with_sources({}), details, left_out=list(left_out))


def details_of_text(text: str, cuts: Cuts, document: str | int | None, fields: dict[str, Any]) -> Iterator[Details]:
    """For each sentence. Their texts add up to the whole."""
    name = fields.pop("id") if isinstance(fields.get("id"), str | int) else None
    for first, end in cuts.sentence_bounds():
        start = cuts.starts[first] if first else 0
        own = text[start : cuts.starts[end] if end < len(cuts.starts) else len(text)]
        offsets = [(cuts.starts[word] - start, cuts.ends[word] - start) for word in range(first, end)]
        yield Details(name, document, own, offsets, fields, continues=first > 0)
