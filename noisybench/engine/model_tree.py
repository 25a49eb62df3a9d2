"""A model as a tree of JSON values and a set of arrays, and back.

None, booleans, numbers, strings and lists stand for themselves. Anything else is an object with a `kind`:

- "trained": a backbone's model. The backbone's name, task and parameters, a corrector's subset, and the state.
- "composed": any other model, which is a dataclass. Its class's name, whether that is built in, and its fields.
- "record": another dataclass, which the file of the model that holds it defines or imports.
- "array", "strings", "scalar", "bytes", "tuple", "dict" and "task".

No module is named, so code may move. The names of built-in backbones, classes and fields are part of the format.
"""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from functools import cache, cached_property
from importlib.metadata import distribution
from os import fspath
from pathlib import Path
from typing import Any

import numpy as np

from noisybench.core.errors import Unsupported, UsageError
from noisybench.core.model import Channel, Model, State
from noisybench.core.plugins import Backbone, Origin, RelevantSubset
from noisybench.core.result import Relabelled
from noisybench.core.task import Task
from noisybench.engine.code import module_files
from noisybench.engine.plugin_files import module_name
from noisybench.engine.registry import configure
from noisybench.tasks import TASKS

Node = dict[str, Any]
CARD = "model_card"
"""The attribute in which a whole model carries its card."""
NAME_THE_PLUGIN = "install its plugin, or pass the plugin's file"


@dataclass
class Writer:
    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    def node(self, value: Any, owner: type) -> Any:
        """`owner` is the class of the model that holds the value."""
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind is list:
            return [self.node(each, owner) for each in value]
        if kind is tuple:
            return {"kind": "tuple", "items": self.node(list(value), owner)}
        if kind is dict:
            return {"kind": "dict", "items": self.node([list(pair) for pair in value.items()], owner)}
        if kind is bytes:
            return {"kind": "bytes", "array": self._array(np.frombuffer(value, np.uint8), owner)}
        if isinstance(value, np.generic):
            return {"kind": "scalar", "array": self._array(np.asarray(value), owner)}
        if kind in (np.ndarray, np.memmap):
            return self._array(value, owner)
        if isinstance(value, Model):
            return self._model(value)
        if isinstance(value, Task):
            return {"kind": "task", "name": value.name}
        if is_dataclass(kind) and kind.__name__ in _records_of(owner):
            return {"kind": "record", "class": kind.__name__, "fields": self._fields(value, owner)}
        raise _unsaveable(owner, f"it holds a {kind.__name__}, which is no model, array or plain value")

    def _array(self, array: np.ndarray, owner: type) -> Node:
        if array.dtype.kind == "U":
            return {"kind": "strings", "shape": array.shape, "items": array.ravel().tolist()}
        if array.dtype.kind not in "biuf":
            raise _unsaveable(owner, f"it holds an array of {array.dtype}, not of real numbers or strings")
        key = str(len(self.arrays))
        self.arrays[key] = np.asarray(array, order="C")
        return {"kind": "array", "key": key}

    def _model(self, model: Model) -> Node:
        kind = type(model)
        if type(model) is Relabelled:
            return self._model(model.model)
        state = model.state()
        if state is not None and model.origin is not None:
            return self._trained(model.origin, state, kind)
        if state is not None and _is_built_in(kind):
            raise _unsaveable(kind, "its backbone is not known: fit it through nb.Trainer")
        if not is_dataclass(model):
            raise _unsaveable(kind, "it is no dataclass, nor a backbone's model with a state()")
        if kind.__qualname__ != kind.__name__:
            raise _unsaveable(kind, "its class is not defined at the top level of a file")
        name = {"class": kind.__name__, "built_in": _is_built_in(kind)}
        return {"kind": "composed", **name, "fields": self._fields(model, kind)}

    def _trained(self, origin: Origin, state: State, owner: type) -> Node:
        if flaw := why_unsaveable(origin.base):
            raise _unsaveable(owner, flaw)
        return {
            "kind": "trained",
            "backbone": origin.base.name,
            "task": next(iter(origin.base.tasks), None),
            "parameters": _parameters(origin.base),
            "subset": origin.subset and asdict(origin.subset),
            "state": {name: self._array(np.asarray(value), owner) for name, value in state.items()},
        }

    def _fields(self, thing: Any, owner: type) -> Node:
        kind, values = type(thing), {each.name: getattr(thing, each.name) for each in fields(thing)}
        try:
            rebuilt = _build(kind, values)
        except TypeError:
            raise _unsaveable(owner, f"{kind.__name__}() does not take its fields") from None
        for name in getattr(thing, "__dict__", {}).keys() - getattr(rebuilt, "__dict__", {}).keys() - {"origin", CARD}:
            if not isinstance(getattr(kind, name, None), cached_property):
                raise _unsaveable(owner, f"'{name}' is not a field of {kind.__name__}")
        return {name: self.node(value, owner) for name, value in values.items()}


