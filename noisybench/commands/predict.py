from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from noisybench.commands.arguments import Names, as_list, check_counts
from noisybench.core.errors import UsageError
from noisybench.core.model import Model
from noisybench.curation.progress import SECONDS_BETWEEN_LINES
from noisybench.engine.cores import sharing_work, side_by_side, using_cores
from noisybench.engine.encoded_cache import encoding_in_passing
from noisybench.engine.registry import Registry
from noisybench.engine.saved_model import card_of, load_model, trained_parts
from noisybench.formats.built_in import BUILT_IN
from noisybench.formats.format import Format
from noisybench.formats.output import check_places, replacing
from noisybench.formats.predicting.base import Guess, Job
from noisybench.formats.predicting.reading import read_input, read_texts
from noisybench.formats.reading import Data, is_path
from noisybench.formats.source import ReadInParts, count

log = logging.getLogger("noisybench")


@dataclass(frozen=True, eq=False)
class Prediction:
    """`samples` counts the texts, sentences or images. Without an `out`, `data` has their labels."""

    out: Path | None
    samples: int
    report: str
    data: Any


def predict(
    model: str | Path | Model,
    data: Data | None = None,
    out: str | Path | None = None,
    *,
    text: str | Sequence[str] | None = None,
    output_format: str | None = None,
    jobs: int | None = None,
    force: bool = False,
    plugins: Names = (),
    **options: Any,
) -> Prediction:
    """Label new data with a model, or with the one that is saved in a folder.

    A string as `data` is always a path. To label strings, pass one or a list as `text`, and no `data`.
    `options` are those of `ReadOptions`.
    """
    check_counts(jobs=jobs)
    if (data is None) == (text is None):
        raise UsageError("give either data, or strings to label as text=")
    reading, target, files = ReadInParts.of(options), Path(out) if out else None, as_list(plugins)
    # Finding the installed plugins takes longer than tagging a sentence.
    registry = Registry(files) if is_path(data) or target or output_format or files else None
    formats = registry.all(Format) if registry else BUILT_IN
    loaded = model if isinstance(model, Model) else load_model(model, files)
    card = card_of(loaded)
    named = registry.get(Format, output_format, card.task.name) if registry and output_format else None
    given = read_input(card, data, reading, formats) if text is None else read_texts(card, text)
    labelled = count(len(given), given.noun)
    if target:
        write = given.writer(target, named, [each for each in formats if each.works_on(card.task.name)])
        inputs = given.paths if isinstance(model, Model) else [*given.paths, Path(model)]
        check_places([target], inputs, force)
    if given.paths:
        log.info("%s (%s): %s", given.name, labelled, given.description)

    with using_cores(jobs), ExitStack() as helpers:
        parts = given.jobs()
        first_parts = list(islice(parts, 2))
        backbones = [part.origin.backbone() for part in trained_parts(loaded) if part.origin]
        if backbones and len(first_parts) > 1:
            plugin_files = registry.files if registry else ()
            helpers.enter_context(sharing_work(backbones, plugin_files, allow_threads=not files))
        guesses = _with_progress(side_by_side(partial(_run, loaded), chain(first_parts, parts)))
        if not target:
            return Prediction(None, len(given), f"Labelled {labelled}.", given.data(guesses, named))
        with replacing(target) as path:
            write(guesses, path)
    return Prediction(target, len(given), f"Labelled {labelled}: {target}", None)


def _run(model: Model, job: Job) -> Guess:
    with encoding_in_passing():
        return job(model)


def _with_progress(guesses: Iterable[Guess]) -> Iterator[Guess]:
    done, logged = 0, time.monotonic()
    for guess in guesses:
        yield guess
        done += len(guess.samples)
        if time.monotonic() - logged > SECONDS_BETWEEN_LINES:
            log.info("labelled %s", count(done, "sample"))
            logged = time.monotonic()
