"""Texts with spans, as each annotation tool exports them. A text is a pair of itself and its (start, end, label)s."""

import json
from pathlib import Path

import numpy as np
from seqeval.metrics.sequence_labeling import get_entities

import noisybench as nb
from noisybench.formats.joining import with_classes
from noisybench.formats.reading import read_one


def in_utf16(text, spans):
    def count(position):
        return len(text[:position].encode("utf-16-le")) // 2

    return [(count(start), count(end), label) for start, end, label in spans]


def value(text, start, end, *labels):
    return {"start": start, "end": end, "text": text[start:end].replace("\n", "\\n"), "labels": list(labels)}


def result(text, start, end, *labels):
    names = {"id": f"r{start}-{end}", "from_name": "ner", "to_name": "body", "type": "labels", "origin": "manual"}
    return {"value": value(text, start, end, *labels), **names}


def annotation(text, spans, by=1, **fields):
    return {"completed_by": by, "result": [result(text, *span) for span in spans], "was_cancelled": False, **fields}


def task(text, *annotations, **fields):
    return {"annotations": list(annotations), "predictions": [], "data": {"body": text, "page": "a/1"}, **fields}


def named(spans, start="start", end="end"):
    return [{start: first, end: last, "label": label} for first, last, label in spans]


def tokens(text):
    """A token for each run of spaces or of other characters."""
    edges = [at for at in range(len(text)) if not at or text[at].isspace() != text[at - 1].isspace()]
    pairs = zip(edges, [*edges[1:], len(text)], strict=False)
    return [{"text": text[start:end], "start": start, "end": end, "id": at} for at, (start, end) in enumerate(pairs)]


def entities(spans):
    return [{"id": 7 + at, **each} for at, each in enumerate(named(spans, "start_offset", "end_offset"))]


TOOLS = {
    "prodigy": lambda n, text, spans: {"text": text, "tokens": tokens(text), "spans": named(spans), "answer": "accept"},
    "doccano": lambda n, text, spans: {"id": n, "text": text, "label": in_utf16(text, spans), "Comments": []},
    "doccano 1.4": lambda n, text, spans: {"id": n, "data": text, "label": in_utf16(text, spans)},
    "doccano 1.0": lambda n, text, spans: {"id": n, "text": text, "meta": {}, "labels": in_utf16(text, spans)},
    "doccano relations": lambda n, text, spans: {
        "text": text,
        "entities": entities(in_utf16(text, spans)),
        "relations": [],
    },
    "spacy doc": lambda n, text, spans: {"text": text, "ents": named(spans), "spans": {}, "tokens": tokens(text)},
    "spacy pairs": lambda n, text, spans: [text, {"entities": spans}],
    "label studio": lambda n, text, spans: task(text, annotation(text, spans, lead_time=1.5), id=n),
    "label studio min": lambda n, text, spans: {
        "text": text,
        "id": n,
        "label": [value(text, *span) for span in spans],
        "annotator": 1,
        "annotation_id": n,
    },
}


def save(records, name="data.jsonl", **style):
    lines = "".join(json.dumps(record, **style) + "\n" for record in records)
    Path(name).write_text(json.dumps(records, **style) if name.endswith(".json") else lines, "utf-8")
    return name


def export(tool, texts, name="data.jsonl", **style):
    return save([TOOLS[tool](number, *text) for number, text in enumerate(texts, start=1)], name, **style)


def load(name):
    text = Path(name).read_text("utf-8")
    return json.loads(text) if str(name).endswith(".json") else [json.loads(line) for line in text.split("\n")[:-1]]


def read(name, **options):
    return read_one(name, nb.ReadOptions(**options))


def tagged(samples):
    """As "Ann/B-PER ran | Next sentence", with ? for an unlabelled word."""
    names = np.array(["", *(f"/{name}" for name in samples.classes[1:]), "/?"])
    rows = enumerate(samples.per_sample(names[samples.labels]))
    return " | ".join(" ".join(map(str.__add__, samples.inputs[index], tags.tolist())) for index, tags in rows)


def with_tags(source, tags, types=("LOC", "ORG", "PER")):
    samples = with_classes(source.samples, nb.bio_classes(types))
    return samples.with_labels(np.array([-1 if tag == "?" else samples.classes.index(tag) for tag in tags.split()]))


def found(source, samples=None):
    """The entities as (start, end, label), as if the file's texts were one."""
    samples, spans, base = samples or source.samples, [], 0
    for details, labels in zip(source.contents().details, samples.per_sample(samples.labels), strict=True):
        for label, first, last in get_entities([samples.classes[max(each, 0)] for each in labels]):
            spans.append((base + details.offsets[first][0], base + details.offsets[last][1], label))
        base += len(details.text)
    return spans
