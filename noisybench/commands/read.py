from typing import Any

from noisybench.commands.arguments import Names, as_list
from noisybench.core.samples import Samples
from noisybench.engine.registry import Registry
from noisybench.formats.format import Format
from noisybench.formats.joining import together
from noisybench.formats.reading import Data, read_all, require_trainable
from noisybench.formats.source import ReadOptions


def read(*sets: Data, plugins: Names = (), **options: Any) -> list[Samples]:
    """Read labelled sets in any format, and give them the same classes. `options` are those of `ReadOptions`."""
    reading = ReadOptions.of(options)
    sources = read_all(sets, reading, Registry(as_list(plugins)).all(Format))
    require_trainable(sources)
    return together(sources, reading)
