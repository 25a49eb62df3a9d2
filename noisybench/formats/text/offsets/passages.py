"""A file's records as passages, with their offsets in code points."""

from collections.abc import Hashable
from dataclasses import replace

from noisybench.formats.text.offsets.json_file import JsonFile
from noisybench.formats.text.offsets.layout import BadRecord, Layout, Passage
from noisybench.formats.text.offsets.units import check_fit, find_unit, to_code_points


def read_passages(file: JsonFile, layout: Layout, chosen_unit: str | None) -> tuple[list[Passage], str]:
    """With the unit of the file's offsets."""
    passages, index = list[Passage](), 0
    try:
        for index, record in enumerate(file):
            passages.append(layout.passage(record))
            passages[-1].records = (index,)
        unit = find_unit(file.name, passages, layout.unit, chosen_unit)
        for index in range(len(passages)):
            to_code_points(passages[index], unit)
    except BadRecord as error:
        raise file.error(index, str(error)) from None
    if not chosen_unit:
        check_fit(file.name, passages, unit)
    return _merged(passages), unit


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
