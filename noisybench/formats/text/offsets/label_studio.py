"""Label Studio's exports: JSON with a record for each task, and JSON-MIN with one for each annotation."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from noisybench.core.digest import digest
from noisybench.core.errors import UsageError
from noisybench.formats.source import ReadOptions, quoted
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
    only_key,
    own_list,
    plain_passage,
    span_fields_beyond,
)

PARTS = ("annotations", "completions", "predictions")
"""A task's lists of labellings, the most trusted first. Annotations were called completions before version 1."""
USUAL_NAMES = {"from_name": "label", "to_name": "text"}
"""Of the <Labels> and the <Text> in Label Studio's template for named entities."""
VALUE_FIELDS = ("start", "end", "text", "labels")
MIN_FIELDS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")


def is_task(record: Any) -> bool:
    """A record with a text of its own beside `data` is another tool's."""
    return isinstance(record, dict) and isinstance(record.get("data"), dict) and "text" not in record


def is_min_record(record: Any) -> bool:
    return isinstance(record, dict) and ({"annotator", "annotation_id"} <= record.keys() or bool(_min_keys(record)))


def new_result(names: dict[str, str], span: Span) -> dict[str, Any]:
    """Its id need only be unique within the annotation."""
    return {"id": digest(span.start, span.end)[:10], **names, "type": "labels", "value": _new_value(span)}


def _new_value(span: Span) -> dict[str, Any]:
    return {"start": span.start, "end": span.end, "text": span.text, "labels": [span.label]}


def _spans(value: Any, item: int, is_linked: bool = False) -> list[Span]:
    """One, or none for a region without a label."""
    if not isinstance(value, dict):
        raise BadRecord(f"{quoted(str(value))} is not a span's start, end and labels")
    labels = checked_list(value, "labels")
    start, end, is_fixed = value.get("start"), value.get("end"), is_linked or len(labels) > 1
    return [checked_span(start, end, label, item, value.get("text"), is_fixed) for label in labels[:1]]


