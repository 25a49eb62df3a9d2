"""Generated street scenes: a road to the horizon, vehicles on it, and buildings."""

import random
from dataclasses import dataclass

import numpy as np

import noisybench as nb
from noisybench_plugins.datasets.streets import CLASSES, OTHER, ROAD, VEHICLE


def scene(index: int, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    between = random.Random(index).uniform
    y, x = np.mgrid[:height, :width] / np.array([height, width])[:, None, None]
    image, mask = np.zeros((height, width, 3)), np.full((height, width), OTHER, dtype=np.int8)

    def paint(region: np.ndarray, label: int, grey: float, tint: float) -> None:
        """In a random hue, as far from grey as `tint` says."""
        image[region], mask[region] = grey + tint * np.cos(between(0, 2 * np.pi) + np.arange(3) * 2 * np.pi / 3), label

    def box(centre: float, bottom: float, across: float, up: float) -> np.ndarray:
        return (abs(x - centre) < across / 2) & (y < bottom) & (y > bottom - up)

    horizon, vanishing = between(0.3, 0.55), between(0.3, 0.7)
    paint(y <= horizon, OTHER, between(140, 230), 25)
    paint(y > horizon, OTHER, between(110, 170), 15)
    for _ in range(int(between(3, 8))):
        building = box(between(0, 1), horizon + between(0, 0.2), between(0.1, 0.3), between(0.15, 0.5))
        paint(building, OTHER, between(90, 190), 20)
    spread = between(0.7, 1.3)
    paint((y > horizon) & (abs(x - vanishing) < 0.04 + spread * (y - horizon)), ROAD, between(50, 100), 6)
    for depth in sorted(between(0.15, 0.5) for _ in range(int(between(1, 4)))):
        centre, bottom, size = (vanishing + between(-0.8, 0.8) * spread * depth, horizon + depth, 0.08 + depth / 2)
        body = box(centre, bottom, size, size * 0.6) | box(centre, bottom, size * 0.7, size)
        paint(body, VEHICLE, between(90, 170), between(30, 90))
        paint(box(centre, bottom - size * 0.6, size * 0.55, size * 0.3), VEHICLE, between(20, 70), 10)
        paint(body & (y > bottom - size * 0.15) & (abs(x - centre) > size / 4), VEHICLE, 25, 5)
    grain = np.random.RandomState(index).randint(-14, 15, image.shape)
    return (image * between(0.6, 1.2) + grain).clip(0, 255).astype(np.uint8), mask


@dataclass(frozen=True)
class ToyStreets(nb.Dataset):
    """Generated street scenes with road, vehicle and other."""

    name = "toy-streets"
    tasks = ("segmentation",)
    generated = True
    images: int = 320
    height: int = 32
    width: int = 48

    def load(self) -> nb.Corpus:
        images, masks = zip(*(scene(index, self.height, self.width) for index in range(self.images)), strict=True)
        return nb.Corpus({"train": nb.Samples(nb.SEGMENTATION, nb.Images(images), np.ravel(masks), CLASSES)})
