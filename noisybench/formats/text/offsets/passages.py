"""A file's records as passages, with their offsets in code points."""

from collections.abc import Hashable
from dataclasses import replace
from unicodedata import normalize

from noisybench.core.errors import UsageError
from noisybench.formats.source import MAX_ENTITY_TYPES, check_limit, quoted
from noisybench.formats.text.offsets.json_file import JsonFile
from noisybench.formats.text.offsets.layout import BadRecord, Layout, Passage
from noisybench.formats.text.offsets.unit_choice import check_fit, set_units
from noisybench.formats.text.offsets.units import to_code_points


def read_passages(file: JsonFile, layout: Layout, chosen_unit: str | None) -> list[Passage]:
    passages, index = list[Passage](), 0
    try:
        for index, record in enumerate(file):
            passages.append(layout.passage(record))
            passages[-1].records = (index,)
        set_units(file.name, passages, layout.unit, chosen_unit)
        for index in range(len(passages)):
            to_code_points(passages[index])
    except BadRecord as error:
        raise file.error(index, str(error)) from None
    if not chosen_unit:
        check_fit(file.name, passages)
    return _merged(passages)


def label_spellings(name: str, passages: list[Passage]) -> dict[str, str]:
    """Each label's first spelling, by its name in lower case."""
    spellings, by_look = dict[str, str](), dict[str, str]()
    for label in dict.fromkeys(span.label for passage in passages for span in passage.spans):
        spellings.setdefault(label.casefold(), label)
        alike = by_look.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
        if alike.casefold() != label.casefold():
            raise UsageError(f"{name} has the labels {quoted(alike)} and {quoted(label)}: spell them alike")
    check_limit(name, len(spellings), "entity types", MAX_ENTITY_TYPES)
    return spellings


def _merged(passages: list[Passage]) -> list[Passage]:
    """The records that different annotators made of one task become one passage."""
    merged, place_of = list[Passage](), dict[Hashable, int]()
    for passage in passages:
        place = len(merged) if passage.task is None else place_of.setdefault((passage.task, passage.text), len(merged))
        if place == len(merged) or _annotators(merged[place]) & _annotators(passage):
            merged.append(passage)
            continue
        first, second = merged[place], passage
        if not first.labellings:
            first, second = second, first
        labellings, records = first.labellings + second.labellings, first.records + second.records
        merged[place] = replace(first, labellings=labellings, records=records)
    return merged


def _annotators(passage: Passage) -> set[str]:
    return {labelling.annotator for labelling in passage.labellings}