def _objects(fields: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = checked_list(fields, key)
    if not all(isinstance(item, dict) for item in items):
        raise BadRecord(f"{quoted(key)} must hold whole objects, not only their ids")
    return items


def _text_key(name: str, data: dict[str, Any], chosen: str | None, to_name: str) -> str:
    """The export does not say which field the project showed."""
    keys = [key for key, value in data.items() if isinstance(value, str) and key not in MIN_FIELDS]
    named = [key for key in ([chosen] if chosen else [to_name, "text"]) if key in keys]
    return only_key(name, named[:1] if named or chosen else keys, "text", "token_column")


def _annotator(who: Any) -> str:
    return str((who.get("email") or who.get("id")) if isinstance(who, dict) else who)


def _is_cancelled(annotation: dict[str, Any]) -> bool:
    return bool(annotation.get("was_cancelled") or annotation.get("skipped"))


class Tasks(Layout):
    """`--tag-column` names the part, the <Labels> control, or both as in `predictions.label`."""

    def __init__(self, file: JsonFile, options: ReadOptions) -> None:
        part, _, control = (options.tag_column or "").partition(".")
        part, control = (part, control) if part in PARTS else ("", options.tag_column)
        results = _kinds_of_results(file)
        self.part = part or next((each for each in PARTS if each in results), PARTS[0])
        found = results.get(self.part, {})
        shown = {from_name: to_name for kind, from_name, to_name in found if kind == "labels"}
        if (found and not shown) or (control and control not in shown):
            kinds = ", ".join(f"{kind} from {quoted(from_name)}" for kind, from_name, _ in found) or "nothing"
            wanted = f"labels from {quoted(control)}" if control else "labels on spans of text"
            raise UsageError(f"{file.name} has no {wanted}: its {self.part} have {kinds}")
        self.names = USUAL_NAMES
        if shown:
            control = control or only_key(file.name, list(shown), "labels", "tag_column")
            self.names = {"from_name": control, "to_name": shown[control]}
        data = file[0]["data"]
        self.text_key = _text_key(file.name, data, options.token_column, self.names["to_name"])
        self.document_key = document_key(data)
        self.description = f"Label Studio's {self.part}, text in {quoted(self.text_key)}"

    def passage(self, record: Any) -> Passage:
        passage = plain_passage(record["data"], self.text_key, self.document_key)
        done = [(slot, each) for slot, each in enumerate(_objects(record, self.part)) if not _is_cancelled(each)]
        for slot, annotation in sorted(done, key=lambda pair: not pair[1].get("ground_truth")):
            who = _annotator(annotation.get("completed_by") or annotation.get("model_version") or f"#{slot + 1}")
            passage.labellings.append(Labelling(self._own_spans(_objects(annotation, "result")), who, slot))
        return passage

    def _own_spans(self, results: list[dict[str, Any]]) -> list[Span]:
        # A relation names a region's id, and a choice or a note on a region shares it.
        links = ("id", "from_id", "to_id", "parentID")
        mentions = Counter(str(result[key]) for result in results for key in links if result.get(key))
        own = ((index, result) for index, result in enumerate(results) if self._is_own(result))
        return [
            span for index, each in own for span in _spans(each.get("value"), index, mentions[str(each.get("id"))] > 1)
        ]

    def _is_own(self, result: dict[str, Any]) -> bool:
        return result.get("type") == "labels" and str(result.get("from_name")) == self.names["from_name"]

    def items(self, record: Any, labelling: Labelling | None) -> list[Any]:
        annotations = own_list(record, self.part)
        if labelling is None:
            annotations.append({})
        return own_list(annotations[-1 if labelling is None else labelling.slot], "result")

    def new_item(self, record: Any, span: Span) -> Any:
        return new_result(self.names, span)

    def relabel(self, item: Any, label: str) -> None:
        item["value"]["labels"] = [label]

    def other_fields(self, record: Any) -> dict[str, Any]:
        taken = (self.text_key, self.document_key, "tokens", "sents")
        own_id = {"id": record["id"]} if "id" in record else {}
        return own_id | {key: value for key, value in record["data"].items() if key not in taken}

    def left_out(self, record: Any) -> Iterator[str]:
        yield from (f"the {part}" for part in (*PARTS, "drafts") if part != self.part and record.get(part))
        if record.keys() - {"id", "data", *PARTS, "drafts"} or ("id" in record and "id" in record["data"]):
            yield "Label Studio's own fields of the tasks"
        for annotation in _objects(record, self.part):
            if annotation.keys() - {"result"}:
                yield f"the authors, dates and other fields of the {self.part}"
            for result in _objects(annotation, "result"):
                if self._is_own(result):
                    yield from span_fields_beyond(result, ("id", "type", "value", *USUAL_NAMES))
                    yield from span_fields_beyond(result["value"], VALUE_FIELDS)
                else:
                    yield f"the results of the type {quoted(str(result.get('type')))}"


def _kinds_of_results(file: JsonFile) -> dict[str, dict[tuple[str, ...], None]]:
    """For each part that some task has: its results' type, from_name and to_name, as an ordered set."""
    found = dict[str, dict[tuple[str, ...], None]]()
    for index, record in enumerate(file):
        try:
            if not is_task(record):
                raise BadRecord("this is not a task, since it has no object 'data'")
            done = ((part, each) for part in PARTS for each in _part(record, part) if not _is_cancelled(each))
            for part, annotation in done:
                kinds = found.setdefault(part, {})
                for result in _objects(annotation, "result"):
                    kinds[str(result.get("type")), str(result.get("from_name")), str(result.get("to_name"))] = None
        except BadRecord as error:
            raise file.error(index, str(error)) from None
    return found


def _part(record: dict[str, Any], part: str) -> list[dict[str, Any]]:
    """An export may list only the ids of the predictions."""
    return [each for each in checked_list(record, part) if isinstance(each, dict)]


def _min_keys(record: dict[str, Any]) -> list[str]:
    firsts = ((key, value[0]) for key, value in record.items() if isinstance(value, list) and value)
    return [key for key, item in firsts if isinstance(item, dict) and {"start", "labels"} <= item.keys()]


class MinRecords(Layout):
    def __init__(self, file: JsonFile, options: ReadOptions) -> None:
        found = dict[str, None]()
        for index, record in enumerate(file):
            if not isinstance(record, dict):
                raise file.error(index, "this is not a JSON object")
            found.update(dict.fromkeys(_min_keys(record)))
        wanted = [key for key in found if options.tag_column in (None, key)]
        self.key = only_key(file.name, wanted, "labels on spans of text", "tag_column")
        self.text_key = _text_key(file.name, file[0], options.token_column, "text")
        self.document_key = document_key(file[0])
        self.description = f"Label Studio's JSON-MIN, text in {quoted(self.text_key)}, spans in {quoted(self.key)}"

    def passage(self, record: Any) -> Passage:
        passage = plain_passage(record, self.text_key, self.document_key)
        passage.task = str(record["id"]) if "id" in record else None
        # The list is left out where an annotation has no entity.
        if record.get(self.key) is not None or record.get("annotation_id"):
            spans = [span for index, each in enumerate(checked_list(record, self.key)) for span in _spans(each, index)]
            passage.labellings.append(Labelling(spans, _annotator(record.get("annotator"))))
        return passage

    def items(self, record: Any, labelling: Labelling | None) -> list[Any]:
        return own_list(record, self.key)

    def new_item(self, record: Any, span: Span) -> Any:
        return _new_value(span)

    def relabel(self, item: Any, label: str) -> None:
        item["labels"] = [label]

    def other_fields(self, record: Any) -> dict[str, Any]:
        taken = (self.text_key, self.key, self.document_key, "tokens", "sents")
        return {key: value for key, value in record.items() if key not in taken}

    def left_out(self, record: Any) -> Iterator[str]:
        for value in checked_list(record, self.key):
            yield from span_fields_beyond(value, VALUE_FIELDS)
