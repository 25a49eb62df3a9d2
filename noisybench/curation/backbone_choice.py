"""Choosing between a task's fast backbone and its thorough one, which must first encode every input."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import log2

from noisybench.core.errors import DataMissing, Unsupported
from noisybench.core.plugins import Backbone, Preparation
from noisybench.core.samples import Samples, concat
from noisybench.curation.overlap import NOTHING_BEYOND, Beyond
from noisybench.curation.progress import Progress, roughly
from noisybench.curation.roles import THOROUGH, fast_backbone, thorough_backbone
from noisybench.curation.trial import BackboneTrial, relative_size
from noisybench.engine.cores import sharing_work, side_by_side, using_cores
from noisybench.engine.registry import Registry
from noisybench.tasks import review_of

NO_ROOM = 0.98
SMALL_SET = 2
"""A set of up to so many times a trial's amount is not worth a trial: that would cost as much as the job."""
FREE_SECONDS = 60
GAIN_PER_MINUTE = 0.015
"""What each minute of encoding beyond the free seconds must gain.

Times are for one core, so that the choice is the same for any number of them.
"""
GAIN_PER_DOUBLING = 0.01
"""A backbone that starts from nothing catches up as the data grows, so a trial on a part overstates the gain."""
LONG_ASIDE = re.compile(r" \(.{60,}\)$")
log = logging.getLogger("noisybench")


@dataclass(frozen=True)
class BackboneChoice:
    """`name` is as `--backbone` takes it."""

    plugin: Backbone
    name: str
    reason: str


def demanded_gain(encoding_seconds: float, size: float) -> float:
    """`size` is that of the noisy set, as a multiple of the trial's."""
    minutes = max(0.0, encoding_seconds - FREE_SECONDS) / 60
    return GAIN_PER_MINUTE * minutes + GAIN_PER_DOUBLING * log2(max(1.0, size / SMALL_SET))


def choose_backbone(
    registry: Registry,
    named: str | None,
    noisy: Samples,
    gold: Samples,
    seed: int,
    fits: int,
    progress: Progress,
    beyond: Beyond = NOTHING_BEYOND,
) -> BackboneChoice:
    """It first says what may be downloaded, and how long the job should take: as long as so many `fits`."""
    task = noisy.task.name
    fast, thorough = fast_backbone(registry, task), thorough_backbone(registry, task)
    if named or thorough is None:
        plugin = registry.get(Backbone, named, task) if named else fast
        preparation = _on_one_core(plugin, noisy, gold, beyond)
        _announce(_training_time(plugin, noisy, fits), f"before that, {plugin.name} will", preparation)
        _locate(plugin, preparation, progress)
        return BackboneChoice(plugin, named or plugin.name, "You named it." if named else "It is the task's default.")
    try:
        preparation = _on_one_core(thorough, noisy, gold, beyond)
        training = ", or ".join(_training_time(each, noisy, fits) for each in (fast, thorough))
        _announce(training, f"if {thorough.name} looks worth it, that will first", preparation)
        with sharing_work([fast, thorough], registry.files):
            plugin, reason = _fast_or_thorough(fast, thorough, preparation, noisy, gold, seed, progress)
    except (DataMissing, Unsupported) as cause:
        log.warning("using %s, since %s cannot be used: %s", fast.name, thorough.name, _without_library_text(cause))
        plugin, reason = fast, f"{thorough.name} could not be used."
    return BackboneChoice(plugin, plugin.name, reason)


def _on_one_core(backbone: Backbone, noisy: Samples, gold: Samples, beyond: Beyond) -> Preparation:
    with using_cores(1):
        own = backbone.preparation(concat([noisy, gold]))
        if beyond.example is None:
            return own
        seconds_each = backbone.preparation(beyond.example).seconds / len(beyond.example)
        return Preparation(own.download, own.seconds + seconds_each * len(beyond.keys))


def _without_library_text(error: Exception) -> str:
    """On one line. A library's own words, which end a message in brackets, are left out if they are long."""
    return LONG_ASIDE.sub("", " ".join(str(error).split()))


def _training_time(backbone: Backbone, noisy: Samples, fits: int) -> str:
    seconds = fits * review_of(noisy.task).fit_seconds(noisy, on_encoded=THOROUGH in backbone.roles)
    return f"{roughly(seconds)} with {backbone.name}"


def _announce(training: str, introduction: str, preparation: Preparation) -> None:
    steps = [f"download {preparation.download}"] if preparation.download else []
    if preparation.seconds >= 1:
        steps.append(f"encode the inputs for about {roughly(preparation.seconds)}")
    further = f"; {introduction} {' and '.join(steps)}" if steps else ""
    log.info("on one core, training should take very roughly %s%s", training, further)


def _locate(backbone: Backbone, preparation: Preparation, progress: Progress) -> None:
    if preparation.download:
        progress.stage = f"downloading {preparation.download}"
    backbone.locate()


def _fast_or_thorough(
    fast: Backbone,
    thorough: Backbone,
    preparation: Preparation,
    noisy: Samples,
    gold: Samples,
    seed: int,
    progress: Progress,
) -> tuple[Backbone, str]:
    """The backbone, and why."""
    size, trial = relative_size(noisy), BackboneTrial.of(noisy, gold, seed)
    demanded = demanded_gain(preparation.seconds, size)
    encoding = f"about {roughly(preparation.seconds)} of encoding on one core"
    if trial is None:
        if demanded > 0:
            return fast, f"There are too few labels to show that {thorough.name} is worth {encoding}."
        _locate(thorough, preparation, progress)
        return thorough, "The set is small, so it costs little."

    def score(backbone: Backbone) -> float:
        return trial.score(progress.trainer(backbone, seed))

    # A spare core begins the second trial before it is known to be needed, unless that means a download.
    may_begin = size > SMALL_SET and demanded < 1 and not preparation.download
    both = [fast, thorough]
    trial_scores: Iterator[float] = side_by_side(score, both) if may_begin else map(score, both)
    progress.begin(f"trying {fast.name} on a sample")
    fast_score = next(trial_scores)
    if fast_score >= NO_ROOM:
        return fast, f"It scored {fast_score:.3f} on {trial.judge}, which leaves {thorough.name} no room."
    if fast_score + demanded >= 1:
        return fast, f"It scored {fast_score:.3f} on {trial.judge}, so {thorough.name} cannot be worth {encoding}."
    _locate(thorough, preparation, progress)
    if size <= SMALL_SET:
        return thorough, f"The set is small, and {fast.name} scored only {fast_score:.3f} on {trial.judge}."

    progress.begin(f"trying {thorough.name} on the same sample")
    thorough_score = next(trial_scores)
    scores = f"On {trial.judge}, {thorough.name} scored {thorough_score:.3f} and {fast.name} {fast_score:.3f}"
    if thorough_score > fast_score + demanded:
        return thorough, f"{scores}."
    return fast, f"{scores}, which is not worth {encoding}." if thorough_score > fast_score else f"{scores}."
