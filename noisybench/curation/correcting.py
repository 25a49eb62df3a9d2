"""The work of `correct`, from samples to samples. It reads and writes no file of the user's."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any

from noisybench.core.errors import Unsupported, UsageError
from noisybench.core.plugins import Method
from noisybench.core.trainer import Trainer
from noisybench.curation.backbone_choice import BackboneChoice, choose_backbone
from noisybench.curation.estimate import Estimate, Tried, estimate, how_to_measure, tried_on_a_fold
from noisybench.curation.harm import measured_harm, unmeasured_harm
from noisybench.curation.new_labels import NewLabels, new_labels
from noisybench.curation.overlap import Overlap
from noisybench.curation.progress import Progress
from noisybench.curation.roles import DEFAULT, default_method, fast_backbone
from noisybench.curation.rules import Rules
from noisybench.curation.trial import relative_size
from noisybench.engine.cores import expect_calls, sharing_work, side_by_side
from noisybench.engine.registry import Registry
from noisybench.tasks.imitation import Imitation

USUAL_FITS = 8
"""A method takes about as long as so many fits on the noisy set."""
USUAL_FOLDS = 4
"""After a first fit, the default method runs about so many at once."""
MOST_CLASSES_TO_CHOOSE = 2_000
"""Choosing a method keeps tables over all pairs of classes, and their memory grows with the square of this."""
log = logging.getLogger("noisybench")


@dataclass(frozen=True, eq=False)
class Corrected:
    """`reason` says what was chosen, and why. `measurement` gives the estimate, or says why there is none.

    `imitation` is for the samples beyond the overlap, if there are any for a method to change.
    """

    new: NewLabels
    method: str
    backbone: str
    reason: str
    estimate: Estimate | None
    measurement: str
    rules: Rules
    trainer: Trainer
    imitation: Imitation | None


def correct_samples(
    overlap: Overlap,
    registry: Registry,
    method: str | None,
    backbone: str | None,
    fill: bool,
    seed: int,
    progress: Progress,
) -> Corrected:
    """`method` and `backbone` are the names that the user gave, if any."""
    task = overlap.noisy.task.name
    classes = len(overlap.noisy.classes)
    if not method and classes > MOST_CLASSES_TO_CHOOSE:
        limit = f"the limit for choosing a method is {MOST_CLASSES_TO_CHOOSE:,}"
        raise UsageError(f"the sets have {classes:,} classes, and {limit}: name one with --method")
    plugin = registry.get(Method, method, task) if method else default_method(registry, task)
    name, rules = method or plugin.name, Rules.of(overlap.gold, fill)
    rules.announce(overlap)
    if rules.allow_a_change(overlap.rest):
        choice = choose_backbone(
            registry, backbone, overlap.rest, overlap.gold, seed, USUAL_FITS, progress, overlap.beyond
        )
        progress.begin(f"running {name} with {choice.name}")
    else:
        fast = fast_backbone(registry, task)
        choice = BackboneChoice(fast, fast.name, "")
    trainer = progress.trainer(choice.plugin, seed)
    problem, is_default = overlap.problem(trainer), DEFAULT in plugin.roles
    runs: list[Callable[[], Any]] = [
        partial(new_labels, plugin, problem, overlap, rules),
        partial(tried_on_a_fold, plugin, overlap, trainer, rules),
    ]
    # The default tries itself on gold. Any other method's second run, for the estimate, can begin at once: in a
    # process, since nothing says that a method is safe in threads.
    needs_a_trial = not (is_default or overlap.why_unmeasurable or overlap.beyond.keys)
    runs_twice = needs_a_trial and rules.allow_a_change(overlap.rest)
    with sharing_work([choice.plugin], registry.files, allow_threads=not runs_twice):
        if is_default and relative_size(overlap.rest) >= 1:
            expect_calls(USUAL_FOLDS)
        outcomes: Iterator[Any] = side_by_side(call, runs) if runs_twice else map(call, runs)
        try:
            new: NewLabels = next(outcomes)
        except Unsupported as cause:
            where = "here" if len(overlap.gold) else "without GOLD"
            raise UsageError(f"{name} cannot run {where}: {cause}") from None
        new, imitation = _with_imitation(new, overlap, rules, trainer, progress)
        measured, measurement = _measure(new, overlap, rules, partial(next, outcomes), progress)
        if not is_default and new.result is not None:
            progress.stage = "looking for signs of harm"
            harm = measured_harm(measured) if measured else unmeasured_harm(plugin, problem, new.result.labels, rules)
            if harm:
                log.warning("%s may have made your labels worse: %s. It is safer to leave out --method", name, harm)
    reason = _reason(name, new, choice, is_named=bool(method))
    return Corrected(new, name, choice.name, reason, measured, measurement, rules, trainer, imitation)


def _with_imitation(
    new: NewLabels, overlap: Overlap, rules: Rules, trainer: Trainer, progress: Progress
) -> tuple[NewLabels, Imitation | None]:
    """It labels most of a large set, so the estimate rests on its labels for paired gold, which it does not learn."""
    if new.result is None or not overlap.beyond.keys:
        return new, None
    progress.begin("learning to relabel the other masks in the same way")
    in_noisy = set(overlap.noisy_keys)
    unpaired = overlap.gold.take([index for index, key in enumerate(overlap.gold_keys) if key not in in_noisy])
    imitation = Imitation.learn(overlap.rest, new.result.labels, unpaired, trainer, rules.fill)
    held_out = None if overlap.why_unmeasurable else imitation.result(overlap.paired).labels
    return replace(new, result=replace(new.result, held_out=held_out)), imitation


def _measure(
    new: NewLabels, overlap: Overlap, rules: Rules, try_on_a_fold: Callable[[], Tried], progress: Progress
) -> tuple[Estimate | None, str]:
    if len(overlap.rest) and overlap.why_unmeasurable:
        return (
            None,
            f"The labels' score cannot be measured, since {overlap.why_unmeasurable}. {how_to_measure(overlap)}",
        )
    progress.stage = "measuring the gain on gold"
    try:
        measured = estimate(new, overlap, rules, try_on_a_fold)
    except Unsupported as cause:
        return None, f"The labels' score cannot be measured, since with part of gold held out {cause}."
    return measured, str(measured)


def _reason(method: str, new: NewLabels, backbone: BackboneChoice, is_named: bool) -> str:
    if new.result is None:
        return "No method was run, since every label that may change is in gold."
    why = new.result.reason or ("You named it." if is_named else "It is the default.")
    return f"Backbone: {backbone.name}. {backbone.reason}\nMethod: {method}. {why}"
