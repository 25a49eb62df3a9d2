"""How large one mask may be, for commands that train."""

from collections.abc import Sequence
from math import prod

from noisybench.core.errors import UsageError
from noisybench.formats.images.masks import shapes_of
from noisybench.formats.images.pixels import size_of
from noisybench.formats.source import Source
from noisybench.tasks import SEGMENTATION

MAX_TRAINED_PIXELS = 25_000_000
MAX_PIXELS_TIMES_CLASSES = 80_000_000


def check_trainable_size(sources: Sequence[Source]) -> None:
    """A model gives a probability for each pixel and class, and for a whole image at once."""
    masks = [source for source in sources if source.task == SEGMENTATION]
    classes = len({name for source in masks for name in source.classes})
    limit = min(MAX_TRAINED_PIXELS, MAX_PIXELS_TIMES_CLASSES // max(classes, 1))
    for source in masks:
        shapes = shapes_of(source)
        largest = max(shapes, key=prod)
        if prod(largest) > limit:
            raise UsageError(
                f"{source.name}: {source.place(shapes.index(largest))} is {size_of(largest)}, and the limit "
                f"for training with {classes:,} classes is {limit:,} pixels in an image: "
                "cut the images into tiles, or shrink them"
            )
