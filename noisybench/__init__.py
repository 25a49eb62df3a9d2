"""A benchmark suite for learning from noisy structured labels. This module is the public API."""

from importlib import import_module
from typing import Any

from noisybench.digest import digest
from noisybench.download import Download, data_folders
from noisybench.engine.source import source_fingerprint
from noisybench.errors import DataMissing, Unsupported, UsageError, unknown
from noisybench.formats.pixels import open_image
from noisybench.hookspecs import hookimpl
from noisybench.inputs import Images, Sentences, Vocabulary
from noisybench.kinds import Backbone, Corpus, Corruption, Dataset, Loss, Method, Problem, RelevantSubset, Training
from noisybench.model import Channel, Inference, Model, Relabelled, State
from noisybench.samples import IGNORE, Samples, concat
from noisybench.storage import atomic, cache_folder
from noisybench.tasks import CLASSIFICATION, SEGMENTATION, TAGGING
from noisybench.tasks.base import Neighbourhood, confusion
from noisybench.tasks.segmentation import masks_of
from noisybench.tasks.tagging import Spans, bio_classes, entity_types

# The commands load on first use, so that importing a plugin stays quick.
_COMMANDS = {
    "run": "run",
    "leaderboard": "leaderboard",
    "results": "results",
    "list_plugins": "catalogue",
    "data": "catalogue",
}


def __getattr__(name: str) -> Any:
    if name in _COMMANDS:
        return getattr(import_module(f"noisybench.commands.{_COMMANDS[name]}"), name)
    raise AttributeError(f"module 'noisybench' has no attribute '{name}'")
