"""What a COCO file says that a mask of classes cannot."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from noisybench.formats.images.coco.document import Document
from noisybench.formats.images.coco.instances import Instance, mask_of
from noisybench.formats.images.coco.shapes import Size
from noisybench.formats.source import quoted

KEPT_FIELDS = {
    "images": {"id", "file_name", "width", "height"},
    "annotations": {"id", "image_id", "category_id", "segmentation", "area", "bbox"},
    "categories": {"id", "name", "color"},
}
"""They are kept, follow from the pixels, or only link the lists."""


def lost_in_masks(document: Document, by_image: Iterable[Sequence[Instance]]) -> Iterator[str]:
    """Each as a phrase."""
    images = Counter[str]()
    for instances, size in zip(by_image, document.sizes, strict=True):
        images.update(_lost_in_image(instances, size))
    for phrase, count in images.items():
        yield f"{phrase} (in {count:,} of the images)"
    fields = [key for key, value in document.content.items() if key not in KEPT_FIELDS and value]
    for name, kept in KEPT_FIELDS.items():
        fields += [key for entry in document.content[name] for key, value in entry.items() if key not in kept and value]
    for key in dict.fromkeys(fields):
        yield f"the field {quoted(key)}"


def _lost_in_image(instances: Sequence[Instance], size: Size) -> Iterator[str]:
    from skimage.measure import label

    shapes = [each for each in instances if not each.is_box and len(each.pixels)]
    if any(each.is_box for each in instances):
        yield "boxes without a segmentation"
    mask = mask_of(shapes, size)
    if any((mask.ravel()[each.pixels] != each.label).any() for each in shapes):
        yield "overlaps between classes"
        return
    regions = label(mask, connectivity=2).ravel()
    of_each = [regions[each.pixels] for each in shapes]
    is_split = any(np.ptp(numbers) for numbers in of_each)
    if is_split or len({numbers[0] for numbers in of_each}) < len(shapes):
        yield "instances that touch or have several parts"
