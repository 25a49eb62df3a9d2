"""Records with a text and a list of spans, as Prodigy, doccano and spaCy write them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from noisybench.core.errors import UsageError
from noisybench.formats.source import ReadOptions, quoted
from noisybench.formats.text.column_names import by_name
from noisybench.formats.text.cutting import Extent
from noisybench.formats.text.offsets.json_file import JsonFile
from noisybench.formats.text.offsets.layout import (
    BadRecord,
    Labelling,
    Layout,
    Passage,
    Span,
    checked_list,
    checked_span,
    document_key,
    extents,
    only_key,
    own_list,
    plain_passage,
    span_fields_beyond,
)

TEXT_KEYS = ("text", "data", "sentence", "content")
SPAN_KEYS = ("ents", "spans", "entities", "label", "labels", "annotations")
OFFSET_KEYS = {"start": "end", "start_offset": "end_offset", "start_char": "end_char"}
LABEL_KEYS = ("label", "entity_group", "entity_type", "type")
TRIPLE = (0, 1, 2)
Keys = tuple[Any, Any, Any]
"""Where a span has its start, its end and its label: three names, or TRIPLE."""


def fields_of(record: Any) -> dict[str, Any] | None:
    """Of an object, or of a pair of a text and an object, as spaCy's training data has them."""
    match record:
        case dict():
            return record
        case [str(text), dict(fields)]:
            return fields | {"text": text}
    return None


def keys_of(item: Any) -> Keys | None:
    """None unless it is a span."""
    if isinstance(item, dict):
        start = next((key for key in OFFSET_KEYS if key in item), None)
        label = next((key for key in LABEL_KEYS if key in item), None)
        return (start, OFFSET_KEYS[start], label) if start and label else None
    is_triple = isinstance(item, list) and len(item) >= 3 and isinstance(item[0], int) and isinstance(item[2], str)
    return TRIPLE if is_triple else None


def keys_with_spans(fields: dict[str, Any]) -> list[str]:
    lists = ((key, value) for key, value in fields.items() if isinstance(value, list) and key != "tokens")
    return [key for key, items in lists if items and keys_of(items[0])]


def text_key_of(fields: dict[str, Any], chosen: str | None) -> str | None:
    keys = [key for key, value in fields.items() if isinstance(value, str)]
    index = by_name(keys, [chosen] if chosen else TEXT_KEYS)
    return None if index is None else keys[index]


def prodigy_tokens(span: Span, tokens: Sequence[Extent]) -> dict[str, int]:
    """Prodigy's `token_end` is the last token, not the one after it."""
    first = bisect_right(tokens, span.start, key=lambda token: token[1])
    last = bisect_left(tokens, span.end, key=lambda token: token[0]) - 1
    return {"token_start": first, "token_end": last} if first <= last else {}


