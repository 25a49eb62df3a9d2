"""Hugging Face datasets as a plugin, and new ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noisybench.core.errors import UsageError
from noisybench.core.samples import IGNORE
from noisybench.formats.contents import Contents
from noisybench.formats.format import Format
from noisybench.formats.hub import FILE_NAME, read_table
from noisybench.formats.hub_loading import is_dataset
from noisybench.formats.hub_table import Table
from noisybench.formats.images import labelmap
from noisybench.formats.images.fresh import Painter, image_of
from noisybench.formats.location import Location
from noisybench.formats.source import Source, quoted
from noisybench.formats.text.details import TAGS, records_of, taken_names
from noisybench.formats.text.formats import ALL_OF_A_TEXT, names_taken
from noisybench.tasks import SEGMENTATION, TAGGING
from noisybench.tasks.segmentation.task import masks_of

IMAGE, MASK, LABEL = "image", "mask", "label"
Columns = dict[str, list[Any]]


@dataclass(frozen=True)
class HubFormat(Format):
    """A Hugging Face dataset: a folder from `save_to_disk`, or hf:owner/name."""

    name = "hf"
    holds = ALL_OF_A_TEXT | {"colours", "images"}

    def recognises(self, location: Location) -> bool:
        return is_dataset(location.name)

    def read(self, location: Location) -> Source:
        if not self.recognises(location):
            raise UsageError(f"{location.name} is not a folder that `save_to_disk` made")
        return read_table(Table(location.name), location.options)

    def cannot_hold(self, contents: Contents) -> list[str]:
        columns = _plain_columns(contents)
        is_text = contents.samples.task == TAGGING
        taken = taken_names(contents) if is_text else [name for name in _own_names(contents) if name in columns]
        mixed = [
            f"the field {quoted(name)}, whose type varies" for name, values in columns.items() if _is_mixed(values)
        ]
        return super().cannot_hold(contents) + names_taken(taken) + mixed

    def write(self, contents: Contents, out: Path) -> None:
        self.data(contents).save_to_disk(str(out))

    def data(self, contents: Contents) -> Any:
        import datasets

        datasets.disable_progress_bars()
        samples, description = contents.samples, ""
        columns = {name: values for name, values in _plain_columns(contents).items() if not _is_mixed(values)}
        if samples.task == TAGGING:
            columns[TAGS] = [labels.tolist() for labels in samples.per_sample(samples.labels)]
            kinds = {TAGS: datasets.List(datasets.ClassLabel(names=list(samples.classes)))}
        elif samples.task == SEGMENTATION:
            painter = Painter(samples.classes, contents.colours)
            columns |= _images(contents) | {MASK: [_cell(painter.png(mask)) for mask in masks_of(samples)]}
            kinds = {name: datasets.Image() for name in (IMAGE, MASK) if name in _own_names(contents)}
            description = labelmap.text_of(painter.names) if painter.names else ""
        elif contents.has_images:
            columns |= _images(contents) | {
                LABEL: [None if label == IGNORE else label for label in samples.labels.tolist()]
            }
            kinds = {IMAGE: datasets.Image(), LABEL: datasets.ClassLabel(names=list(samples.classes))}
        else:
            raise UsageError("classes mean nothing without their images: name those with --images")
        dataset = datasets.Dataset.from_dict(columns, info=datasets.DatasetInfo(description))
        for name, kind in kinds.items():
            dataset = dataset.cast_column(name, kind)
        return dataset


def _plain_columns(contents: Contents) -> Columns:
    """All of a text's columns, or images' other fields."""
    records: Sequence[Mapping[str, Any]] = [details.fields for details in contents.details]
    if contents.samples.task == TAGGING:
        records = list(records_of(contents))
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}


def _own_names(contents: Contents) -> list[str]:
    return [*[IMAGE] * contents.has_images, FILE_NAME, MASK if contents.samples.task == SEGMENTATION else LABEL]


def _images(contents: Contents) -> Columns:
    names, files = zip(*(image_of(contents, index, index + 1) for index in range(len(contents.samples))), strict=True)
    columns = {IMAGE: [_cell(file) for file in files if file]} if contents.has_images else {}
    return {**columns, FILE_NAME: list(map(str, names))}


def _cell(file: Path | bytes) -> dict[str, Any]:
    return {"bytes": file.read_bytes() if isinstance(file, Path) else file, "path": None}


def _is_mixed(values: list[Any]) -> bool:
    import pyarrow

    try:
        pyarrow.array(values)
    except (pyarrow.ArrowException, OverflowError):
        return True
    return False
