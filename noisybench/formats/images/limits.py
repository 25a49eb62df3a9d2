"""How large a set of images may be, if it is held in memory."""

from collections.abc import Iterable

from noisybench.core.errors import UsageError
from noisybench.formats.images.files import File, pixel_count

MAX_SET_PIXELS = 1_000_000_000
MAX_MASK_SET_PIXELS = 500_000_000


def check_total_pixels(where: object, files: Iterable[tuple[File, object]], are_masks: bool = False) -> None:
    """From the headers of the files, each given with its name, before any is decoded."""
    check_fits_in_memory(where, (pixel_count(file, name) for file, name in files), are_masks)


def check_fits_in_memory(where: object, pixel_counts: Iterable[int], are_masks: bool) -> None:
    total, limit = sum(pixel_counts), MAX_MASK_SET_PIXELS if are_masks else MAX_SET_PIXELS
    if total > limit:
        raise UsageError(
            f"{where} has {total:,} pixels in all, and the limit is {limit:,} for a set that is held in memory: "
            "split the set"
        )
