"""Recognising a set's format, and reading the sets of one command."""

from __future__ import annotations

import logging
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from noisybench.core.errors import UsageError, unknown
from noisybench.formats.built_in import BUILT_IN
from noisybench.formats.file_bytes import garbles_utf8, read_bytes
from noisybench.formats.format import ContentsSource, Format
from noisybench.formats.hub_loading import PREFIX, is_dataset
from noisybench.formats.images.agreement import check_agreement
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.trainable import check_trainable_size
from noisybench.formats.joining import share_pos
from noisybench.formats.location import Location
from noisybench.formats.memory import read_data
from noisybench.formats.source import AUTO, NeedsOption, ReadOptions, Source, count, flag
from noisybench.formats.text.offsets.agreement import cut_like_the_first
from noisybench.formats.unread import refuse_by_look
from noisybench.tasks import TAGGING

Data = Any
"""A set: its path, its id on the Hugging Face Hub, or the data itself."""
HUB_ID = re.compile(r"[\w][\w.-]*/[\w-]+(?:\.\d[\w.-]*)?(:[\w.-]+)?(@\w+)?")
MAX_MESSAGE = 600
LONG_SENTENCE = 200
log = logging.getLogger("noisybench")


def is_path(data: Data) -> bool:
    return isinstance(data, str | os.PathLike)


def name_of(data: Data, index: int) -> str:
    """For messages. `index` is its place among a command's sets."""
    return str(data) if is_path(data) else f"set {index + 1} ({type(data).__name__})"


def read_one(data: Data, options: ReadOptions, formats: Sequence[Format] = BUILT_IN, index: int = 0) -> Source:
    """One labelled set, in any of the formats."""
    name = name_of(data, index)
    if options.input_format not in (None, *(each.name for each in formats)):
        raise unknown("input format", options.input_format, [each.name for each in formats])
    if not is_path(data):
        plain = replace(options, encoding=None)
        return read_data(name, data, options, lambda text: _read(Location.of_text(name, text, plain), formats))
    if options.images:
        _require_path(options.images)
    if not is_dataset(name):
        _require_path(name)
    return _read(Location(name, options), formats)


def _read(location: Location, formats: Sequence[Format]) -> Source:
    format = _format_of(location, formats)
    try:
        found = format.read(location)
    except UsageError:
        refuse_by_look(location.path, location.start)
        raise
    return found if isinstance(found, Source) else ContentsSource(location.name, found, format, location.path)


def _format_of(location: Location, formats: Sequence[Format]) -> Format:
    """A plugin's format is asked first, since the built-in ones take any file or folder."""
    wanted = location.options.input_format
    if wanted and not is_dataset(location.name):
        return next(each for each in formats if each.name == wanted)
    return next(each for each in sorted(formats, key=lambda each: each in BUILT_IN) if each.recognises(location))


def _require_path(spec: str) -> None:
    try:
        Path(spec).stat()
    except FileNotFoundError:
        could_be_id = HUB_ID.fullmatch(spec) and not Path(spec.partition("/")[0]).exists()
        hint = f"; for a dataset on the Hugging Face Hub, write {PREFIX}{spec}" if could_be_id else ""
        raise UsageError(f"cannot read {spec}: it does not exist{hint}") from None


def _read_among(locations: Sequence[Data], index: int, options: ReadOptions, formats: Sequence[Format]) -> Source:
    """One of a command's sets. A message says how to give an option for this set alone, and is never long."""
    own = [options.for_set(each, len(locations)) for each in range(len(locations))]
    try:
        return read_one(locations[index], own[index], formats, index)
    except NeedsOption as error:
        values = [
            error.value if _is_same(location, locations[index]) else getattr(each, error.option) or AUTO
            for location, each in zip(locations, own, strict=True)
        ]
        advice, for_each = _for_each_set(error.option, [error.value]), _for_each_set(error.option, values)
        message = str(error) if len(set(values)) == 1 else str(error).replace(advice, for_each)
    except UsageError as error:
        message = str(error)
    except OSError as error:
        message = f"cannot read {error.filename or name_of(locations[index], index)}: {error.strerror or error}"
    raise UsageError(_clipped(message))


def _is_same(a: Data, b: Data) -> bool:
    return a == b if is_path(a) and is_path(b) else a is b


def _check_shared_encoding(locations: Sequence[Data], options: ReadOptions) -> None:
    """An encoding that is given once, for the set that needs it, would garble another set's UTF-8 without an error."""
    encoding = options.encoding
    if len(locations) < 2 or not isinstance(encoding, str):
        return
    names = [name_of(each, index) for index, each in enumerate(locations)]
    garbled = [each for each in names if Path(each).is_file() and garbles_utf8(encoding, read_bytes(Path(each)))]
    if garbled:
        advice = _for_each_set("encoding", ["utf-8" if each in garbled else encoding for each in names])
        raise UsageError(f"{garbled[0]} seems to be UTF-8, not {encoding}: name each set's encoding, as in {advice}")


def _for_each_set(option: str, values: Sequence[str]) -> str:
    return shlex.join(word for value in values for word in (flag(option), value))


def _clipped(message: str) -> str:
    """A header or a cell that a message names can be of any length."""
    half = MAX_MESSAGE // 2
    return message if len(message) <= MAX_MESSAGE else f"{message[:half]} … {message[-half:]}"


def read_all(locations: Sequence[Data], options: ReadOptions, formats: Sequence[Format] = BUILT_IN) -> list[Source]:
    """Sets of one task. Each option has one value for all of them, or one for each."""
    _check_shared_encoding(locations, options)
    sources = [_read_among(locations, index, options, formats) for index in range(len(locations))]
    first = sources[0]
    for other in sources[1:]:
        ours, theirs = first.task, other.task
        if ours != theirs:
            raise UsageError(f"{first.name} is {ours.name} data, but {other.name} is {theirs.name} data")
    check_agreement([source for source in sources if isinstance(source, Masks)])
    if first.task == TAGGING:
        cut_like_the_first(sources)
    return sources


def announce(sources: Sequence[Source], training: bool = False) -> None:
    """Say what the readers chose. It comes after the checks, so that an error is the only line."""
    for source in sources:
        log.info("%s (%s): %s", source.name, count(len(source), "sample"), _clipped(source.description))
        if source.task == TAGGING and len(source) == 1 and len(source.samples.labels) > LONG_SENTENCE:
            log.warning(
                "%s has no sentence breaks; if a column marks them, name it with --sentence-column", source.name
            )
    texts = [source.samples.inputs for source in sources if source.task == TAGGING]
    if training and any(each.vocabulary.pos for each in texts) and not share_pos(texts):
        log.info("POS tags are not used, since not all sets have the same kind")


def require_images(source: Source) -> None:
    if not source.has_images:
        raise UsageError(f"{source.name} has labels but no images: name those with --images")


def require_labels(source: Source) -> None:
    if not source.has_labels:
        raise UsageError(f"{source.name} has no labels: every value in it is ignored")


def require_trainable(sources: Sequence[Source]) -> None:
    for source in sources:
        require_images(source)
        require_labels(source)
    check_trainable_size(sources)
