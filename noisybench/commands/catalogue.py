"""What is installed, and which data is at hand."""

import inspect
import logging
from dataclasses import dataclass

from noisybench.commands.arguments import Names, as_list
from noisybench.core.errors import DataMissing
from noisybench.core.plugins import Dataset, Plugin
from noisybench.engine.availability import locate_data
from noisybench.engine.registry import KINDS, Registry
from noisybench.engine.suite_file import read_own_table
from noisybench.protocol import experiment

log = logging.getLogger("noisybench")


@dataclass(frozen=True)
class Entry:
    """A suite or a plugin, as `list` shows it. No `tasks` means all of them."""

    kind: str
    name: str
    tasks: tuple[str, ...]
    summary: str
    parameters: dict[str, object]


def _summary(plugin: Plugin) -> str:
    text = inspect.getdoc(plugin) or ""
    # A dataclass with no docstring is given its signature as one.
    return "" if text.startswith(f"{type(plugin).__name__}(") else " ".join(text.partition("\n\n")[0].split())


def list_plugins(plugins: Names = ()) -> list[Entry]:
    """Every suite, dataset, corruption, backbone, method and format, with those in the `plugins` files."""
    registry = Registry(as_list(plugins))
    titles = {name: read_own_table(path).get("title", "") for name, path in registry.suites.items()}
    return [Entry("suite", name, (), title, {}) for name, title in titles.items()] + [
        Entry(label, plugin.name, plugin.tasks, _summary(plugin), plugin.parameters())
        for kind, label in KINDS.items()
        for plugin in registry.all(kind)
    ]


def data(name: str | None = None, plugins: Names = ()) -> dict[str, str]:
    """Whether each dataset is at hand, or how to get it. With a `name`, download that one if needed, and verify it."""
    registry = Registry(as_list(plugins))
    if name is None:
        return {dataset.name: _state(dataset) for dataset in registry.all(Dataset) if dataset.tasks}
    dataset = registry.get(Dataset, name)
    if dataset.terms:
        log.warning("the terms of %s restrict its use. %s", dataset.name, dataset.terms)
    dataset.locate()
    corpus = experiment.load_verified(dataset)
    sizes = ", ".join(f"{len(samples):,} {partition}" for partition, samples in corpus.partitions.items())
    return {name: f"{_state(dataset)}; samples: {sizes}; checksum {corpus.checksum}"}


def _state(dataset: Dataset) -> str:
    try:
        found = locate_data(dataset, download=False)
    except DataMissing as missing:
        return f"missing: {missing}"
    return "ready, with no download" if found is None else f"ready in {found}"
