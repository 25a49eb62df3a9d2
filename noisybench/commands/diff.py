from pathlib import Path

import pandas as pd

from noisybench.commands.arguments import stores_in
from noisybench.commands.results import results
from noisybench.core.errors import UsageError

CELL = ["suite", "profile", "row", "backbone", "method", "metric"]


def diff(since: str | Path, out: str | Path = "leaderboards") -> pd.DataFrame:
    """The mean scores that differ between `out` and `since`, an older copy of it, with the largest change first."""
    if not Path(since).is_dir():
        raise UsageError(f"{since} is not a folder")
    main = {store.suite: store.read_layout().metrics[0] for store in stores_in(out)}

    def means(folder: str | Path) -> pd.Series:
        scores = results(folder)
        return scores[scores["metric"] == scores["suite"].map(main)].groupby(CELL)["value"].mean()

    after = means(out)
    before = means(since) if any(Path(since).iterdir()) else after.iloc[:0]
    table = pd.DataFrame({"before": before, "after": after})
    table["change"] = table["after"] - table["before"]
    moved = table[table["change"] != 0]
    return moved.sort_values("change", key=abs, ascending=False, kind="stable").reset_index()
