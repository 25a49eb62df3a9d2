from pathlib import Path

from noisybench.engine.store import Store
from noisybench.errors import UsageError
from noisybench.report.site import publish


def stores_in(out: str | Path) -> list[Store]:
    if not (stores := list(Store.find(Path(out)))):
        raise UsageError(f"{out} has no results: make some with `noisybench run`, or name their folder with --out")
    return stores


def leaderboard(out: str | Path = "leaderboards", *, check: bool = False) -> list[Path]:
    """Write the pages and figures from the records, and return those that were out of date.

    With `check`, write nothing. Nothing is trained either way.
    """
    folders = dict.fromkeys(store.folder for store in stores_in(out))
    return [path for folder in folders for path in publish(folder, write=not check)]
