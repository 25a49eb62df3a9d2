"""A benchmark suite for learning from noisy structured labels. This module is the public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from noisybench.core.choosing import Gain, gold_folds
from noisybench.core.compiling import compiled
from noisybench.core.corpus import Corpus
from noisybench.core.digest import digest
from noisybench.core.errors import DataMissing, Unsupported, UsageError, unknown
from noisybench.core.groups import folds
from noisybench.core.inputs import Document, Images, Sentences, Vocabulary
from noisybench.core.model import Channel, Inference, Model, State
from noisybench.core.plugins import (
    Backbone,
    Corruption,
    Dataset,
    Loss,
    Method,
    Needs,
    Origin,
    Preparation,
    Problem,
    RelevantSubset,
    Training,
)
from noisybench.core.result import Relabelled, Result, probability_of
from noisybench.core.samples import IGNORE, Samples, concat
from noisybench.core.stepping import Batch, Stepper
from noisybench.core.storage import atomic, cache_folder
from noisybench.core.task import Neighbourhood, Scores, Task, confusion
from noisybench.core.trainer import Trainer
from noisybench.core.voting import vote
from noisybench.engine.code import source_fingerprint
from noisybench.engine.cores import side_by_side
from noisybench.engine.download import Download, data_folders
from noisybench.engine.encoded_cache import EncodedCache
from noisybench.engine.hookspecs import hookimpl
from noisybench.formats.contents import Contents, Details
from noisybench.formats.format import Format
from noisybench.formats.images.files import read_image
from noisybench.formats.images.files.pillow import open_image
from noisybench.formats.location import Location
from noisybench.formats.output import replacing
from noisybench.formats.source import Part, ReadOptions, Source
from noisybench.tasks import CLASSIFICATION, SEGMENTATION, TAGGING
from noisybench.tasks.segmentation.task import masks_of
from noisybench.tasks.tagging.spans import Spans, bio_classes, entity_types

if TYPE_CHECKING:
    from noisybench.commands.apply import Applied, apply
    from noisybench.commands.cache import CacheUsage, cache
    from noisybench.commands.catalogue import Entry, data, list_plugins
    from noisybench.commands.check import check
    from noisybench.commands.compare import Comparison, compare
    from noisybench.commands.convert import Conversion, convert
    from noisybench.commands.correct import Correction, correct
    from noisybench.commands.corrupt import corrupt
    from noisybench.commands.diff import diff
    from noisybench.commands.leaderboard import leaderboard
    from noisybench.commands.predict import Prediction, predict
    from noisybench.commands.read import read
    from noisybench.commands.results import latex_table, results
    from noisybench.commands.run import RunSummary, run
    from noisybench.commands.score import score
    from noisybench.commands.select import Selection, select
    from noisybench.commands.verify import Verdict, verify
    from noisybench.curation.estimate import Estimate
    from noisybench.curation.intervals import Interval
    from noisybench.engine.saved_model import load_model, save_model
    from noisybench.engine.store import Record
    from noisybench.formats.matching import labels_from, match_inputs
    from noisybench.testing import Outcome

# These load on first use, so that importing a plugin stays quick.
_LAZY = {
    "commands.apply": ("Applied", "apply"),
    "commands.cache": ("CacheUsage", "cache"),
    "commands.catalogue": ("Entry", "data", "list_plugins"),
    "commands.check": ("check",),
    "commands.compare": ("Comparison", "compare"),
    "commands.convert": ("Conversion", "convert"),
    "commands.correct": ("Correction", "correct"),
    "commands.corrupt": ("corrupt",),
    "commands.diff": ("diff",),
    "commands.leaderboard": ("leaderboard",),
    "commands.results": ("latex_table", "results"),
    "commands.predict": ("Prediction", "predict"),
    "commands.read": ("read",),
    "commands.run": ("RunSummary", "run"),
    "commands.score": ("score",),
    "commands.select": ("Selection", "select"),
    "commands.verify": ("Verdict", "verify"),
    "engine.saved_model": ("load_model", "save_model"),
    "engine.store": ("Record",),
    "curation.estimate": ("Estimate",),
    "curation.intervals": ("Interval",),
    "formats.matching": ("labels_from", "match_inputs"),
    "testing": ("Outcome",),
}

__all__ = [  # noqa: RUF022
    # Data
    "IGNORE", "Corpus", "Document", "Images", "Samples", "Sentences", "Vocabulary", "concat", "folds", "vote",
    # Tasks
    "CLASSIFICATION", "SEGMENTATION", "TAGGING", "Neighbourhood", "Scores", "Spans", "Task",
    "bio_classes", "confusion", "entity_types", "masks_of",
    # Plugins
    "Backbone", "Corruption", "Dataset", "Format", "Method", "hookimpl",
    # For formats
    "Contents", "Details", "Location", "Part", "Source",
    # What a method meets
    "Batch", "Channel", "Gain", "Inference", "Loss", "Model", "Problem", "Relabelled", "RelevantSubset", "Result",
    "Stepper", "Trainer", "gold_folds", "probability_of", "side_by_side",
    # For backbones
    "EncodedCache", "Needs", "Origin", "Preparation", "State", "Training", "compiled", "digest", "source_fingerprint",
    # Files
    "Download", "ReadOptions", "atomic", "cache_folder", "data_folders", "load_model", "open_image", "read",
    "read_image", "replacing", "save_model", "labels_from", "match_inputs",
    # Errors
    "DataMissing", "Unsupported", "UsageError", "unknown",
    # Commands
    "cache", "check", "compare", "correct", "corrupt", "data", "diff", "leaderboard", "list_plugins", "results", "run",
    "apply", "convert", "predict", "score", "select", "verify", "latex_table",
    # What commands return
    "CacheUsage", "Comparison", "Correction", "Entry", "Outcome", "Record", "RunSummary", "Verdict",
    "Applied", "Conversion", "Estimate", "Interval", "Prediction", "Selection",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for home, names in _LAZY.items():
        if name in names:
            return getattr(import_module(f"noisybench.{home}"), name)
    raise AttributeError(f"module 'noisybench' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
