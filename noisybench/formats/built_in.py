"""The formats that come with noisybench."""

from noisybench.formats.format import Format
from noisybench.formats.hub_format import HubFormat
from noisybench.formats.images.coco.format import CocoFormat
from noisybench.formats.images.formats import ClassesFormat, IdxFormat, MasksFormat
from noisybench.formats.text.formats import ConllFormat, CsvFormat, JsonLinesFormat
from noisybench.formats.text.offsets.formats import LabelStudioFormat, SpansFormat

BUILT_IN: tuple[Format, ...] = (
    HubFormat(),
    CocoFormat(),
    # Folders
    MasksFormat(),
    ClassesFormat(),
    # Files
    IdxFormat(),
    LabelStudioFormat(),
    SpansFormat(),
    JsonLinesFormat(),
    CsvFormat(),
    ConllFormat(),
)
"""The first that recognises a set reads it, so a more special format stands above a more general one."""
