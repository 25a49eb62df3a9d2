"""The options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Option

Out = Annotated[Path, Option(metavar="DIR", help="The folder of stored results and leaderboard pages.")]
Plugins = Annotated[list[Path], Option("--plugin", metavar="FILE.py", help="Load a file of plugins. Repeatable.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Use this many cores. Default: all that memory allows.")]
Rows = Annotated[list[str], Option("--row", metavar="ROW", help="Only this kind of noise, such as im-rv. Repeatable.")]
Methods = Annotated[
    list[str],
    Option("--method", metavar="METHOD", help="Only this method, such as ecn-y or 'ecn-y[neighbours=2]'. Repeatable."),
]
Backbone = Annotated[
    str | None,
    Option(metavar="NAME", help="One of the suite's backbones, or another, such as crfsuite or 'unet[steps=2000]'."),
]
Force = Annotated[bool, Option("--force", help="Replace an earlier output.")]
Seed = Annotated[int, Option(metavar="N", help="Fixes all that is random.")]
OutputFormat = Annotated[
    str | None, Option(metavar="NAME", help="A format that `list` shows, such as csv. Default: by OUT's ending.")
]
DEFAULT_OUT = Path("leaderboards")

PER_SET = (
    "The options from --input-format on say how to read the files, and are seldom needed. Give one once for all sets, "
    "or once for each set in their order. The value auto keeps a set's default."
)
READING = {
    "input_format": ("NAME", "A format that `list` shows, such as conll or masks. Default: by content."),
    "encoding": ("NAME", "The encoding of the text files. Default: UTF-8."),
    "token_column": ("COLUMN", "The name or number (from 1) of the tokens' column."),
    "tag_column": ("COLUMN", "The name or number of the labels' column."),
    "pos_column": ("COLUMN", "The name or number of the part-of-speech column, or none."),
    "sentence_column": ("COLUMN", "The name or number of a column whose value changes with each sentence."),
    "tag_names": ("O,B-X,...", "The tags that the numbers 0, 1, ... stand for."),
    "offsets": ("UNIT", "What offsets count: code-points, utf-16, graphemes or utf-8. Default: what fits the spans."),
    "images": ("PATH", "Where the images are, if not beside the labels."),
    "colour_map": ("FILE", "For masks in colour: a line for each class, such as 'road 128 64 128'."),
    "background": ("CLASS", "The mask value or class that is background. Default: one so named, or the first."),
    "ignore": ("VALUE", "The mask values or class that are unlabelled, or none. Default: 255 beside class numbers."),
}


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Put the readers' options in the place of the command's `**reading`."""
    signature = inspect.signature(command)
    parameters = list(signature.parameters.values())[:-1]
    for name, (metavar, text) in READING.items():
        annotation = Annotated[list[str] | None, Option(metavar=metavar, help=text)]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    command.__doc__ = f"{inspect.getdoc(command)}\n\n{PER_SET}"
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
