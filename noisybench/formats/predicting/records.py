"""Records with a text or with tokens, from JSON or from memory."""

from collections.abc import Mapping, Sequence
from typing import Any

from noisybench.core.errors import UsageError
from noisybench.core.inputs import Sentences
from noisybench.formats.memory.rows import is_pair
from noisybench.formats.predicting.base import ModelInput
from noisybench.formats.predicting.card import ModelCard
from noisybench.formats.predicting.sentences import Tokens
from noisybench.formats.predicting.text_kinds import are_tags
from noisybench.formats.predicting.texts import Text, Texts
from noisybench.formats.source import MAX_SENTENCE_TOKENS, ReadOptions, check_limit, quoted
from noisybench.formats.text.column_names import TAG_NAMES, TOKEN_NAMES, by_name, document_column
from noisybench.formats.text.details import details_of
from noisybench.formats.text.offsets.label_studio import is_task
from noisybench.formats.text.offsets.span_lists import SPAN_KEYS, keys_with_spans, text_key_of
from noisybench.formats.text.tags import in_their_documents


def is_strings(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)


def is_labelled(records: Sequence[Any], options: ReadOptions) -> bool:
    """Whether they have tags or spans, or a tool's place for them. With --input-format, they are taken to have none."""
    if options.input_format:
        return False
    return any(is_pair(each) or (isinstance(each, dict) and _has_labels(each)) for each in records)


def _has_labels(fields: dict[str, Any]) -> bool:
    if is_task(fields) or keys_with_spans(fields) or any(fields.get(key) == [] for key in SPAN_KEYS):
        return True
    keys = list(map(str, fields))
    if (index := by_name(keys, TAG_NAMES)) is None:
        return False
    # A label may also be the whole text's, such as its topic.
    tags = list(fields.values())[index]
    if isinstance(tags, list):
        return _tokens_key(fields, None) is not None or are_tags(" ".join(map(str, tags)))
    return isinstance(tags, str) and are_tags(tags)


def _tokens_key(fields: Mapping[str, Any], chosen: str | None) -> str | None:
    keys = [key for key, value in fields.items() if is_strings(value)]
    index = by_name(keys, [chosen] if chosen else TOKEN_NAMES)
    return None if index is None else keys[index]


def from_records(card: ModelCard, name: str, given: Sequence[Any], options: ReadOptions) -> ModelInput:
    """Each is a text, a list of tokens, or an object with a field of either. The first decides for all."""
    if not given:
        raise UsageError(f"{name} has no records")
    records = list(map(_as_record, given))
    first, chosen = records[0] if isinstance(records[0], Mapping) else {}, options.token_column
    tokens_key = None if options.input_format == "text" else _tokens_key(first, chosen)
    key = tokens_key or text_key_of(dict(first), chosen)
    if key is None:
        wanted = quoted(chosen) if chosen else "such as 'text' or 'tokens'"
        raise UsageError(f"{name}, record 1: no field {wanted}: name the right one with --token-column")
    for number, record in enumerate(records, start=1):
        value = record.get(key) if isinstance(record, Mapping) else None
        if not (is_strings(value) if tokens_key else isinstance(value, str)):
            kind = "a list of strings" if tokens_key else "a string"
            raise UsageError(f"{name}, record {number}: {quoted(key)} is missing, or not {kind}")
    if tokens_key:
        return _tokens(card, name, records, tokens_key)
    return Texts(card, name, [Text(record, key) for record in records], f"raw text in {quoted(key)}")


def _as_record(given: Any) -> Any:
    if isinstance(given, str):
        return {"text": given}
    return {"tokens": given} if is_strings(given) else given


def _tokens(card: ModelCard, name: str, records: Sequence[Mapping[str, Any]], key: str) -> Tokens:
    sentences, keys = Sentences.of([record[key] for record in records]), list(records[0])
    check_limit(name, sentences.lengths.max(), "tokens in one sentence", MAX_SENTENCE_TOKENS)
    document_key = None if (index := document_column(keys)) is None else keys[index]
    documents = [record.get(document_key) for record in records] if document_key else []
    others = [{field: value for field, value in each.items() if field not in (key, document_key)} for each in records]
    names = [number if each in (None, "") else str(each) for number, each in enumerate(documents)]
    return Tokens(card, name, in_their_documents(sentences, names), details_of(others, sentences, documents))
