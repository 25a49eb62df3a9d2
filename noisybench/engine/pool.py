"""Running jobs in local worker processes. No socket is opened."""

import os
import signal
import threading
import time
import uuid
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import loky
import psutil

Result = TypeVar("Result", covariant=True)
Value = TypeVar("Value")
WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # glibc otherwise hands each training step's large tensors back to the system, and faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    # loky would take a loaded dataset for a leak, and restart the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}


class Work(Protocol[Result]):
    """What is sent to a worker, such as a cell's `Job`."""

    def run(self) -> Result: ...

    def failed(self, note: str) -> Result: ...


_shared_values: dict[str, Any] = {}


@dataclass(frozen=True)
class Shared(Generic[Value]):
    """A job holds this in place of a large value, which each worker is sent only once."""

    key: str

    @property
    def value(self) -> Value:
        return _shared_values[self.key]


@contextmanager
def shared_with_workers(value: Value) -> Iterator[Shared[Value]]:
    key = uuid.uuid4().hex
    _shared_values[key] = value
    try:
        yield Shared(key)
    finally:
        del _shared_values[key]


def _receive(values: dict[str, Any]) -> None:
    _shared_values.update(values)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the run, keep plugins' prints out of its results, and end when it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)

    def watch() -> None:
        while psutil.Process().ppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.3)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def new_worker() -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(),), env=WORKER_ENVIRONMENT)


def _worker_for_jobs() -> loky.ProcessPoolExecutor:
    worker = new_worker()
    if _shared_values:
        # Not through the initializer, which would make the workers start one after the other.
        worker.submit(_receive, dict(_shared_values))
    return worker


def run_locally(jobs: Sequence[Work[Result]], workers: int) -> Generator[tuple[int, Result]]:
    """Yield (the job's index, its record) as they finish.

    Each worker has an executor of its own, so one that dies takes only its own cell along. That cell gets a
    second try.
    """
    waiting, retried = deque(range(len(jobs))), set()
    idle = [_worker_for_jobs() for _ in range(min(workers, len(jobs)))]
    running: dict[Future, tuple[int, loky.ProcessPoolExecutor]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                index = waiting.popleft()
                # Idle until it is running, so that Ctrl-C between these lines still shuts it down.
                running[_submit(idle[-1], jobs[index])] = index, idle[-1]
                idle.pop()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                index, worker = running.pop(future)
                died = isinstance(future.exception(), BrokenExecutor)
                idle.append(_worker_for_jobs() if died else worker)
                if not died:
                    yield index, future.result()
                elif index in retried:
                    yield index, jobs[index].failed("its worker died twice: out of memory?")
                else:
                    retried.add(index)
                    waiting.append(index)
    finally:
        for worker in (*idle, *(worker for _, worker in running.values())):
            worker.shutdown(kill_workers=True)


def _submit(worker: loky.ProcessPoolExecutor, job: Work) -> Future:
    """A worker that died while idle fails like one that died at work."""
    try:
        return worker.submit(job.run)
    except BrokenExecutor as error:
        future: Future = Future()
        future.set_exception(error)
        return future
