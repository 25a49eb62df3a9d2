"""Gold that is a few stretches of a text, such as whole articles, in a file that does not mark its documents.

Neighbouring sentences share names. If they fell into different folds, a method would look better than it is.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np

from noisybench.core.samples import Samples
from noisybench.formats.matching import Partners
from noisybench.tasks import review_of

LONGEST_STRETCH, FEWEST_STRETCHES = 25, 10
"""A longer run of sentences is cut up, as is one that would leave too few stretches to compare."""


@dataclass(frozen=True, eq=False)
class InStretches(Samples):
    """Its groups are the stretches. Unlike documents, they change nothing that a model reads."""

    stretch_of: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def groups(self) -> np.ndarray:
        keys = [self.stretch_of.get(key, key) for key in self.inputs.group_keys()]
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        return np.array([numbers[key] for key in keys], dtype=np.int64)


def with_stretches(gold: Samples, noisy: Samples, partners: Partners) -> Samples:
    """Gold as it is, unless its copies follow each other in the noisy set far more often than a random draw's would."""
    places = np.sort([partner for partner in partners if partner is not None])
    if len(places) <= FEWEST_STRETCHES or not review_of(gold.task).has_text:
        return gold
    follows = np.diff(places) == 1
    by_chance = len(places) / len(noisy)
    has_documents = len(set(noisy.groups[places])) < len(places) / 2
    if has_documents or follows.mean() <= (1 + by_chance) / 2:
        return gold

    length = min(LONGEST_STRETCH, len(places) // FEWEST_STRETCHES)
    keys, stretch_of = noisy.inputs.group_keys(), dict[str, str]()
    for run in np.split(places, np.flatnonzero(~follows) + 1):
        for stretch in np.array_split(run, max(1, round(len(run) / length))):
            stretch_of |= {keys[place]: str(stretch[0]) for place in stretch}
    return InStretches(**{each.name: getattr(gold, each.name) for each in fields(Samples)}, stretch_of=stretch_of)
