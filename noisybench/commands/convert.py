import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noisybench.commands.arguments import Names, as_list
from noisybench.core.errors import UsageError
from noisybench.engine.registry import Registry
from noisybench.formats.format import Format
from noisybench.formats.joining import joint_classes, with_classes
from noisybench.formats.output import check_outputs, output_format_of, replacing
from noisybench.formats.reading import Data, announce, read_all
from noisybench.formats.source import ReadOptions

MOST_NAMED = 12
log = logging.getLogger("noisybench")


@dataclass(frozen=True, eq=False)
class Conversion:
    """What `convert` wrote. `left_out` names what was lost with `lossy`. Without an `out`, `data` is the new set."""

    out: Path | None
    format: str
    samples: int
    left_out: list[str]
    data: Any


def convert(
    source: Data,
    out: str | Path | None = None,
    *,
    output_format: str | None = None,
    lossy: bool = False,
    force: bool = False,
    plugins: Names = (),
    **options: Any,
) -> Conversion:
    """A set in another format, which follows from `out`'s ending unless `output_format` names it.

    What that format cannot hold is refused, or with `lossy` left out. `options` are those of `ReadOptions`.
    """
    registry, reading, target = Registry(as_list(plugins)), ReadOptions.of(options), Path(out) if out else None
    if output_format:
        registry.get(Format, output_format)
    (given,) = read_all([source], reading, registry.all(Format))
    named = registry.get(Format, output_format, given.task.name) if output_format else None
    format = output_format_of(target, named, registry.all(Format, given.task.name))
    if target:
        check_outputs(target, [given], force, is_copy=False)

    contents = given.contents()
    contents = contents.with_samples(with_classes(contents.samples, joint_classes([given], reading)))
    left_out = list(dict.fromkeys([*contents.left_out, *format.cannot_hold(contents)]))
    if left_out and not lossy:
        raise UsageError(f"as {format.name}, {given.name} would lose {_listed(left_out)}: pass --lossy to go ahead")
    data = None
    if target:
        with replacing(target) as path:
            format.write(contents, path)
    else:
        data = format.data(contents)
    announce([given])
    if left_out:
        log.warning("left out %s", _listed(left_out))
    return Conversion(target, format.name, len(given), left_out, data)


def _listed(phrases: Sequence[str]) -> str:
    more = [f"{len(phrases) - MOST_NAMED:,} more"] if len(phrases) > MOST_NAMED else []
    return "; ".join([*phrases[:MOST_NAMED], *more])
