from pathlib import Path

import pandas as pd

from noisybench.commands.arguments import stores_in

COLUMNS = ["suite", "profile", "row", "backbone", "method", "seed", "metric", "value"]


def results(out: str | Path = "leaderboards") -> pd.DataFrame:
    """Every score that is not stale, of every profile and backbone. `clean` is listed as a method."""
    records = (record for store in stores_in(out) for record in store.current().values())
    lines = [
        (record.suite, record.profile, *record.key, metric, value)
        for record in records
        for metric, value in record.scores.items()
    ]
    return pd.DataFrame(lines, columns=COLUMNS)


def as_latex(scores: pd.DataFrame) -> str:
    """A booktabs table of means and deviations for each suite, profile, backbone and metric."""
    from tabulate import tabulate

    def cell(values: pd.Series) -> str:
        return f"{values.mean():.3f}" + (f" ± {values.std():.3f}" if len(values) > 1 else "")

    tables = []
    for names, group in scores.groupby(["suite", "profile", "backbone", "metric"], sort=False):
        cells = group.groupby(["method", "row"])["value"].agg(cell).unstack(fill_value="")
        table = tabulate(cells, "keys", "latex_booktabs", disable_numparse=True).replace("±", r"$\pm$")
        tables.append(f"% {', '.join(map(str, names))}\n{table}\n")
    return "\n".join(tables)
