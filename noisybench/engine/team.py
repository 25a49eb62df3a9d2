"""Sharing calls between the calling thread and its helpers.

The caller works through the calls itself, and each helper takes some once it is ready. So nobody waits for a process
to start, and a small job is over before one does.
"""

from __future__ import annotations

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from itertools import chain, islice
from queue import SimpleQueue
from typing import Any

from noisybench.engine.helpers import Helpers

CALLS_PER_CORE = 2
"""So many calls are waiting, under way or done but not yet handed over. That bounds their memory."""
WAKE_SECONDS = 0.5
"""On Windows, Ctrl-C does not end a wait."""
log = logging.getLogger("noisybench")


class _HelperFailed(Exception):
    """The caller then makes the call itself, so an error of the function's own comes with its whole traceback."""


@dataclass(eq=False)
class _Call:
    """`packed` is the function and the item as helpers take them, and None if they cannot."""

    item: Any
    packed: tuple[Any, Any] | None
    outcome: Future = field(default_factory=Future)
    claimed: threading.Lock = field(default_factory=threading.Lock)

    def claim(self) -> bool:
        """True for the first who asks."""
        return self.claimed.acquire(blocking=False)

    def make(self, function: Callable[[Any], Any]) -> None:
        try:
            self.outcome.set_result(function(self.item))
        except Exception as error:  # Raised in its turn, since an earlier call may fail too.
            self.outcome.set_exception(error)

    def forget(self) -> None:
        """The helpers' queue may hold on to this call for long."""
        self.item, self.packed, self.outcome = None, None, Future()


class Team:
    """The calling thread, and up to `size` helpers. Each of those has a thread here."""

    def __init__(self, helpers: Helpers, size: int) -> None:
        self.helpers, self.size = helpers, size
        self.first_start = time.monotonic() + helpers.patience
        self.offered: SimpleQueue[_Call | None] = SimpleQueue()
        self.closed = threading.Event()
        self.hired = 0

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        items = iter(items)
        first = list(islice(items, 2))
        items = chain(first, items)
        packed_function = self.helpers.pack(function) if len(first) > 1 else None
        del first
        if packed_function is None:
            yield from map(function, items)
            return
        calls: deque[_Call] = deque()
        try:
            while True:
                for item in islice(items, CALLS_PER_CORE * (self.size + 1) - len(calls)):
                    # The first in line is the caller's own.
                    calls.append(self._offer(packed_function, item) if calls else _Call(item, None))
                if not calls:
                    return
                self.hire(len(calls) - 1)
                yield self._first_outcome(function, calls)
                calls.popleft().forget()
        finally:
            for call in calls:
                if call.claim():
                    call.forget()

    def hire(self, wanted: int) -> None:
        while self.hired < min(wanted, self.size):
            self.hired += 1
            threading.Thread(target=self._help, name="noisybench helper", daemon=True).start()

    def close(self) -> None:
        """A helper process is ended at once. A helper thread finishes the call that it is making, and no other."""
        self.closed.set()
        for _ in range(self.hired):
            self.offered.put(None)
        self.helpers.close()

    def _offer(self, packed_function: Any, item: Any) -> _Call:
        packed_item = self.helpers.pack(item)
        if packed_item is None:
            return _Call(item, None)
        call = _Call(item, (packed_function, packed_item))
        self.offered.put(call)
        return call

    def _first_outcome(self, function: Callable[[Any], Any], calls: deque[_Call]) -> Any:
        first = calls[0]
        while not first.outcome.done():
            if free := next((call for call in calls if call.claim()), None):
                free.make(function)
            else:
                wait([first.outcome], WAKE_SECONDS)
        if isinstance(first.outcome.exception(), _HelperFailed):
            return function(first.item)
        return first.outcome.result()

    def _help(self) -> None:
        """A helper that fails, as when it runs out of memory or an outcome cannot be pickled, takes no more calls."""
        if self.closed.wait(self.first_start - time.monotonic()):
            return
        try:
            with self.helpers.one() as make:
                while (call := self.offered.get()) and not self.closed.is_set():
                    if call.claim():
                        _make_for_caller(call, make)
        except BaseException:
            log.debug("a helper stopped", exc_info=True)


def _make_for_caller(call: _Call, make: Callable[[Any, Any], Any]) -> None:
    assert call.packed is not None
    try:
        call.outcome.set_result(make(*call.packed))
    except BaseException:
        call.outcome.set_exception(_HelperFailed())
        raise
