"""Shuffles and folds that keep a group of samples, such as a document, together."""

import numpy as np

from noisybench.core.samples import Samples


def folds(samples: Samples, count: int, seed: int) -> np.ndarray:
    """Each sample's fold, from 0 to `count` - 1. The folds are about equally large.

    A group, which is a document's sentences or the copies of one sample, stays in one fold. With fewer groups than
    folds, as in a set that is one long document, the samples are dealt out singly.
    """
    groups = samples.groups if samples.groups.max(initial=-1) + 1 >= count else np.arange(len(samples))
    sizes = np.bincount(groups)
    turns = np.random.default_rng(seed).permutation(len(sizes))
    fold_of_group, filled = np.empty(len(sizes), dtype=np.int64), [0] * count
    for group in np.argsort(turns).tolist():
        emptiest = filled.index(min(filled))
        fold_of_group[group] = emptiest
        filled[emptiest] += int(sizes[group])
    return fold_of_group[groups]
