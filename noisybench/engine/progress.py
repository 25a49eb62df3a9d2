"""Progress with the time left, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

LOG_EVERY_SECONDS = 20


@contextmanager
def progress(total: int, shown: bool) -> Iterator[Callable[[str], None]]:
    """Yields the function to call with each finished cell's name. A terminal gets a bar, a log gets lines."""
    console = Console(stderr=True, quiet=not shown)
    columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False))
    began = logged = time.monotonic()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=total)

        def advance(name: str) -> None:
            nonlocal logged
            done, now = int(bar.tasks[0].completed) + 1, time.monotonic()
            text = f"about {timedelta(seconds=round((now - began) / done * (total - done)))} left ({name})"
            bar.update(task, advance=1, description=text)
            if not console.is_terminal and now - logged > LOG_EVERY_SECONDS:
                console.print(f"{done}/{total} cells, {text}", markup=False, highlight=False, soft_wrap=True)
                logged = now

        yield advance
