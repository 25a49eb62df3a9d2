"""The command lines that `compare` prints: its own, and the `correct` that it recommends."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from noisybench.curation.label_ranking import LabelRanking
from noisybench.formats.reading import Data, is_path
from noisybench.formats.source import ReadOptions, flag


def as_word(data: Data, placeholder: str = "FILE") -> str:
    """Data in memory has no path to show."""
    return str(data) if is_path(data) else placeholder


@dataclass(frozen=True)
class Arguments:
    """What `compare` was given that `correct` takes too."""

    noisy: Data
    gold: Data
    also: Sequence[Data]
    backbone: str | None
    plugins: Sequence[str]
    options: ReadOptions

    def command_line(self, name: str, **flags: object) -> str:
        """A flag with several values is repeated, one that is True stands alone, and one with none is left out."""
        words = ["noisybench", name, as_word(self.noisy, "NOISY"), as_word(self.gold, "GOLD")]
        for option, value in {"also": [as_word(each) for each in self.also], **flags}.items():
            for each in filter(None, value if isinstance(value, list | tuple) else [value]):
                words += [flag(option)] if each is True else [flag(option), str(each)]
        return shlex.join(words)


def recommend(given: Arguments, labels: LabelRanking | None, backbone: str, keeping_method: str) -> tuple[str, str]:
    """The words before a `correct` command, and that. It names only a method that gold shows to be a gain."""
    chosen = {"backbone": given.backbone}
    if labels is None:
        advice = "This gold cannot show that a method would improve your labels, so let `correct` decide what is safe:"
    elif labels.best_shown_gain:
        advice = "To correct your labels with the best method that gold shows to be a gain:"
        chosen = {"backbone": backbone, "method": labels.best_shown_gain}
    else:
        advice = "Gold shows no method to be a gain. To keep your labels, except where gold has its own:"
        chosen["method"] = keeping_method
    options = given.options.for_first(2 + len(given.also)).given()  # The last value is the test set's.
    out = f"corrected-{Path(as_word(given.noisy, 'NOISY')).resolve().name}"
    return advice, given.command_line("correct", out=out, **chosen, **options, plugin=given.plugins)
