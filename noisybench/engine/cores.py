"""Using all cores within one command, with results that do not depend on their number.

A command says how many it may use with `using_cores`, and for which backbone with `sharing_work`. Inside that,
`side_by_side` has helpers. Anywhere else, such as in a worker of `noisybench run`, it is a plain loop.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from noisybench.core.plugins import Backbone

if TYPE_CHECKING:
    from noisybench.engine.team import Team

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
THREADS = "threads"
"""In a backbone's `supports`: several threads can train and predict with it at once, and gain by that."""
CORE_LIMIT = "LOKY_MAX_CPU_COUNT"
"""`loky.cpu_count` obeys this variable, and so do the encoders and every worker process."""

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_most_jobs: ContextVar[int | None] = ContextVar("most_jobs", default=None)
_team: ContextVar[Team | None] = ContextVar("team", default=None)


def side_by_side(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Generator[Outcome]:
    """Like `map`, but on several cores where a command has some to spare. Outcomes and errors come in order.

    A call may run in another thread or process, so it must change nothing that it is given, and draw from no shared
    random generator. Only a few items are taken ahead, so they may be the chunks of a set of any size.
    """
    team = _team.get()
    yield from team.map(function, items) if team else map(function, items)


def expect_calls(count: int) -> None:
    """Start the helpers for so many calls side by side now, so that they are ready when the calls come."""
    if team := _team.get():
        team.hire(count - 1)


@contextmanager
def using_cores(jobs: int | None) -> Iterator[None]:
    """What a command's `--jobs` does. None leaves it to the cores and the free memory."""
    if jobs is None:
        yield
        return
    token, before = _jobs.set(jobs), os.environ.get(CORE_LIMIT)
    os.environ[CORE_LIMIT] = str(jobs)
    try:
        yield
    finally:
        _jobs.reset(token)
        if before is None:
            del os.environ[CORE_LIMIT]
        else:
            os.environ[CORE_LIMIT] = before


@contextmanager
def saving_memory(most_jobs: int | None) -> Iterator[None]:
    """Unless `--jobs` says otherwise, share work among at most so many, however much memory is free."""
    token = _most_jobs.set(most_jobs)
    try:
        yield
    finally:
        _most_jobs.reset(token)


@contextmanager
def sharing_work(
    backbones: Sequence[Backbone], plugin_files: Sequence[Path] = (), allow_threads: bool = True
) -> Iterator[None]:
    """Give `side_by_side` helpers for work with these backbones.

    They are processes, unless all the backbones support threads. The networks cannot: a fit seeds torch's one
    generator, from which another thread would draw too.
    """
    from threadpoolctl import threadpool_limits

    from noisybench.engine.capacity import default_jobs
    from noisybench.engine.helpers import Processes, Threads
    from noisybench.engine.team import Team

    needs = [backbone.needs() for backbone in backbones]
    with_room = default_jobs(needs)
    jobs = _jobs.get() or min(with_room, _most_jobs.get() or with_room)
    in_threads = allow_threads and all(THREADS in backbone.supports for backbone in backbones)
    helpers = Threads() if in_threads else Processes(backbones, plugin_files)
    # The order of a BLAS library's sums follows its threads. scipy has its own, which must be loaded to be limited.
    import_module("scipy.linalg")
    with threadpool_limits(1, user_api="blas"), closing(Team(helpers, jobs - 1)) as team:
        token = _team.set(team if jobs > 1 else None)
        try:
            yield
        finally:
            _team.reset(token)
