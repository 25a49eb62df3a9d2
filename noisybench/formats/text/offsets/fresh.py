"""New files of texts with spans."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from noisybench.core.samples import IGNORE
from noisybench.formats.contents import Contents, Details
from noisybench.formats.source import quoted
from noisybench.formats.text.cutting import Extent
from noisybench.formats.text.offsets.label_studio import USUAL_NAMES, new_result
from noisybench.formats.text.offsets.layout import Labelling, Passage, Span
from noisybench.formats.text.offsets.span_lists import prodigy_tokens
from noisybench.formats.text.offsets.words import Cuts, cuts_by_text
from noisybench.tasks.tagging.spans import Spans, entity_types

OWN_FIELDS = ("text", "tokens", "sents", "spans")


@dataclass(frozen=True)
class Draft:
    """A record in no format yet. `spans` is None if it is unlabelled."""

    details: Details
    document: str | int | None
    text: str
    sentences: list[list[Extent]]
    spans: list[Span] | None

    def fields(self) -> dict[str, Any]:
        """All but the id and the spans."""
        named = {} if self.document is None else {"doc_id": self.document}
        others = {key: value for key, value in self.details.fields.items() if key not in OWN_FIELDS}
        return {"text": self.text} | named | self._cuts_if_unusual() | others

    def _cuts_if_unusual(self) -> dict[str, Any]:
        """The tokens and sentences, where reading would not find them from the text and the spans alone."""
        words = [word for sentence in self.sentences for word in sentence]
        own = Cuts.of_sentences(self.sentences)
        if cuts_by_text([Passage(self.text, [Labelling(self.spans or [])])])[self.text] == own:
            return {}
        tokens = [
            {
                "text": self.text[start:end],
                "start": start,
                "end": end,
                "id": index,
                "ws": self.text[end : end + 1] == " ",
            }
            for index, (start, end) in enumerate(words)
        ]
        sentences = [{"start": each[0][0], "end": each[-1][1]} for each in self.sentences if each]
        return {"tokens": tokens, "sents": sentences}


def _record_bounds(contents: Contents) -> list[tuple[int, int]]:
    """The samples of each record."""
    firsts = [index for index, details in enumerate(contents.details) if not (index and details.continues)]
    return list(pairwise([*firsts, len(contents.samples)]))


def _typed(words: list[str], details: Details) -> tuple[str, Sequence[Extent]]:
    if details.text is not None and details.offsets is not None:
        return details.text, details.offsets
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    return " ".join(words), [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]


def _documents(contents: Contents, firsts: list[int]) -> list[str | int | None]:
    """For each record. A document without a name gets a number if it has more than this record."""
    named = [contents.details[first].document for first in firsts]
    if (documents := contents.samples.inputs.documents) is None or any(name is not None for name in named):
        return named
    sizes = Counter(documents[first] for first in firsts)
    numbers = {document: number for number, document in enumerate(sizes, start=1)}
    return [numbers[documents[first]] for first in firsts] if len(sizes) < len(firsts) else named


def drafts(contents: Contents) -> Iterator[Draft]:
    samples, bounds = contents.samples, _record_bounds(contents)
    entities, names, offsets = Spans.of(samples), entity_types(samples.classes), samples.offsets.tolist()
    rows = np.stack([entities.start, entities.end, entities.type], axis=1).tolist()
    first_entities = np.searchsorted(entities.start, offsets).tolist()
    for (first, end), document in zip(bounds, _documents(contents, [first for first, _ in bounds]), strict=True):
        text, sentences = "", []
        for sample in range(first, end):
            own, extents = _typed(samples.inputs[sample], contents.details[sample])
            sentences.append([(len(text) + start, len(text) + stop) for start, stop in extents])
            text += own
        words, spans = [word for sentence in sentences for word in sentence], []
        for start_word, end_word, kind in rows[first_entities[first] : first_entities[end]]:
            start, stop = words[start_word - offsets[first]][0], words[end_word - offsets[first] - 1][1]
            spans.append(Span(start, stop, names[kind], text=text[start:stop]))
        is_labelled = not words or samples.labels[offsets[first] : offsets[end]].max() > IGNORE
        yield Draft(contents.details[first], document, text, sentences, spans if is_labelled else None)


def lost_from(contents: Contents) -> Iterator[str]:
    """What neither format holds, beyond the kinds that `Format.holds` knows."""
    names = dict.fromkeys(name for details in contents.details for name in details.fields)
    yield from (f"the field {quoted(name)}" for name in names if name in OWN_FIELDS)
    samples = contents.samples
    if (is_unlabelled := samples.labels == IGNORE).any():
        records = (
            is_unlabelled[samples.offsets[first] : samples.offsets[end]] for first, end in _record_bounds(contents)
        )
        if mixed := sum(record.any() and not record.all() for record in records):
            yield f"which tokens are unlabelled in the partly labelled texts ({mixed:,})"
    if not all(word and word == word.strip() for word in samples.inputs.vocabulary.words):
        yield "the tokens that are blank, or start or end with a space"


def _with_id(draft: Draft) -> dict[str, Any]:
    return {} if draft.details.name is None else {"id": draft.details.name}


def spans_text(contents: Contents) -> str:
    """JSON Lines, as Prodigy takes them."""
    lines = []
    for draft in drafts(contents):
        record = _with_id(draft) | draft.fields()
        if draft.spans is not None:
            words = [word for sentence in draft.sentences for word in sentence] if "tokens" in record else []
            record["spans"] = [
                {"start": span.start, "end": span.end, "label": span.label, "text": span.text}
                | prodigy_tokens(span, words)
                for span in draft.spans
            ]
        lines.append(json.dumps(record, ensure_ascii=False) + "\n")
    return "".join(lines)


def label_studio_text(contents: Contents) -> str:
    """Label Studio numbers the tasks that it imports, so an id is kept among the data."""
    lines = []
    for draft in drafts(contents):
        results = [new_result(USUAL_NAMES, span) for span in draft.spans or ()]
        annotations = [] if draft.spans is None else [{"result": results}]
        task = {"data": _with_id(draft) | draft.fields(), "annotations": annotations}
        lines.append(json.dumps(task, ensure_ascii=False))
    return "[\n" + ",\n".join(lines) + "\n]\n"
