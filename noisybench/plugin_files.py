"""Importing plugins from files, as `--plugin` does."""

import os
import re
import sys
from collections.abc import Sequence
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from noisybench.errors import UsageError


def module_name(file: Path) -> str:
    return "noisybench_file_" + re.sub(r"\W", "_", file.stem)


def _import_file(path: Path) -> ModuleType:
    spec = spec_from_file_location(module_name(path), path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise UsageError(f"{path} is not a Python file")
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        # Not the loader: its bytecode cache misses an edit that keeps the file's size and second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), module.__dict__)
    except Exception as error:
        raise UsageError(f"{path} failed to import: {type(error).__name__}: {error}") from error
    return module


_added_folders: list[str] = []
_modules_before: set[str] = set()


def import_files(files: Sequence[Path]) -> list[ModuleType]:
    """Import unpackaged plugins. As for a script, the modules beside each can be imported too.

    A notebook or a cluster's worker outlives a run, so the helpers of the previous files are forgotten first.
    """
    for name in sys.modules.keys() - _modules_before if _added_folders else ():
        location, top = Path(vars(sys.modules[name]).get("__file__") or ""), name.partition(".")[0]
        beside = (Path(folder, top) for folder in _added_folders if top not in ("noisybench", "noisybench_plugins"))
        if any(location == each.with_suffix(".py") or location.is_relative_to(each) for each in beside):
            del sys.modules[name]
    sys.path[:] = [entry for entry in sys.path if entry not in _added_folders]
    # The trailing "." keeps these entries apart from any that the user has for the same folder.
    _added_folders[:] = dict.fromkeys(os.path.join(file.parent, ".") for file in files)  # noqa: PTH118
    sys.path += _added_folders
    _modules_before.clear()
    _modules_before.update(sys.modules)
    return [_import_file(file) for file in files]