class SpanLists(Layout):
    def __init__(self, file: JsonFile, options: ReadOptions) -> None:
        examples, all_keys, highest_id = dict[str, Any](), set[str](), 0
        for index, record in enumerate(file):
            if (fields := fields_of(record)) is None:
                raise file.error(index, "this is neither a JSON object, nor a pair of a text and an object")
            all_keys.update(fields)
            for key in keys_with_spans(fields):
                examples.setdefault(key, fields[key][0])
                ids = (item.get("id") for item in fields[key] if isinstance(item, dict))
                highest_id = max([highest_id, *(each for each in ids if isinstance(each, int))])
        first = fields_of(file[0]) or {}
        text_key = text_key_of(first, options.token_column)
        self.text_key = only_key(file.name, [text_key] if text_key else [], "text for its offsets", "token_column")
        if _is_spacys_doc(first):
            all_keys.add("ents")
        self.key = options.tag_column or _span_key(file.name, list(examples), all_keys)
        if options.tag_column and self.key not in all_keys:
            raise UsageError(f"{file.name} has no field {quoted(self.key)}")
        self.document_key, self.highest_id = document_key(first), highest_id
        self.example = examples.get(self.key, _usual_span(self.key, all_keys))
        self.keys: Keys = keys_of(self.example) or TRIPLE
        self.has_numbered_labels = isinstance(self.example[self.keys[2]], int)
        is_doccano = self.key in ("label", "labels") or self.keys[0] == "start_offset" or "Comments" in all_keys
        self.unit = "utf-16" if is_doccano else "code-points"
        self.description = f"text in {quoted(self.text_key)}, spans in {quoted(self.key)}"

    def passage(self, record: Any) -> Passage:
        fields = fields_of(record) or {}
        if fields.get("_is_binary") is True or fields.get("_view_id") == "ner":
            raise BadRecord("this is a yes or no to one span, which leaves the rest unknown: export `ner.manual` data")
        passage = plain_passage(fields, self.text_key, self.document_key)
        annotator = fields.get("_annotator_id") or fields.get("_session_id")
        passage.task = str(fields.get("_input_hash")) if annotator else None
        passage.is_rejected = fields.get("answer") in ("reject", "ignore")
        # Prodigy leaves the list out where its user accepted a text without entities.
        if not passage.is_rejected and (fields.get(self.key) is not None or fields.get("answer") == "accept"):
            passage.labellings.append(Labelling(list(self._spans(fields)), str(annotator or "")))
        return passage

    def _spans(self, fields: dict[str, Any]) -> Iterator[Span]:
        related = list(_ends_of_relations(fields))
        for index, item in enumerate(checked_list(fields, self.key)):
            if (keys := keys_of(item)) is None:
                raise BadRecord(f"{quoted(self.key)} has {quoted(str(item))}, not a span's start, end and label")
            own = item if isinstance(item, dict) else dict(enumerate(item))
            start, end, label = map(own.get, keys)
            if own.get("answer") not in ("reject", "ignore"):
                is_related = (start, end) in related or ("id" in own and own["id"] in related)
                yield checked_span(start, end, label, index, own.get("text"), is_related)

    def start_writing(self) -> None:
        self.new_ids = count(self.highest_id + 1)

    def items(self, record: Any, labelling: Labelling | None) -> list[Any]:
        return own_list(record if isinstance(record, dict) else record[1], self.key)

    def new_item(self, record: Any, span: Span) -> Any:
        label = self._stored(span.label)
        if self.keys == TRIPLE:
            return [span.start, span.end, label]
        item: dict[str, Any] = dict(zip(self.keys, (span.start, span.end, label), strict=True))
        if isinstance(self.example.get("id"), int):
            item["id"] = next(self.new_ids)
        if "text" in self.example:
            item["text"] = span.text
        if "user" in self.example:
            item["user"] = self.example["user"]
        if self.key == "spans":
            item |= prodigy_tokens(span, extents((fields_of(record) or {}).get("tokens")))
        return {key: item[key] for key in self.example if key in item} | item

    def relabel(self, item: Any, label: str) -> None:
        item[(keys_of(item) or TRIPLE)[2]] = self._stored(label)

    def _stored(self, label: str) -> str | int:
        return int(label) if self.has_numbered_labels and label.isdecimal() else label

    def other_fields(self, record: Any) -> dict[str, Any]:
        taken = (self.text_key, self.key, self.document_key, "tokens", "sents", "relations")
        return {key: value for key, value in (fields_of(record) or {}).items() if key not in taken}

    def left_out(self, record: Any) -> Iterator[str]:
        fields = fields_of(record) or {}
        if fields.get("relations"):
            yield "the relations"
        items = fields.get(self.key) or []
        if items and fields.get("answer") in ("reject", "ignore"):
            yield "the spans of rejected records"
        for item in items:
            if isinstance(item, dict):
                yield from span_fields_beyond(item, (*(keys_of(item) or ()), "text", "token_start", "token_end"))
        tokens = fields.get("tokens")
        if isinstance(tokens, list) and tokens and isinstance(tokens[0], dict):
            known = ("start", "end", "id", "text", "ws")
            yield from (f"the tokens' field {quoted(key)}" for key in tokens[0] if key not in known)
        elif tokens:
            yield "the field 'tokens'"


def _is_spacys_doc(fields: dict[str, Any]) -> bool:
    """Its tokens have no text. It has `ents` only once entities were looked for."""
    tokens = fields.get("tokens")
    return bool(extents(tokens)) and isinstance(tokens, list) and "text" not in tokens[0]


def _span_key(name: str, keys_with_spans: list[str], all_keys: set[str]) -> str:
    if keys_with_spans:
        return only_key(name, keys_with_spans, "spans", "tag_column")
    return next((key for key in SPAN_KEYS if key in all_keys), "spans")


def _usual_span(key: str, all_keys: set[str]) -> Any:
    """For a file that has none yet."""
    if key == "annotations" or (key == "entities" and "relations" in all_keys):
        return {"id": 0, "label": "", "start_offset": 0, "end_offset": 0}
    return {"start": 0, "end": 0, "label": ""} if key in ("spans", "ents") else [0, 0, ""]


def _ends_of_relations(fields: dict[str, Any]) -> Iterator[Any]:
    """doccano names a span by its id, and Prodigy by its start and end."""
    relations = fields.get("relations")
    for relation in relations if isinstance(relations, list) else ():
        if isinstance(relation, dict):
            yield from (relation[key] for key in ("from_id", "to_id") if key in relation)
            spans = (relation.get(key) for key in ("head_span", "child_span"))
            yield from ((span.get("start"), span.get("end")) for span in spans if isinstance(span, dict))
