"""The built-in formats enter through the same hook as any other."""

from noisybench.engine.hookspecs import hookimpl
from noisybench.formats.built_in import BUILT_IN
from noisybench.formats.format import Format


@hookimpl
def noisybench_formats() -> list[Format]:
    return list(BUILT_IN)
