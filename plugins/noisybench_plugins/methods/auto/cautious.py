"""The changes that are safe with no help from gold.

A model that was trained on right labels agrees with them wherever it is sure. So if it is often sure of one class
where the label says another, that kind of slip is in the labels. Only such slips are mended, and only where the
model rejects a label although it was trained on it. Systematic errors, which the model has learnt, all stay.
"""

import numpy as np

import noisybench as nb
from noisybench_plugins.methods.auto.labelling import Labelling, commonest, normalised, one_hot, vote_shares

SUREST_SHARE = 0.7
"""Slips are counted on this share of the elements that the model gives a class."""
COUNTED_PROBABILITIES = 2**24
PRIOR_AGREEMENTS = 20
"""Keeps a few slips of a rare class from making a high rate."""
SLIPS_PER_COUNTED = 4
"""Where the model is sure, labels are easy. Elsewhere there are about this many times as many slips."""
WIDESPREAD = 0.04
"""If more of the surest elements than this are slips, the labels are so rough that any kind of slip may occur."""
HIGHEST_ODDS, LOWEST_ODDS = 0.5, 1e-7
FLOOR = 1e-4
NEAR_EDGE = 0.04
"""Within this share of an image's diagonal from a region's edge, a model errs too often to judge the labels."""


def cautiously(problem: nb.Problem, why: str, model: nb.Model | None = None) -> nb.Relabelled:
    """`model` is the one to give back, which also labels the unlabelled elements. By default it learns both sets."""
    noisy, fit = problem.noisy, problem.backbone.fit
    if model is None and len(problem.gold):
        model, of_noisy = nb.side_by_side(fit, [nb.concat([noisy, problem.gold]), noisy])
    else:
        of_noisy = fit(noisy)
        model = model or of_noisy
    labelling = _safe_changes(of_noisy, model, noisy)
    return labelling.returned_with(model, f"{why}. So only the changes that are safe without gold were made.")


def slip_rate(model: nb.Model, noisy: nb.Samples) -> float:
    """The share of labels that a model of them contradicts where it is surest, outside the commonest class."""
    return _slip_rate(_labels_where_surest(model, noisy))


def _slip_rate(counts: np.ndarray) -> float:
    foreground = np.arange(len(counts)) != counts.sum(axis=1).argmax()
    seen = counts[foreground].sum()
    return float((seen - counts.diagonal()[foreground].sum()) / max(seen, 1))


def _safe_changes(model: nb.Model, filler: nb.Model, noisy: nb.Samples) -> Labelling:
    """`model` was trained on `noisy`."""
    odds = _odds_of_slips(model, noisy)
    background = commonest(noisy.labels, len(noisy.classes))

    def evidence(chunk: nb.Samples) -> np.ndarray:
        weights = odds[chunk.labels]
        at_edge = _is_at_an_edge(chunk, background)
        weights[at_edge] = one_hot(chunk.labels[at_edge], len(chunk.classes)) + LOWEST_ODDS
        return np.maximum(weights, _odds_from_sources(chunk)) if chunk.sources else weights

    def judge(_: slice, chunk: nb.Samples) -> np.ndarray:
        beliefs, unlabelled = model.probabilities(chunk), chunk.labels == nb.IGNORE
        if unlabelled.any():
            beliefs = np.where(unlabelled[:, None], filler.probabilities(chunk), beliefs)
        return normalised((beliefs + FLOOR) * evidence(chunk))

    changed = Labelling.by(judge, noisy)
    # The model's plain doubt ranks the suspects, since most of them are not safe to change.
    suspicion = nb.Result.of(nb.Relabelled(model, changed.labels), noisy).suspicion
    return Labelling(changed.labels, changed.confidence, suspicion)


def _odds_of_slips(model: nb.Model, noisy: nb.Samples) -> np.ndarray:
    """By [given label, other class]: how likely that class is to get this label, relative to the label's own class.

    A last row, for unlabelled elements, favours no class.
    """
    counts = _labels_where_surest(model, noisy)
    odds = SLIPS_PER_COUNTED * counts / (counts.diagonal()[:, None] + PRIOR_AGREEMENTS)
    odds += SLIPS_PER_COUNTED / 2 * max(0, _slip_rate(counts) - WIDESPREAD)
    odds = odds.clip(LOWEST_ODDS, HIGHEST_ODDS)
    np.fill_diagonal(odds, 1)
    return np.vstack([odds.T, np.ones(len(odds))]).astype(np.float32)


def _labels_where_surest(model: nb.Model, noisy: nb.Samples) -> np.ndarray:
    """Counts by [predicted class, given label], away from edges."""
    classes = len(noisy.classes)
    step = -(-len(noisy.labels) * classes // COUNTED_PROBABILITIES)
    some = noisy.take(np.arange(0, len(noisy), step))
    believed = nb.Result.of(model, some)
    counted = (some.labels != nb.IGNORE) & ~_is_at_an_edge(some, commonest(some.labels, classes))
    predicted, sureness, given = believed.labels[counted], believed.confidence[counted], some.labels[counted]
    counts = np.zeros((classes, classes))
    for label in np.unique(predicted):
        its = np.flatnonzero(predicted == label)
        surest = its[sureness[its] >= np.quantile(sureness[its].astype(np.float32), 1 - SUREST_SHARE)]
        counts[label] = np.bincount(given[surest], minlength=classes)
    return counts


def _is_at_an_edge(samples: nb.Samples, background: int) -> np.ndarray:
    """Where a model is no judge: near a region's edge, and on background beside anything else.

    It draws edges roughly. And if they run too far in the labels, it learns that, and would push them further.
    """
    around = samples.task.neighbourhoods(samples, (NEAR_EDGE,))[0]
    at_edge = np.zeros(len(samples.labels), dtype=bool) if around.across is None else around.across != nb.IGNORE
    is_foreground = ~np.isin(samples.labels, (background, nb.IGNORE))
    for share in samples.task.nearby(samples, is_foreground[:, None].astype(np.float32)):
        at_edge |= (share[:, 0] > FLOOR) & (samples.labels == background)
    return at_edge & (samples.labels != nb.IGNORE)


def _odds_from_sources(samples: nb.Samples) -> np.ndarray:
    """A class with at least as many votes as the given label is at least as likely."""
    shares = vote_shares(samples)
    given = nb.probability_of(samples.labels, shares)[:, None]
    return np.where((shares >= given) & (shares > 0), (shares + 0.1) / (given + 0.1), 0).astype(np.float32)
