import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from noisybench.commands.arguments import Names, as_list
from noisybench.core.errors import UsageError
from noisybench.core.samples import IGNORE, Samples
from noisybench.engine.registry import Registry
from noisybench.formats.format import Format
from noisybench.formats.matching import Partners, announce_respelt, first_mismatch, match
from noisybench.formats.output import check_outputs, replacing
from noisybench.formats.parts import in_parts
from noisybench.formats.reading import Data, announce, read_all, require_labels
from noisybench.formats.source import ReadInParts, Source, count
from noisybench.formats.spreadsheet import write_spreadsheet
from noisybench.formats.text.offsets.agreement import cut_for_all
from noisybench.tasks.summing import score_parts

log = logging.getLogger("noisybench")


def score(
    predicted: Data,
    true: Data,
    *,
    shared_only: bool = False,
    per_sample: str | Path | None = None,
    force: bool = False,
    plugins: Names = (),
    **options: Any,
) -> dict[str, float]:
    """The task's scores of one set's labels against another's, with the numbers of samples and scored elements.

    Both must hold the same samples, in any order, unless `shared_only`. `per_sample` is a CSV file to write, with a
    row for each sample. `options` are those of `ReadOptions`.
    """
    reading = ReadInParts.of(options)
    sources = found_source, true_source = read_all([predicted, true], reading, Registry(as_list(plugins)).all(Format))
    cut_for_all(sources)
    require_labels(true_source)
    if per_sample:
        check_outputs(Path(per_sample), sources, force, is_copy=False)
    found, truth = in_parts(sources, reading, images=False)
    partners = match(true_source, found_source)
    shared = _shared_samples(true_source, found_source, partners, shared_only)
    if not (elements := int(truth.labelled[shared].sum())):
        raise UsageError(f"{true_source.name} has no labels in the samples that both sets have")

    announce(sources)
    announce_respelt(true_source, found_source, partners)
    if shared_only:
        log.info("scoring the %s that both sets have", count(len(shared), "sample"))
    rows: list[list[object]] = []

    def parts() -> Iterator[tuple[Samples, np.ndarray]]:
        for indices in truth.split(shared):
            part, predicted = truth.take(indices), found.take(np.array([partners[index] for index in indices]))
            if per_sample:
                rows.extend(_rows(part, predicted))
            yield part, predicted.labels

    scores = score_parts(parts())
    if per_sample:
        header = ["sample", "place", true_source.task.metrics[0], "elements", "wrong", "true", "predicted"]
        numbered = zip(shared.tolist(), rows, strict=True)
        with replacing(Path(per_sample)) as path:
            write_spreadsheet(path, header, ([index + 1, true_source.place(index), *row] for index, row in numbered))
    return {"samples": len(shared), "elements": elements, **scores}


def _shared_samples(truth: Source, found: Source, partners: Partners, shared_only: bool) -> np.ndarray:
    """The true samples that have a prediction."""
    shared = [index for index, partner in enumerate(partners) if partner is not None]
    mismatch = first_mismatch(truth, found, partners)
    if not shared:
        raise UsageError(f"{mismatch}; the sets share no sample")
    if mismatch and not shared_only:
        raise UsageError(f"{mismatch}; --shared-only scores the {count(len(shared), 'sample')} that both sets have")
    return np.array(shared)


def _rows(truth: Samples, found: Samples) -> Iterator[list[object]]:
    """Each sample's main score, its scored and wrong elements, and its commonest error."""
    tallies = truth.task.tallies(truth, found.labels)
    scores = truth.task.score_tallies(tallies).tolist()
    names = (*truth.classes, "unlabelled")
    pairs = zip(truth.per_sample(truth.labels), found.per_sample(found.labels), strict=True)
    for index, (true, predicted) in enumerate(pairs):
        scored = true != IGNORE
        wrong = scored & (true != predicted)
        error = ["", ""]
        if wrong.any():
            codes = true[wrong].astype(np.int32) * len(names) + predicted[wrong].astype(np.int32) % len(names)
            kinds, counts = np.unique(codes, return_counts=True)
            error = [names[label] for label in divmod(int(kinds[counts.argmax()]), len(names))]
        # A sentence with no entity in either set has no score.
        yield [scores[index] if tallies[index].any() else "", int(scored.sum()), int(wrong.sum()), *error]
