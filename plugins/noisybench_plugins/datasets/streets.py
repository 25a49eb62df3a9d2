"""The three classes that the street-scene datasets share."""

from collections.abc import Iterable

import numpy as np

CLASSES = ("other", "road", "vehicle")
OTHER, ROAD, VEHICLE = range(3)


def three_classes(ids: np.ndarray, road: Iterable[int], vehicle: Iterable[int]) -> np.ndarray:
    """A dataset's own 8-bit ids as CLASSES. Void and unlabelled pixels are other."""
    table = np.full(256, OTHER, dtype=np.int8)
    table[list(road)], table[list(vehicle)] = ROAD, VEHICLE
    return table[ids]
