"""The check of a format, for `noisybench.testing`."""

from pathlib import Path

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.errors import Unsupported, UsageError
from noisybench.core.samples import Samples
from noisybench.formats.contents import Contents
from noisybench.formats.format import Format
from noisybench.formats.location import Location
from noisybench.formats.reading import read_one
from noisybench.formats.source import ReadOptions


def round_trip(format: Format, samples: Samples, stem: Path) -> None:
    """Raise AssertionError unless the format reads what it writes. The samples' order may change."""
    if not format.is_written:
        raise Unsupported("it is only read")
    out = stem.with_suffix("".join(format.suffixes[:1]))
    try:
        format.write(Contents(samples), out)
    except UsageError:  # A format may need a folder for the images.
        format.write(Contents(samples), out := stem)
    if not format.recognises(Location(str(out))):
        raise AssertionError("it does not recognise what it writes")
    if _digests(read_one(out, ReadOptions(input_format=format.name), [format]).samples) != _digests(samples):
        raise AssertionError("the inputs or the labels differ")


def _digests(samples: Samples) -> list[str]:
    labels = samples.per_sample(np.array([*samples.classes, ""])[samples.labels])
    return sorted(digest(samples.inputs[index], names.tolist()) for index, names in enumerate(labels))
