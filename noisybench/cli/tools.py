"""Looking at plugins, data and the cache."""

from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import noisybench as nb
from noisybench.cli.options import Plugins

app = Typer()


@app.command("list")
def list_plugins(
    plugins: Plugins = [], parameters: Annotated[bool, Option("--parameters", help="Show parameters too.")] = False
) -> None:
    """List the suites, datasets, corruptions, backbones, methods and formats."""
    for kind, entries in groupby(nb.list_plugins(plugins), key=lambda entry: entry.kind):
        print(f"{kind.capitalize()}s")
        for entry in entries:
            tasks = f"({', '.join(entry.tasks)}) " if entry.tasks else ""
            print(f"  {entry.name:19} {tasks}{entry.summary}")
            if parameters and entry.parameters:
                print(" " * 24 + ", ".join(f"{name}={value!r}" for name, value in entry.parameters.items()))


@app.command()
def data(
    name: Annotated[str | None, Argument(help="Download this dataset if needed, and verify it.")] = None,
    plugins: Plugins = [],
) -> None:
    """Show which datasets are at hand, and how to get the others."""
    for dataset, state in nb.data(name, plugins).items():
        print(f"{dataset:12} {state}")


@app.command()
def check(file: Annotated[Path, Argument(metavar="FILE.py", help="A file that registers plugins.")]) -> None:
    """Run the checks that every plugin should pass."""
    outcomes = nb.check(file)
    for each in outcomes:
        task = f" on {each.task}" if each.task else ""
        detail = f": {each.detail}" if each.detail else ""
        print(f"{each.status:7}{each.plugin}: {each.check}{task}{detail}")
    raise Exit(any(each.status == "failed" for each in outcomes))


@app.command()
def cache(clear: Annotated[bool, Option("--clear", help="Delete all but the datasets.")] = False) -> None:
    """Show the cache's size, or clear it."""
    usage = nb.cache(clear=clear)
    print(usage.folder)
    for part, size in usage.sizes.items():
        print(f"  {part:8}{size / 1e6:10,.1f} MB")
