"""How changes to the classes of images are found, diagnosed and drawn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from noisybench.core.samples import IGNORE, Samples
from noisybench.tasks.pictures import Album, image_sheet
from noisybench.tasks.review import (
    Change,
    Edit,
    ErrorCounts,
    Kind,
    Review,
    Scene,
    Suspect,
    checksum_of,
    edit_names,
    highest,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ClassificationReview(Review):
    trial_amount = 500
    enough_gold = "a few hundred images"

    def changes(self, before: Samples, after: np.ndarray, confidence: np.ndarray) -> Iterator[Change]:
        names = edit_names(before.classes)
        for image in np.flatnonzero(before.labels != after).tolist():
            old, new = names[before.labels[image]], names[after[image]]
            kind = Kind.FILLED if old is None else Kind.RELABELLED
            yield Change(float(confidence[image]), image, Edit((old,), (new,)), kind, elements=1)

    def checksum(self, samples: Samples, index: int, place: str) -> int:
        """Not of the pixels, which another version of a JPEG library may decode differently."""
        return checksum_of(place, edit_names(samples.classes)[samples.labels[index]])

    def suspects(self, samples: Samples, suspicion: np.ndarray, among: np.ndarray, count: int) -> list[Suspect]:
        images = np.flatnonzero(among)
        worst = images[highest(suspicion[images], count)].tolist()
        return [Suspect(float(suspicion[image]), image, samples.classes[samples.labels[image]]) for image in worst]

    def error_counts(self, given: Samples, truth: Samples) -> ErrorCounts:
        wrong = (given.labels != truth.labels) & (truth.labels != IGNORE)
        unlabelled = given.labels == IGNORE
        return ErrorCounts(missing=int((wrong & unlabelled).sum()), wrong_class=int((wrong & ~unlabelled).sum()))

    def scenes(self, before: Samples, after: Samples, chosen: Sequence[int], room: int) -> Iterator[Scene]:
        album = Album(len(chosen), room)
        return ({"type": "image", **album.packed(before.inputs[index])} for index in chosen)

    def sheet(self, versions: dict[str, Samples]) -> Figure:
        return image_sheet(versions)
