"""The commands on a user's own files."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

import noisybench as nb
from noisybench.cli.options import Force, Jobs, Methods, OutputFormat, Plugins, Seed, reads_files
from noisybench.protocol.picking import RANDOM_SHARE

app = Typer()
Noisy = Annotated[str, Argument(metavar="NOISY", help="The set whose labels may be wrong.")]
Gold = Annotated[str, Argument(metavar="GOLD", help="Samples whose labels you trust.")]
Also = Annotated[
    list[str], Option("--also", metavar="FILE", help="Another labelling of some or all of NOISY's samples. Repeatable.")
]
Backbone = Annotated[
    str | None, Option(metavar="NAME", help="The kind of model, such as crf or pretrained. Default: by a trial.")
]
Output = Annotated[Path, Option("--out", "-o", metavar="OUT", help="The file or folder to write.")]


def _print_scores(scores: dict[str, float]) -> None:
    width = max(map(len, scores))
    for name, value in scores.items():
        print(f"{name:{width}}  {value:,}" if isinstance(value, int) else f"{name:{width}}  {value:.4f}")


@app.command()
@reads_files
def compare(
    noisy: Noisy,
    gold: Gold,
    test: Annotated[str | None, Option(metavar="FILE", help="Rank the models by their scores on this set.")] = None,
    also: Also = [],
    methods: Methods = [],
    backbone: Backbone = None,
    folds: Annotated[int, Option(metavar="N", help="Test on this many parts of GOLD in turn.")] = 5,
    full_size: Annotated[bool, Option("--full-size", help="Do not reduce large masks to compare them.")] = False,
    jobs: Jobs = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the report, its figures and its scores here.")] = None,
    plugins: Plugins = [],
    **reading: Any,
) -> None:
    """Rank the methods on your own data.

    It scores how well each corrects the samples that are in both NOISY and GOLD, and shows what more gold would gain.
    """
    comparison = nb.compare(
        noisy,
        gold,
        test,
        also=also,
        methods=methods,
        backbone=backbone,
        folds=folds,
        full_size=full_size,
        jobs=jobs,
        out=out,
        plugins=plugins,
        **reading,
    )
    print(comparison.report)
    raise Exit(bool(comparison.failed))


@app.command()
@reads_files
def correct(
    noisy: Noisy,
    out: Output,
    gold: Annotated[str | None, Argument(metavar="[GOLD]", help="Trusted labels, best for part of NOISY.")] = None,
    also: Also = [],
    fill: Annotated[bool, Option("--fill", help="Label what is unlabelled, and keep the given labels.")] = False,
    method: Annotated[str | None, Option(metavar="NAME", help="Take this method's labels. Default: choose.")] = None,
    backbone: Backbone = None,
    train_on: Annotated[
        int | None, Option(metavar="N", help="Run the method on N masks. Default: 64 million pixels' worth.")
    ] = None,
    save_model: Annotated[Path | None, Option(metavar="DIR", help="Also save a model here, for `predict`.")] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    force: Force = False,
    plugins: Plugins = [],
    **reading: Any,
) -> None:
    """Write your noisy set back with better labels.

    It learns how the labels err from GOLD: a few samples that you have fixed by hand, such as those that `select`
    picks. Without GOLD it makes only safe changes. Beside OUT, it writes a page on which to review the changes.
    """
    chosen: dict[str, Any] = {"also": also, "fill": fill, "method": method, "backbone": backbone}
    chosen |= {"train_on": train_on, "save_model": save_model, "seed": seed, "jobs": jobs}
    print(nb.correct(noisy, gold, out, force=force, plugins=plugins, **chosen, **reading).report)


@app.command()
@reads_files
def select(
    noisy: Noisy,
    n: Annotated[int, Option("-n", metavar="N", help="How many samples to pick.")],
    out: Output,
    gold: Annotated[str | None, Argument(metavar="[GOLD]", help="All the samples that you have fixed so far.")] = None,
    also: Also = [],
    random_share: Annotated[float, Option(metavar="SHARE", help="Draw at least this share at random.")] = RANDOM_SHARE,
    backbone: Backbone = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    force: Force = False,
    plugins: Plugins = [],
    **reading: Any,
) -> None:
    """Pick the samples most worth fixing by hand.

    Fix the labels in OUT, add all its samples to GOLD, and run it again. Later rounds gain the most.
    """
    chosen: dict[str, Any] = {"n": n, "also": also, "random_share": random_share, "backbone": backbone, "seed": seed}
    print(nb.select(noisy, gold, out, jobs=jobs, force=force, plugins=plugins, **chosen, **reading).report)


@app.command()
@reads_files
def apply(
    noisy: Noisy,
    changes: Annotated[Path, Argument(metavar="CHANGES.csv", help="From `correct`, or saved from its review page.")],
    out: Output,
    force: Force = False,
    plugins: Plugins = [],
    **reading: Any,
) -> None:
    """Make only the changes that you accepted.

    If the table has no decision at all, every change in it is made.
    """
    print(nb.apply(noisy, changes, out, force=force, plugins=plugins, **reading).report)


@app.command()
@reads_files
def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="The folder that `correct --save-model` wrote.")],
    source: Annotated[str, Argument(metavar="INPUT", help="Raw text, images, or a set with or without labels.")],
    out: Output,
    output_format: OutputFormat = None,
    jobs: Jobs = None,
    force: Force = False,
    plugins: Plugins = [],
    **reading: Any,
) -> None:
    """Label new data with a saved model.

    For an INPUT without labels, --input-format may also be text, lines (a text on each), tokens or images.
    """
    chosen: dict[str, Any] = {"output_format": output_format, "jobs": jobs, "force": force, "plugins": plugins}
    print(nb.predict(model, source, out, **chosen, **reading).report)


@app.command()
@reads_files
def convert(
    source: Annotated[str, Argument(metavar="IN", help="The set to convert.")],
    out: Output,
    output_format: OutputFormat = None,
    lossy: Annotated[bool, Option("--lossy", help="Leave out what the new format cannot hold.")] = False,
    force: Force = False,
    plugins: Plugins = [],
    **reading: Any,
) -> None:
    """Write a set in another format."""
    done = nb.convert(source, out, output_format=output_format, lossy=lossy, force=force, plugins=plugins, **reading)
    print(f"Wrote {done.out} as {done.format}.")


@app.command()
@reads_files
def corrupt(
    clean: Annotated[str, Argument(metavar="CLEAN", help="The set to copy.")],
    out: Output,
    corruption: Annotated[str, Option(metavar="NAME", help="Such as imprecise or 'missing[rate=0.5]'.")],
    seed: Seed = 0,
    force: Force = False,
    plugins: Plugins = [],
    **reading: Any,
) -> None:
    """Write a copy of a set with simulated noise."""
    _print_scores(nb.corrupt(clean, out, corruption, seed=seed, force=force, plugins=plugins, **reading))


@app.command()
@reads_files
def score(
    predicted: Annotated[str, Argument(metavar="PREDICTED", help="The labels to score.")],
    true: Annotated[str, Argument(metavar="TRUE", help="The same samples, with their true labels.")],
    format: Literal["text", "json"] = "text",
    shared_only: Annotated[bool, Option("--shared-only", help="Score only the samples that both sets have.")] = False,
    per_sample: Annotated[Path | None, Option(metavar="FILE.csv", help="Write a row for each sample.")] = None,
    force: Force = False,
    plugins: Plugins = [],
    **reading: Any,
) -> None:
    """Score one set's labels against another's."""
    scores = nb.score(
        predicted, true, shared_only=shared_only, per_sample=per_sample, force=force, plugins=plugins, **reading
    )
    if format == "json":
        print(json.dumps(scores))
    else:
        _print_scores(scores)
