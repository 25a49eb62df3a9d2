"""Progress with the time left, on standard error."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

LOG_EVERY_SECONDS = 20


def seconds_left(total: Mapping[str, int], done: Mapping[str, int], spent: Mapping[str, float]) -> float:
    """Each suite at its own pace, since cells differ a hundredfold. One not yet begun counts as the quickest."""
    pace = {suite: spent[suite] / count for suite, count in done.items()}
    return sum((count - done.get(suite, 0)) * pace.get(suite, min(pace.values())) for suite, count in total.items())


@contextmanager
def progress(suites: Sequence[str]) -> Iterator[Callable[[str, str], None]]:
    """Takes each cell's suite, and yields the function to call with a finished cell's suite and name.

    A terminal gets a bar, and a log gets a line now and then.
    """
    console = Console(stderr=True)
    total, done = Counter(suites), Counter[str]()
    spent: dict[str, float] = defaultdict(float)
    columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False))
    latest = logged = time.monotonic()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=len(suites))

        def advance(suite: str, name: str) -> None:
            nonlocal latest, logged
            done[suite] += 1
            now = time.monotonic()
            spent[suite] += now - latest
            latest = now
            text = f"about {timedelta(seconds=round(seconds_left(total, done, spent)))} left ({name})"
            bar.update(task, advance=1, description=text)
            if not console.is_terminal and now - logged > LOG_EVERY_SECONDS:
                console.out(f"{done.total()}/{len(suites)} cells, {text}", highlight=False)
                logged = now

        yield advance
