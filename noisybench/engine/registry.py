"""Finding plugins, and turning a name such as `ecn-y[neighbours=2]` into a configured one."""

from __future__ import annotations

import logging
import re
import sys
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from importlib.metadata import EntryPoint, entry_points
from itertools import product
from math import prod
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import pluggy

from noisybench.core.errors import UsageError, unknown
from noisybench.core.plugins import Backbone, Corruption, Dataset, Method, Plugin
from noisybench.engine import built_in_formats, hookspecs
from noisybench.engine.plugin_files import import_files
from noisybench.formats.format import Format
from noisybench.protocol.tuning import Tuned

P = TypeVar("P", bound=Plugin)
KINDS: dict[type[Plugin], str] = {
    Dataset: "dataset",
    Corruption: "corruption",
    Backbone: "backbone",
    Method: "method",
    Format: "format",
}
log = logging.getLogger("noisybench")


MOST_VARIANTS = 100
SETTING = re.compile(r"""(?:"[^"]*"|\[[^\]]*\]|[^,])+""")
ALTERNATIVE = re.compile(r"""(?:"[^"]*"|'[^']*'|[^|])+""")


def _split_spec(spec: str) -> tuple[str, dict[str, str]]:
    """The name, and the text of each setting."""
    match = re.fullmatch(r"([^\[\]]+)(?:\[(.*)\])?", spec)
    if not match:
        raise UsageError(f"'{spec}' is not of the form name[key=value,...]")
    settings = {}
    for setting in SETTING.findall(match[2] or ""):
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise UsageError(f"'{setting}' in '{spec}' is not of the form key=value")
        settings[key.replace("-", "_")] = text
    return match[1], settings


def parse_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """Split `name[key=value,...]`. A value is TOML, or else a bare string."""
    name, settings = _split_spec(spec)
    return name, {key: _value(text) for key, text in settings.items()}


def _value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def variants_of(spec: str) -> list[str]:
    """`name[a=1|2,b=3]` gives `name[a=1,b=3]` and `name[a=2,b=3]`. A `|` in quotes is part of its value."""
    name, settings = _split_spec(spec)
    choices = [[f"{key}={each.strip()}" for each in ALTERNATIVE.findall(text)] for key, text in settings.items()]
    count = prod(map(len, choices))
    if count > MOST_VARIANTS:
        raise UsageError(f"'{spec}' has {count:,} variants, and the limit is {MOST_VARIANTS}")
    return [f"{name}[{','.join(chosen)}]" for chosen in product(*choices)] if count > 1 else [spec]


def plugin_name(spec: str) -> str:
    """The `name` of `name:value[key=value,...]`."""
    head, _ = parse_spec(spec)
    return head.partition(":")[0]


def extend_spec(spec: str, settings: str) -> str:
    """`name[a=1]` and `b=2` give `name[a=1,b=2]`."""
    return f"{spec[:-1]},{settings}]" if spec.endswith("]") else f"{spec}[{settings}]"


def configure(plugin: P, settings: Mapping[str, Any]) -> P:
    """A copy of the plugin with parameters changed, each checked against its declared type."""
    if not settings:
        return plugin
    from pydantic import TypeAdapter, ValidationError

    for key in settings:
        if key not in plugin.parameters():
            raise unknown(f"{plugin.name} parameter", key, plugin.parameters())
    try:
        checked = TypeAdapter(type(plugin)).validate_python({**plugin.parameters(), **settings})
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        where = f"{first['loc'][0]}={first['input']!r}: " if first["loc"] else ""
        raise UsageError(f"{plugin.name}: {where}{cause}") from None
    return replace(plugin, **{key: getattr(checked, key) for key in settings})


