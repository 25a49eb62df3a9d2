from pathlib import Path
from typing import Any

import numpy as np

from noisybench.commands.arguments import Names, as_list
from noisybench.core.errors import UsageError
from noisybench.core.plugins import Corruption
from noisybench.core.samples import IGNORE
from noisybench.engine.registry import Registry
from noisybench.formats.format import Format
from noisybench.formats.joining import together
from noisybench.formats.output import check_outputs, replacing
from noisybench.formats.reading import Data, announce, read_all, require_labels
from noisybench.formats.source import ReadOptions
from noisybench.protocol import experiment


def corrupt(
    clean: Data,
    out: str | Path | None = None,
    corruption: str | None = None,
    *,
    seed: int = 0,
    force: bool = False,
    plugins: Names = (),
    **options: Any,
) -> dict[str, Any]:
    """Write a noisy copy in the same format. Returns how many elements changed, and the copy's scores.

    Without `out`, the copy is returned among them, as "data".
    """
    if corruption is None:
        raise UsageError("name the corruption, as in corrupt(clean, corruption='imprecise')")
    if seed < 0:
        raise UsageError(f"--seed cannot be negative, as {seed} is")
    registry, reading = Registry(as_list(plugins)), ReadOptions.of(options)
    (source,) = read_all([clean], reading, registry.all(Format))
    require_labels(source)
    (samples,) = together([source], reading)
    if out:
        check_outputs(Path(out), [source], force)
    noisy = experiment.corrupt(samples, registry.get(Corruption, corruption, samples.task.name), seed)
    noisy = source.as_written(noisy.with_labels(np.where(samples.labels == IGNORE, IGNORE, noisy.labels)))
    announce([source])
    changed = int(np.count_nonzero(noisy.labels != samples.labels))
    summary = {"elements": len(samples.labels), "changed": changed, **samples.task.score(samples, noisy.labels)}
    if not out:
        return {**summary, "data": source.data(noisy)}
    with replacing(Path(out)) as temporary:
        source.write(noisy, temporary)
    return summary
