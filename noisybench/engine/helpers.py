"""The two kinds of helper that a `Team` can have: threads, and processes."""

from __future__ import annotations

import io
import logging
import pickle
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from importlib import import_module
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Protocol

import cloudpickle
import loky
import numpy as np

from noisybench.core.plugins import Backbone
from noisybench.engine.plugin_files import import_files
from noisybench.engine.pool import new_worker

PATIENCE_SECONDS = 1.5
"""About what a process takes to start. Work that is over sooner starts none."""
LARGEST_PARCEL = 2**29
"""Each process gets a copy of what a call holds. A call with more bytes of arrays than this stays with its caller."""
log = logging.getLogger("noisybench")

Make = Callable[[Any, Any], Any]
"""From a packed function and a packed item to the outcome."""


class Helpers(Protocol):
    patience: float
    """The seconds before the first one starts."""

    def pack(self, thing: object) -> Any:
        """As a helper takes it, or None if none can."""

    def one(self) -> AbstractContextManager[Make]:
        """Start a helper, and wait until it is ready."""

    def close(self) -> None: ...


class Threads:
    patience = 0.0

    def pack(self, thing: object) -> tuple[object]:
        return (thing,)

    def one(self) -> AbstractContextManager[Make]:
        return nullcontext(lambda function, item: function[0](item[0]))

    def close(self) -> None:
        pass


@dataclass(frozen=True, eq=False)
class _Parcel:
    """A pickled thing. Its arrays are not copied until it is sent."""

    stream: bytes
    buffers: list[pickle.PickleBuffer]

    def opened(self) -> Any:
        return pickle.loads(self.stream, buffers=self.buffers)


class _BoundedPickler(cloudpickle.Pickler):
    array_bytes = 0

    def reducer_override(self, thing: object) -> Any:
        if isinstance(thing, np.ndarray):
            self.array_bytes += thing.nbytes
            if self.array_bytes > LARGEST_PARCEL:
                raise pickle.PicklingError("it is too large to copy")
        return super().reducer_override(thing)


class Processes:
    def __init__(self, backbones: Sequence[Backbone], plugin_files: Sequence[Path]) -> None:
        self.patience = PATIENCE_SECONDS
        self.backbones, self.plugin_files = backbones, tuple(plugin_files)
        self.workers: list[loky.ProcessPoolExecutor] = []
        self.lock, self.is_closed = threading.Lock(), False

    def pack(self, thing: object) -> _Parcel | None:
        stream, buffers = io.BytesIO(), list[pickle.PickleBuffer]()
        try:
            _BoundedPickler(stream, buffer_callback=buffers.append).dump(thing)
        except Exception:  # A plugin's objects may raise anything when they are pickled.
            log.debug("this work stays in one process", exc_info=True)
            return None
        return _Parcel(stream.getvalue(), buffers)

    @contextmanager
    def one(self) -> Iterator[Make]:
        with self.lock:  # So that `close` sees every process.
            if self.is_closed:
                raise RuntimeError("the work is over")
            self.workers.append(worker := new_worker())
            set_up = worker.submit(_start, self.plugin_files, self.pack(self.backbones), log.getEffectiveLevel())
            warmed_up = worker.submit(_import_like_caller, list(sys.modules.copy()))
        last_function = None

        def make(function: _Parcel, item: _Parcel) -> Any:
            nonlocal last_function
            unless_known, last_function = None if function is last_function else function, function
            outcome, records = worker.submit(_make, unless_known, item).result()
            for record in records:
                logging.getLogger(record.name).handle(record)
            return pickle.loads(outcome)

        try:
            set_up.result()
            warmed_up.result()
            yield make
        finally:
            self._end(worker)

    def close(self) -> None:
        with self.lock:
            self.is_closed = True
        for worker in list(self.workers):
            self._end(worker)

    def _end(self, worker: loky.ProcessPoolExecutor) -> None:
        with self.lock:
            if worker in self.workers:
                self.workers.remove(worker)
                worker.shutdown(kill_workers=True)


# The rest runs in a helper process.
_records: SimpleQueue[logging.LogRecord] = SimpleQueue()
_function: Callable[[Any], Any]


def _start(plugin_files: tuple[Path, ...], backbones: _Parcel, log_level: int) -> None:
    import_files(plugin_files)
    log.setLevel(log_level)
    log.addHandler(QueueHandler(_records))
    for backbone in backbones.opened():
        backbone.environment()  # This loads its libraries, before any call has to wait for that.


def _import_like_caller(modules: list[str]) -> None:
    """The libraries load much on first use: torch takes seconds over its first optimiser."""
    loaded = set(sys.modules)
    for name in modules:
        if name.partition(".")[0] in loaded:
            with suppress(ImportError):  # Some are made at run time.
                import_module(name)


def _make(function: _Parcel | None, item: _Parcel) -> tuple[bytes, list[logging.LogRecord]]:
    """The outcome, and what was logged meanwhile. With no `function`, it is the last one again."""
    global _function
    if function is not None:
        _function = function.opened()
    outcome = cloudpickle.dumps(_function(item.opened()))
    return outcome, [_records.get() for _ in range(_records.qsize())]
