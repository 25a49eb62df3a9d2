"""Data in memory. Each kind goes through the reader of the format that it resembles, and so follows the same rules."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from noisybench.core.errors import UsageError
from noisybench.core.samples import Samples
from noisybench.formats.hub import read_table
from noisybench.formats.hub_table import Table
from noisybench.formats.memory.arrays import SamplesSource, is_arrays, read_arrays
from noisybench.formats.memory.rows import Pairs, ReadText, Records, is_pair, read_frame
from noisybench.formats.source import ReadOptions, Source

KINDS = "a path, nb.Samples, a list of dicts, a DataFrame, a Hugging Face Dataset, or a dict of images and their labels"


def read_data(name: str, data: Any, options: ReadOptions, read_text: ReadText) -> Source:
    if isinstance(data, Samples):
        return SamplesSource(name, data)
    if is_a(data, "pandas", "DataFrame"):
        return read_frame(name, data, read_text)
    if is_a(data, "datasets", "Dataset") or is_a(data, "datasets", "DatasetDict"):
        return read_table(Table(name, data), options)
    if isinstance(data, Mapping):
        return read_arrays(name, data, options)
    if isinstance(data, Sequence) and all(isinstance(each, Mapping) for each in data):
        return Records(name, data, read_text)
    if isinstance(data, Sequence) and all(map(is_pair, data)):
        return Pairs(name, data, read_text)
    raise UsageError(f"{name} is not {KINDS}")


def is_record(data: Any) -> bool:
    """Whether it is one row of a set, and not a whole set."""
    if isinstance(data, Mapping):
        return not (is_arrays(data) or is_a(data, "datasets", "DatasetDict"))
    return is_pair(data) and isinstance(data[0], str)


def is_a(data: object, library: str, kind: str) -> bool:
    """Without importing a heavy library that the caller has no use for."""
    return library in sys.modules and isinstance(data, getattr(sys.modules[library], kind))
