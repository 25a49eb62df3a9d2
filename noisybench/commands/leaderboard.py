from pathlib import Path

from noisybench.commands.arguments import stores_in
from noisybench.report.site import publish


def leaderboard(out: str | Path = "leaderboards", *, check: bool = False, pdf: bool = False) -> list[Path]:
    """Write the pages and figures from the records, and return those that were out of date.

    With `check`, write nothing. Nothing is trained either way. With `pdf`, each figure is also written as a PDF.
    """
    folders = dict.fromkeys(store.folder for store in stores_in(out))
    return [path for folder in folders for path in publish(folder, write=not check, pdf=pdf)]