@dataclass
class Reader:
    arrays: dict[str, np.ndarray]
    backbones: Sequence[Backbone]
    plugin_files: Sequence[Path]
    moved: Mapping[str, str] = field(default_factory=dict)
    """Where the folders that backbones' parameters name are now."""

    def value(self, node: Any, owner: type) -> Any:
        """`owner` is the class of the model that holds the value."""
        match node:
            case list():
                return [self.value(each, owner) for each in node]
            case {"kind": "tuple"}:
                return tuple(self.value(node["items"], owner))
            case {"kind": "dict"}:
                return dict(self.value(node["items"], owner))
            case {"kind": "array"}:
                return self.arrays[node["key"]]
            case {"kind": "strings"}:
                return np.array(node["items"], dtype=str).reshape(node["shape"])
            case {"kind": "scalar"}:
                return self.value(node["array"], owner)[()]
            case {"kind": "bytes"}:
                return self.value(node["array"], owner).tobytes()
            case {"kind": "task"}:
                return TASKS[node["name"]]
            case {"kind": "trained"}:
                return self._trained(node)
            case {"kind": "composed"}:
                kind = self._model_class(node["class"], node["built_in"])
                return _build(kind, self._values(node["fields"], kind))
            case {"kind": "record"}:
                return _build(_records_of(owner)[node["class"]], self._values(node["fields"], owner))
            case dict():
                raise KeyError(node["kind"])
        return node

    def _values(self, nodes: Node, owner: type) -> dict[str, Any]:
        return {name: self.value(node, owner) for name, node in nodes.items()}

    def _trained(self, node: Node) -> Model:
        name, task = node["backbone"], node["task"]
        known = [each for each in self.backbones if each.name == name and (task is None or each.works_on(task))]
        if not known:
            raise UsageError(f"it needs the backbone {name!r}: {NAME_THE_PLUGIN}")
        defaults = _parameters(known[0])
        changed = {key: value for key, value in node["parameters"].items() if (key, value) not in defaults.items()}
        changed |= {key: self.moved.get(value, value) for key, value in changed.items() if isinstance(value, str)}
        origin = Origin(configure(known[0], changed), node["subset"] and RelevantSubset(**node["subset"]))
        model = origin.backbone().restore(self._values(node["state"], Model))
        vars(model)["origin"] = origin
        return model

    def _model_class(self, name: str, built_in: bool) -> type:
        """Among the classes that are already imported. A user's class never stands in for a built-in one."""
        named = {kind for kind in _subclasses(Model) if kind.__name__ == name and is_dataclass(kind)}
        found = [kind for kind in named if _is_current(kind) and _is_built_in(kind) == built_in]
        passed = {file for each in self.plugin_files for file in module_files(sys.modules[module_name(each)])}
        found = [kind for kind in found if _file_of(kind) in passed] or found
        if not found:
            raise UsageError(f"it needs the model class {name!r}: {NAME_THE_PLUGIN}")
        if len(found) > 1:
            files = " and ".join(sorted(str(_file_of(kind)) for kind in found))
            raise UsageError(f"it needs the model class {name!r}, which both {files} define: load only one")
        return found[0]


def why_unsaveable(backbone: Backbone) -> str:
    """Empty if nothing that is known before training keeps its models from being saved."""
    try:
        _parameters(backbone)
    except TypeError:
        return f"the parameters of {backbone.name} are not plain values"
    return ""


def _unsaveable(kind: type, reason: str) -> Unsupported:
    return Unsupported(f"{kind.__name__} cannot be saved: {reason}")


def _parameters(backbone: Backbone) -> dict[str, Any]:
    """As they read once they have been JSON."""
    return json.loads(json.dumps(backbone.parameters(), default=fspath))


def _build(kind: Any, values: dict[str, Any]) -> Any:
    late = {each.name for each in fields(kind) if not each.init}
    thing = kind(**{name: value for name, value in values.items() if name not in late})
    # Again, since the values have already been through any `__post_init__`.
    for name, value in values.items():
        object.__setattr__(thing, name, value)
    return thing


def _records_of(owner: type) -> dict[str, Any]:
    """The dataclasses that a model of this class may hold."""
    visible = [Channel, RelevantSubset, *getattr(sys.modules.get(owner.__module__), "__dict__", {}).values()]
    return {each.__name__: each for each in visible if isinstance(each, type) and is_dataclass(each)}


def _subclasses(kind: type[Model]) -> Iterator[type]:
    for each in kind.__subclasses__():
        yield each
        yield from _subclasses(each)


def _is_current(kind: type) -> bool:
    """False for a class inside a function, and for one left over from an earlier import of its file."""
    return getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind


def _file_of(kind: type) -> Path:
    return Path(getattr(sys.modules[kind.__module__], "__file__", None) or kind.__module__).resolve()


def _is_built_in(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in _own_packages()


@cache
def _own_packages() -> set[str]:
    return {point.module.partition(".")[0] for point in distribution("noisybench").entry_points}
