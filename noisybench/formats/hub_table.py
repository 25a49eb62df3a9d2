"""One split of a Hugging Face dataset."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from noisybench.core.errors import UsageError, unknown
from noisybench.formats.hub_loading import PREFIX, load, location_and_split
from noisybench.formats.images.files import File, read_picture
from noisybench.formats.images.limits import check_total_pixels
from noisybench.formats.images.pixels import photo
from noisybench.formats.source import quoted


class Table:
    """One split. `spec` is a folder or `hf:owner/name[:config]`, with `@split` after it unless that is train."""

    def __init__(self, spec: str, loaded: Any = None) -> None:
        """A dataset that is `loaded` already has `spec` only as its name."""
        import datasets

        location, split = location_and_split(spec) if loaded is None else (spec, "")
        self.paths = [] if location.startswith(PREFIX) or loaded is not None else [Path(location)]
        self.whole = load(location) if loaded is None else loaded
        self.other_splits: list[str] = []
        """Those that are passed over without the user's saying so."""
        self.name, self.split, self.rows = spec, None, self.whole
        if isinstance(self.whole, dict):
            self.split = split or (next(iter(self.whole)) if len(self.whole) == 1 else "train")
            if self.split not in self.whole:
                raise UsageError(f"{location}: {unknown('split', self.split, self.whole)}")
            self.rows = self.whole[self.split]
            self.other_splits = [] if split else [name for name in self.whole if name != self.split]
        elif split:
            raise UsageError(f"{location} has no splits, so leave out @{split}")
        if not len(self.rows):
            raise UsageError(f"{spec} has no rows")
        self.pictures = [name for name, kind in self.rows.features.items() if isinstance(kind, datasets.Image)]

    def column(self, name: str) -> list[Any]:
        """Undecoded: a decoder set to another mode would destroy palette masks."""
        return self.rows.with_format("arrow")[:].column(name).to_pylist()

    def image_files(self, name: str) -> list[tuple[File, str]]:
        """A column's image files, each with its name for messages."""
        files: list[tuple[File, str]] = []
        for row, cell in enumerate(self.column(name), start=1):
            if cell is None:
                raise UsageError(f"{self.name}, row {row}: an image is missing")
            files.append((cell["bytes"] or Path(cell["path"]), f"{self.name}, row {row},"))
        return files

    def photos(self, name: str) -> list[Any]:
        files = self.image_files(name)
        check_total_pixels(self.name, files)
        return [photo(read_picture(*file)) for file in files]

    def with_column(self, name: str, values: Sequence[Any]) -> Any:
        """The whole dataset, with these values in the place of a column's."""
        rows = self.rows.remove_columns(name).add_column(name, values, feature=self.rows.features[name])
        rows = rows.select_columns(self.rows.column_names)
        return rows if self.split is None else type(self.whole)({**self.whole, self.split: rows})

    def records(self, without: Collection[str] = ()) -> tuple[list[dict[str, Any]], list[str]]:
        """Each row's values, with class numbers as names, and a phrase for each thing that these leave out."""
        records = [dict[str, Any]() for _ in range(len(self.rows))]
        left_out = [f"the split {quoted(name)} (name one with @{self.split})" for name in self.other_splits]
        for name in (name for name in self.rows.column_names if name not in without):
            values = [_named(value, self.rows.features[name]) for value in self.column(name)]
            if name in self.pictures or not _is_json(values):
                left_out.append(f"the column {quoted(name)}")
                continue
            for record, value in zip(records, values, strict=True):
                record |= {} if value is None else {name: value}
        return records, left_out


def _named(value: Any, feature: Any) -> Any:
    if isinstance(value, list):
        return [_named(each, getattr(feature, "feature", None)) for each in value]
    names = getattr(feature, "names", None)
    return names[value] if names and value is not None and value >= 0 else value


def _is_json(values: list[Any]) -> bool:
    try:
        return bool(json.dumps(values))
    except TypeError:
        return False
