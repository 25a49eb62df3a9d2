"""Between a sentence's other fields, as a record has them, and its `Details`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from unicodedata import normalize

import numpy as np

from noisybench.core.inputs import Sentences
from noisybench.formats.contents import Contents, Details
from noisybench.formats.text.notation import UNLABELLED
from noisybench.formats.text.records import SentenceRecords

ID, DOCUMENT, TEXT, TOKENS, POS, TAGS = "id", "doc_id", "text", "tokens", "pos_tags", "ner_tags"


def details_of(
    others: Sequence[Mapping[str, Any]], sentences: Sentences, documents: Sequence[Any] = ()
) -> list[Details]:
    """`others` has each sentence's fields, less its tokens, tags, POS tags and document."""
    lengths = sentences.lengths.tolist()
    columns = [
        key
        for key in (others[0] if others else ())
        if all(_has_one_per_token(fields.get(key), length) for fields, length in zip(others, lengths, strict=True))
    ]
    return [
        _details(dict(fields), columns, sentences[index], documents[index] if documents else None)
        for index, fields in enumerate(others)
    ]


def contents_of(source: SentenceRecords, records: Sequence[Mapping[str, Any]]) -> Contents:
    """From the source's whole records."""
    samples = source.samples_as_typed()
    known = {source.token_key, source.tag_key, source.document_key, samples.inputs.vocabulary.pos and source.pos_key}
    others = [{key: value for key, value in record.items() if key not in known} for record in records]
    documents = [record.get(source.document_key or "") for record in records]
    return Contents(samples, details_of(others, samples.inputs, documents))


def _has_one_per_token(value: object, length: int) -> bool:
    return isinstance(value, list) and len(value) == length and not any(isinstance(each, list | dict) for each in value)


def _details(fields: dict[str, Any], columns: list[str], tokens: list[str], document: Any) -> Details:
    details = Details(document=document, columns={key: fields.pop(key) for key in columns})
    if type(fields.get(ID)) in (str, int):
        details = replace(details, name=fields.pop(ID))
    if isinstance(fields.get(TEXT), str) and (offsets := offsets_in(fields[TEXT], tokens)) is not None:
        details = replace(details, text=fields.pop(TEXT), offsets=offsets)
    return replace(details, fields=fields)


def offsets_in(text: str, tokens: Sequence[str]) -> list[tuple[int, int]] | None:
    """None unless the text is these tokens, with nothing but white space around them."""
    offsets, done = [], 0
    for token in tokens:
        start = text.find(token, done)
        if start < 0 or text[done:start].strip():
            return None
        done = start + len(token)
        offsets.append((start, done))
    return None if text[done:].strip() else offsets


def records_of(contents: Contents) -> Iterator[dict[str, Any]]:
    """Each sentence as the format jsonl has it. A field whose name is taken is left out: see `taken_names`."""
    samples, sentences = contents.samples, contents.samples.inputs
    tags = samples.per_sample(np.array([*samples.classes, UNLABELLED[0]], dtype=object)[samples.labels])
    pos = sentences.vocabulary.pos and samples.per_sample(np.array(sentences.vocabulary.pos, object)[sentences.tokens])
    for index, (details, document) in enumerate(zip(contents.details, _documents(contents), strict=True)):
        own = {ID: details.name, DOCUMENT: document, TEXT: details.text, TOKENS: _as_typed(sentences[index], details)}
        own |= {POS: pos[index].tolist() if pos else None, TAGS: tags[index].tolist()}
        record = {key: value for key, value in own.items() if value is not None}
        others = {**{key: list(values) for key, values in details.columns.items()}, **details.fields}
        yield record | {key: value for key, value in others.items() if key not in record}


def taken_names(contents: Contents) -> list[str]:
    """The fields and columns that have the name of one of a record's own."""
    taken = dict[str, None]()
    for details, record in zip(contents.details, records_of(contents), strict=True):
        others = {**{key: list(values) for key, values in details.columns.items()}, **details.fields}
        taken |= dict.fromkeys(key for key, value in others.items() if record[key] not in (value,))
    return list(taken)


def _documents(contents: Contents) -> list[Any]:
    """Where only the samples know them, they are numbered."""
    named = [details.document for details in contents.details]
    if contents.samples.inputs.documents and all(name is None for name in named):
        return (contents.samples.groups + 1).tolist()
    return named


def _as_typed(tokens: list[str], details: Details) -> list[str]:
    """A reader composes accents, which the text may have as two characters."""
    if details.text is None or details.offsets is None:
        return tokens
    typed = [details.text[start:end] for start, end in details.offsets]
    return [each if normalize("NFC", each) == token else token for each, token in zip(typed, tokens, strict=True)]
