"""What frozen encoders make of inputs, computed once and then read from memory-mapped files."""

from __future__ import annotations

import json
import logging
import tempfile
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from noisybench.core.digest import digest
from noisybench.core.storage import atomic, cache_folder, write_text
from noisybench.engine.eviction import evict, mark_used

SHARD_BYTES = 2**26
ALIGNMENT = 64
LOG_EVERY_SECONDS = 15
log = logging.getLogger("noisybench")

Encode = Callable[[list[int]], Sequence[np.ndarray]]
"""From some places in a list of keys to the array of each."""
Batching = Callable[[list[int]], Iterable[list[int]]]

_in_passing: ContextVar[dict[str, dict[str, np.ndarray]] | None] = ContextVar("in_passing", default=None)


@contextmanager
def encoding_in_passing() -> Iterator[None]:
    """Keep what is encoded in memory, until the block ends, and leave the cache on disk alone.

    It is for one part of a large set that is seen once. Cached, such a set would fill the disk and the memory.
    """
    token = _in_passing.set({})
    try:
        yield
    finally:
        _in_passing.reset(token)


def _one_by_one(places: list[int]) -> Iterable[list[int]]:
    return ([place] for place in places)


@dataclass(frozen=True)
class EncodedCache:
    """Arrays by key, where a key is the digest of an input.

    `encoder` must cover all else that decides them: the model's revision, the precision, the encoding code.
    On disk they are in shards: a .bin file of arrays end to end, and a .json file that says where each is.
    """

    encoder: str

    def missing(self, keys: Sequence[str]) -> list[int]:
        """The places of the keys that have no array yet. A repeated key counts once."""
        return _missing(keys, self._stored())

    def arrays(self, keys: Sequence[str], encode: Encode, batching: Batching = _one_by_one) -> list[np.ndarray]:
        """A read-only array per key. The missing ones are cut into batches, which threads encode on all cores."""
        if (by_encoder := _in_passing.get()) is not None:
            held = by_encoder.setdefault(self.encoder, {})
            for place, array in _on_all_cores(encode, batching(_missing(keys, held))):
                array.flags.writeable = False
                held[keys[place]] = array
            return [held[key] for key in keys]
        stored = self._stored()
        if _missing(keys, stored):
            from filelock import FileLock

            folder = self._writable_folder()
            with FileLock(folder / "lock"):
                evict(folder.parent, ".bin")
                stored |= self._stored()  # Another process may have done the work meanwhile.
                todo = _missing(keys, stored)
                encoded = _with_progress(_on_all_cores(encode, batching(todo)), len(todo)) if todo else ()
                for shard in _shards((keys[place], array) for place, array in encoded):
                    stored |= _read_shard(_write_shard(folder, shard))
        return [stored[key] for key in keys]

    def _writable_folder(self) -> Path:
        folder = cache_folder() / "encoded" / digest(self.encoder)
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
        folder = Path(_scratch().name, digest(self.encoder))
        folder.mkdir(exist_ok=True)
        return folder

    def _stored(self) -> dict[str, np.ndarray]:
        stored: dict[str, np.ndarray] = {}
        roots = [cache_folder() / "encoded", *([Path(_scratch().name)] if _scratch.cache_info().currsize else [])]
        for root in roots:
            for index in sorted((root / digest(self.encoder)).glob("[!.]*.json")):
                with suppress(OSError, ValueError, TypeError):  # A damaged or evicted shard counts as absent.
                    stored |= _read_shard(index)
                    mark_used(index.with_suffix(".bin"))
        return stored


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """Stands in for a read-only cache until the process ends."""
    return tempfile.TemporaryDirectory(prefix="noisybench-")


def _missing(keys: Sequence[str], stored: dict[str, np.ndarray]) -> list[int]:
    return sorted({key: place for place, key in enumerate(keys) if key not in stored}.values())


def _on_all_cores(encode: Encode, batches: Iterable[list[int]]) -> Iterator[tuple[int, np.ndarray]]:
    """Each place with its array. Only a few batches are under way, so memory stays bounded and Ctrl-C is quick."""
    from concurrent.futures import Future, ThreadPoolExecutor

    from loky import cpu_count

    cores = cpu_count()
    under_way: deque[tuple[list[int], Future]] = deque()

    def oldest() -> Iterator[tuple[int, np.ndarray]]:
        places, future = under_way.popleft()
        return zip(places, future.result(), strict=True)

    with ThreadPoolExecutor(cores) as pool:
        for batch in batches:
            under_way.append((batch, pool.submit(encode, batch)))
            if len(under_way) >= 2 * cores:
                yield from oldest()
        while under_way:
            yield from oldest()


def _with_progress(encoded: Iterable[tuple[int, np.ndarray]], total: int) -> Iterator[tuple[int, np.ndarray]]:
    logged = time.monotonic()
    for done, each in enumerate(encoded, start=1):
        yield each
        if time.monotonic() - logged > LOG_EVERY_SECONDS:
            log.info("encoded %s of %s", f"{done:,}", f"{total:,}")
            logged = time.monotonic()


def _shards(encoded: Iterable[tuple[str, np.ndarray]]) -> Iterator[dict[str, np.ndarray]]:
    shard: dict[str, np.ndarray] = {}
    size = 0
    for key, array in encoded:
        shard[key] = array
        size += array.nbytes
        if size >= SHARD_BYTES:
            yield shard
            shard, size = {}, 0
    if shard:
        yield shard


def _write_shard(folder: Path, arrays: dict[str, np.ndarray]) -> Path:
    """Returns its index, which is written last."""
    index, places = folder / f"{uuid.uuid4().hex}.json", {}
    with atomic(index.with_suffix(".bin")) as temporary, temporary.open("wb") as file:
        for key, array in arrays.items():
            places[key] = [array.shape, array.dtype.str, file.tell()]
            file.write(array.tobytes())
            file.write(bytes(ALIGNMENT - file.tell() % ALIGNMENT))
    write_text(index, json.dumps(places))
    return index


@lru_cache(maxsize=512)
def _read_shard(index: Path) -> dict[str, np.ndarray]:
    content = np.memmap(index.with_suffix(".bin"), mode="r")
    arrays = {}
    for key, (shape, dtype, offset) in json.loads(index.read_bytes()).items():
        # frombuffer, unlike ndarray, refuses to make Python objects of the bytes.
        arrays[key] = np.frombuffer(content, dtype, count=int(np.prod(shape)), offset=offset).reshape(shape)
    return arrays
