"""Scoring a set that is seen part by part."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from noisybench.core.samples import Samples
from noisybench.core.task import Scores
from noisybench.tasks.segmentation.counts import MaskCounts
from noisybench.tasks.segmentation.task import SEGMENTATION


def score_parts(parts: Iterable[tuple[Samples, np.ndarray]]) -> Scores:
    """From each part's true samples and predicted labels. Only masks come in more than one part."""
    later = iter(parts)
    first, predicted = next(later)
    if first.task != SEGMENTATION:
        assert next(later, None) is None
        return first.task.score(first, predicted)
    counts = MaskCounts(first.classes)
    for part in chain([(first, predicted)], later):
        counts.add(*part)
    return counts.scores()
