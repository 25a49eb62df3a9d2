"""Running suites, and reading their results."""

from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

import noisybench as nb
from noisybench.cli.options import DEFAULT_OUT, Backbone, Jobs, Methods, Out, Plugins, Rows

if TYPE_CHECKING:
    from noisybench.commands.run import RunSummary

app = Typer()
Suites = Annotated[list[str] | None, Argument(metavar="[SUITE]...", help="Names of suites, or suite files (.toml).")]


@app.command()
def run(
    suites: Suites = None,
    all: Annotated[bool, Option("--all", help="Every suite whose data can be had.")] = False,
    profile: Annotated[str, Option(metavar="NAME", help="The size: quick, standard or paper.")] = "standard",
    rows: Rows = [],
    methods: Methods = [],
    seeds: Annotated[int | None, Option(metavar="N", help="How many seeds. Default: the suite's.")] = None,
    backbone: Backbone = None,
    plugins: Plugins = [],
    jobs: Jobs = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    out: Out = DEFAULT_OUT,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would be trained, and why.")] = False,
    rerun: Annotated[bool, Option("--rerun", help="Train anew, even what is up to date.")] = False,
) -> None:
    """Run benchmark suites, and write their leaderboards.

    A suite is a dataset with some kinds of noise, its rows. Every method is trained on every row, with several seeds.
    Results that are stored and up to date are not trained again. `noisybench list` names the suites and methods.
    """
    summary = nb.run(
        suites or (),
        all=all,
        profile=profile,
        rows=rows,
        methods=methods,
        seeds=seeds,
        backbone=backbone,
        plugins=plugins,
        jobs=jobs,
        scheduler=scheduler,
        out=out,
        dry_run=dry_run,
        rerun=rerun,
    )
    _print_summary(summary, dry_run)
    raise Exit(bool(summary.failed))


def _print_summary(summary: "RunSummary", dry_run: bool) -> None:
    if dry_run:
        for cell, reason in summary.pending:
            print(f"{cell}: {reason}")
    for table in summary.tables.values():
        print(table, end="\n\n")
    for step in dict.fromkeys(summary.unavailable.values()):
        skipped = [name for name, its_step in summary.unavailable.items() if its_step == step]
        print(f"Skipped {', '.join(skipped)}: {step}")
    if summary.published:
        print(f"{summary.published} published records came with the package. To train their cells here, pass --rerun.")
    done = f"{len(summary.pending)} cells to compute" if dry_run else f"{summary.computed} cells computed"
    if summary.failed:
        done += f" ({len(summary.failed)} failed: their records hold the tracebacks)"
    print(f"{done}, {summary.reused} reused, {summary.skipped} skipped.")
    if len(summary.pages) > 1:
        print("Pages:", *dict.fromkeys(page.with_name("README.md") for page in summary.pages))
    elif summary.pages:
        print("Pages:", *summary.pages)


@app.command()
def leaderboard(
    out: Out = DEFAULT_OUT,
    check: Annotated[bool, Option("--check", help="Write nothing, and fail if a page is out of date.")] = False,
    pdf: Annotated[bool, Option("--pdf", help="Also write each figure as a PDF.")] = False,
) -> None:
    """Write the leaderboards from the stored results. Trains nothing."""
    outdated = nb.leaderboard(out, check=check, pdf=pdf)
    for path in outdated:
        print(f"{path} does not match the records" if check else f"Wrote {path}")
    if not outdated:
        print(f"The pages in {out} match the records.")
    raise Exit(check and bool(outdated))


@app.command()
def results(
    suites: Annotated[list[str] | None, Argument(metavar="[SUITE]...", help="Only these suites.")] = None,
    metrics: Annotated[list[str], Option("--metric", metavar="NAME", help="Only this score. Repeatable.")] = [],
    backbone: Annotated[str | None, Option(metavar="NAME", help="Only this backbone.")] = None,
    profile: Annotated[str | None, Option(metavar="NAME", help="Only this profile.")] = None,
    out: Out = DEFAULT_OUT,
    format: Literal["csv", "json", "latex"] = "csv",
) -> None:
    """Print the stored scores, or a table of them for a paper."""
    wanted: dict[str, Any] = {"suites": suites or (), "metrics": metrics, "backbone": backbone, "profile": profile}
    if format == "latex":
        print(nb.latex_table(out, **wanted))
    elif format == "json":
        print(nb.results(out, **wanted).to_json(orient="records"))
    else:
        print(nb.results(out, **wanted).to_csv(index=False, lineterminator="\n"), end="")


@app.command()
def diff(since: Annotated[Path, Argument(help="An older copy of the results folder.")], out: Out = DEFAULT_OUT) -> None:
    """Show the scores that differ from an older copy, as Markdown."""
    from noisybench.report.markdown import table, text

    def cell(value: str | float) -> str:
        if isinstance(value, str):
            return text(value)
        return "" if isnan(value) else f"{value:.4f}"

    moved = nb.diff(since, out)
    lines = [list(map(cell, line)) for line in moved.to_numpy()]
    print(table(list(moved), lines) if len(moved) else "No cell has moved.")


@app.command()
def verify(
    suites: Suites = None,
    out: Out = DEFAULT_OUT,
    since: Annotated[Path | None, Option(metavar="DIR", help="Only results that differ from this older copy.")] = None,
    rows: Rows = [],
    methods: Methods = [],
    backbone: Annotated[str | None, Option(metavar="NAME", help="Only the results of this backbone.")] = None,
    sample: Annotated[int, Option(metavar="N", help="How many results of each suite.")] = 3,
    tolerance: Annotated[float | None, Option(help="Allowed change. Default: 0.02, and 0.04 for networks.")] = None,
    stale: Annotated[bool, Option("--stale", help="Only check that no result is from older code or data.")] = False,
    jobs: Jobs = None,
    plugins: Plugins = [],
) -> None:
    """Check stored results by training a sample of them again."""
    verdicts = nb.verify(
        suites or (),
        out=out,
        since=since,
        rows=rows,
        methods=methods,
        backbone=backbone,
        sample=sample,
        tolerance=tolerance,
        stale=stale,
        jobs=jobs,
        plugins=plugins,
    )
    for verdict in verdicts:
        print(f"{'ok' if verdict.agrees else 'FAILED'}: {verdict.cell}: {verdict.detail}")
    good = "results files are up to date" if stale else "records agree"
    print(f"{sum(verdict.agrees for verdict in verdicts)} of {len(verdicts)} {good}.")
    raise Exit(not all(verdict.agrees for verdict in verdicts))
