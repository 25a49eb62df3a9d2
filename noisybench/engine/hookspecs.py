"""The hooks that a plugin implements, one per kind."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from noisybench.core.plugins import Backbone, Corruption, Dataset, Method
    from noisybench.formats.format import Format

hookspec = pluggy.HookspecMarker("noisybench")
hookimpl = pluggy.HookimplMarker("noisybench")


@hookspec
def noisybench_datasets() -> list[Dataset]:
    """Return datasets."""
    return []


@hookspec
def noisybench_corruptions() -> list[Corruption]:
    """Return corruptions."""
    return []


@hookspec
def noisybench_backbones() -> list[Backbone]:
    """Return backbones."""
    return []


@hookspec
def noisybench_methods() -> list[Method]:
    """Return methods."""
    return []


@hookspec
def noisybench_formats() -> list[Format]:
    """Return file formats."""
    return []


@hookspec
def noisybench_suites() -> list[Path]:
    """Return suite files. A suite is named after its file."""
    return []


@hookspec
def noisybench_records() -> list[Path]:
    """Return folders that `noisybench run` has filled. A run takes their records in place of training."""
    return []