class Registry:
    """The installed plugins, and those in the given files."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.files = tuple(dict.fromkeys(Path(file).resolve() for file in files))
        self._manager = pluggy.PluginManager("noisybench")
        self._manager.add_hookspecs(hookspecs)
        self._manager.register(built_in_formats)
        self._register_installed()
        if self.files:
            for file, module in zip(self.files, import_files(self.files), strict=True):
                self._register_file(file, module)
        self._plugins = {kind: self._collect(label) for kind, label in KINDS.items()}
        for kind, plugins in self._plugins.items():
            _refuse_duplicates(kind, plugins)
        self.published = [Path(folder) for folder in self._collect("record")]
        self.suites: dict[str, Path] = {}
        for path in map(Path, self._collect("suite")):
            if self.suites.setdefault(path.stem, path) != path:
                raise UsageError(f"two suites are named '{path.stem}': {self.suites[path.stem]} and {path}")

    def _register_installed(self) -> None:
        """Not with pluggy's own loader: it stops at the first failure and skips a repeated name."""
        for point in sorted(entry_points(group="noisybench"), key=_built_ins_first):
            try:
                module = point.load()
                # A file that is also installed stands in for its installed self.
                if Path(getattr(module, "__file__", None) or "").resolve() not in self.files:
                    self._manager.register(module, name=point.value)
            except Exception as error:
                log.warning("plugin %s failed to load: %s: %s", point.value, type(error).__name__, error)

    def _register_file(self, file: Path, module: ModuleType) -> None:
        self._manager.register(module, name=str(file))
        hooks = [name for name in vars(hookspecs) if name.startswith("noisybench_")]
        implemented = [caller.name for caller in self._manager.get_hookcallers(module) or ()]
        if not implemented:
            raise UsageError(f"{file} registers nothing: mark a function such as noisybench_methods with @nb.hookimpl")
        for name in implemented:
            if name not in hooks:
                raise UsageError(f"{file}: {unknown('hook', name, hooks)}")

    def _collect(self, label: str) -> list:
        answers = getattr(self._manager.hook, f"noisybench_{label}s")()
        for answer in answers:
            if not isinstance(answer, list | tuple):
                raise UsageError(f"noisybench_{label}s must return a list, not {answer!r}")
        # pluggy asks the last one registered first.
        return [item for answer in reversed(answers) for item in answer]

    def all(self, kind: type[P], task: str | None = None) -> list[P]:
        """The plugins of one kind that work on a task, built-ins first."""
        return [plugin for plugin in self._plugins[kind] if task is None or plugin.works_on(task)]

    def with_role(self, kind: type[P], role: str, task: str | None = None) -> P:
        """The first plugin that offers itself for a job. The core knows no plugin by name."""
        for plugin in self.all(kind, task):
            if role in plugin.roles:
                return plugin
        raise UsageError(f"no installed {KINDS[kind]} has the role '{role}'")

    def get(self, kind: type[P], spec: str, task: str | None = None) -> P:
        """The plugin for `name`, `name[key=value,...]`, or `name:value`, which sets its first parameter.

        A method may have several values for a key, as in `name[key=1|2]`. It is then tuned inside gold.
        """
        if issubclass(kind, Method) and len(names := variants_of(spec)) > 1:
            return cast(P, Tuned(tuple(self.get(kind, name, task) for name in names), tuple(names)))
        head, settings = parse_spec(spec)
        name, _, first = head.partition(":")
        for plugin in self.all(kind, task):
            if plugin.name == name:
                if first and not fields(plugin):
                    raise UsageError(f"{name} has no parameters, so '{head}' means nothing")
                return configure(plugin, {fields(plugin)[0].name: first, **settings} if first else settings)
        if any(plugin.name == name for plugin in self.all(kind)):
            raise UsageError(f"the {KINDS[kind]} '{name}' does not work on {task}")
        raise unknown(KINDS[kind], name, [plugin.name for plugin in self.all(kind, task)])


def _built_ins_first(point: EntryPoint) -> tuple[bool, str]:
    is_built_in = point.dist is not None and point.dist.name == "noisybench"
    return not is_built_in, point.value


def _refuse_duplicates(kind: type, plugins: list[Plugin]) -> None:
    """One name may serve several tasks, but each task only once."""
    for index, plugin in enumerate(plugins):
        if not isinstance(plugin, kind) or not hasattr(plugin, "name"):
            raise UsageError(f"{plugin!r} is not an instance of nb.{kind.__name__} with a name")
        for other in plugins[:index]:
            if other.name == plugin.name and (not other.tasks or any(map(plugin.works_on, other.tasks))):
                first, second = (sys.modules[type(each).__module__].__file__ for each in (other, plugin))
                raise UsageError(f"two {KINDS[kind]}s are named '{plugin.name}': in {first} and in {second}")
