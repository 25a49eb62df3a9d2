"""A model as a folder: its arrays in a safetensors file, and all else in JSON. `model_tree.py` has the JSON's shape.

Beside the model, the JSON may have its `card`, and `folders`: for each local folder that a backbone's parameter
names, the way there from the model's own.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from noisybench.core.errors import DataMissing, Unsupported, UsageError
from noisybench.core.model import Model
from noisybench.core.plugins import Backbone
from noisybench.engine.model_tree import CARD, Reader, Writer
from noisybench.engine.registry import Registry
from noisybench.formats.output import check_places, replacing
from noisybench.formats.predicting.card import ModelCard
from noisybench.tasks import TASKS

FORMAT = 1
TREE, ARRAYS = "model.json", "arrays.safetensors"


def save_model(model: Model, folder: str | Path, force: bool = False) -> None:
    """Write any method's model, whole or not at all. `force` replaces a model that was saved there before.

    Raises Unsupported, with the reason, if the model is not made of things that can be stored as plain data.
    """
    folder = Path(folder)
    files = files_of(model, folder)
    check_model_folder(folder, [], force)
    with replacing(folder) as made:
        made.mkdir()
        for name, content in files.items():
            (made / name).write_bytes(content)


def check_model_folder(folder: Path, others: Sequence[Path], force: bool) -> None:
    """It may be an empty one. It must be clear of the `others`."""
    is_empty = folder.is_dir() and not any(folder.iterdir())
    check_places([folder], others, force or is_empty)


def load_model(folder: str | Path, plugins: str | Path | Iterable[str | Path] = ()) -> Model:
    """A model that `save_model` wrote. `plugins` are the files that define its backbone or its class, if any do.

    Nothing is unpickled, and nothing that the folder names is imported.
    """
    # A later format may have other files. Its number is what the user must hear of.
    try:
        names = [TREE, ARRAYS] if Path(folder, ARRAYS).exists() else [TREE]
        files = {name: Path(folder, name).read_bytes() for name in names}
    except OSError as error:
        raise UsageError(f"{folder} is not a saved model: {error.filename}: {error.strerror}") from None
    registry = Registry([plugins] if isinstance(plugins, str | Path) else plugins)
    try:
        return model_of(files, registry.all(Backbone), registry.files, Path(folder))
    except UsageError as error:
        raise type(error)(f"{folder}: {error}") from error


def files_of(model: Model, folder: Path | None = None) -> dict[str, bytes]:
    """The content of a model's folder, by file name."""
    from safetensors.numpy import save

    if not isinstance(model, Model):
        raise UsageError(f"only an nb.Model can be saved, not a {type(model).__name__}")
    writer = Writer()
    try:
        tree = writer.node(model, type(model))
    except RecursionError:
        raise Unsupported(f"{type(model).__name__} cannot be saved: it holds itself") from None
    arrays = save(writer.arrays)
    content: dict[str, Any] = {"format": FORMAT, "arrays_sha256": sha256(arrays).hexdigest()}
    if card := vars(model).get(CARD):
        content["card"] = card.as_json()
    if folder and (named := {name for part in trained_parts(model) for name in _local_folders(part)}):
        content["folders"] = {name: _way_to(name, folder) for name in sorted(named)}
    content["model"] = tree
    return {TREE: json.dumps(content, indent=1).encode() + b"\n", ARRAYS: arrays}


def _local_folders(trained: Model) -> list[str]:
    """The parameters' values that name the folder of its pretrained model."""
    assert trained.origin is not None
    backbone = trained.origin.base
    names = [each for each in backbone.parameters().values() if isinstance(each, str) and _expanded(each).is_dir()]
    with suppress(DataMissing):
        return [name for name in names if _expanded(name) == backbone.locate(download=False)]
    return []


def _expanded(name: str) -> Path:
    return Path(name).expanduser().absolute()


def _way_to(name: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(_expanded(name).resolve(), folder.resolve())).as_posix()
    except ValueError:  # They are on different drives.
        return _expanded(name).as_posix()


def model_of(
    files: dict[str, bytes], backbones: Sequence[Backbone], plugin_files: Sequence[Path] = (), folder: Path = Path()
) -> Model:
    """The inverse of `files_of`."""
    from safetensors.numpy import load

    try:
        content = json.loads(files[TREE])
        if content["format"] != FORMAT:
            raise UsageError(
                f"it has format {content['format']!r}, and this release reads {FORMAT}: upgrade noisybench"
            )
        if ARRAYS not in files:
            raise UsageError(f"its {ARRAYS} is missing: copy the whole folder")
        if content["arrays_sha256"] != sha256(files[ARRAYS]).hexdigest():
            raise UsageError(f"its {ARRAYS} is damaged, or is another model's")
        places = {name: (folder / way).resolve() for name, way in content.get("folders", {}).items()}
        moved = {name: str(place) for name, place in places.items() if place.is_dir()}
        model = Reader(load(files[ARRAYS]), backbones, plugin_files, moved).value(content["model"], Model)
        card = ModelCard.from_json(content["card"]) if "card" in content else None
    except UsageError:
        raise
    except Exception as error:  # A backbone's `restore` may raise anything at a state that it did not write.
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise UsageError(f"its {TREE} is damaged, or does not fit today's plugins ({cause})") from error
    if not isinstance(model, Model):
        raise UsageError(f"its {TREE} holds no model")
    return with_card(model, card) if card else model


def with_card(model: Model, card: ModelCard) -> Model:
    # Not a plain assignment: the model may be a frozen dataclass.
    vars(model)[CARD] = card
    return model


def card_of(model: Model) -> ModelCard:
    """A model that did not come from `correct` has none, but its backbone's models tell the task and the classes."""
    if CARD not in vars(model):
        for part in trained_parts(model):
            tasks, classes = part.origin.base.tasks if part.origin else (), (part.state() or {}).get("classes")
            if len(tasks) == 1 and classes is not None:
                return card_of(with_card(model, ModelCard.by_trying(model, TASKS[tasks[0]], tuple(classes.tolist()))))
        raise UsageError("the model does not say its task and classes: save one with `correct --save-model`")
    return vars(model)[CARD]


def trained_parts(value: Any) -> Iterator[Model]:
    """The backbones' models that a model is made of."""
    if isinstance(value, Model) and value.origin:
        yield value
    elif isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from trained_parts(each)
    elif isinstance(value, Model) and is_dataclass(value):
        yield from trained_parts([getattr(value, each.name) for each in fields(value)])
