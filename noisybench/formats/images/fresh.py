"""New sets of masks, from any other format. They are written part by part."""

import io
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.samples import IGNORE
from noisybench.formats.contents import Contents
from noisybench.formats.images import labelmap
from noisybench.formats.images.encoding import as_png
from noisybench.formats.images.labelmap import voc_colour
from noisybench.formats.images.listing import ARRAY_SUFFIX, SUFFIXES
from noisybench.formats.source import quoted
from noisybench.tasks.segmentation.task import masks_of

VOID = 255


@dataclass(frozen=True, eq=False)
class Sample:
    name: PurePosixPath
    """The image's path within the set."""
    labels: np.ndarray
    image: Path | bytes | None
    """Its file, if the set has images."""

    def save_image(self, folder: Path) -> None:
        if self.image is not None:
            file = _with_folder(folder / self.name)
            shutil.copyfile(self.image, file) if isinstance(self.image, Path) else file.write_bytes(self.image)


def samples_in(parts: Iterable[Contents]) -> Iterator[tuple[Contents, Sample]]:
    """Each sample with its part. One without a name gets its number."""
    numbers, taken = count(1), dict[str, PurePosixPath]()
    for part in parts:
        for index, labels in enumerate(masks_of(part.samples)):
            name, image = image_of(part, index, next(numbers))
            if taken.setdefault(str(name.with_suffix("")).casefold(), name) is not name:
                raise UsageError(
                    f"two images are named {quoted(str(name.with_suffix('')))} but for the ending: rename one"
                )
            yield part, Sample(name, labels, image)


def image_of(contents: Contents, index: int, number: int) -> tuple[PurePosixPath, Path | bytes | None]:
    """A sample's path within the set, which is `number` if it has no name, and its image's file."""
    details = contents.details[index]
    name, image = _inside(f"{number:06}" if details.name is None else str(details.name)), details.image
    if image is None and contents.has_images:
        image, suffix = _encoded(contents.samples.inputs[index])
        name = name.with_suffix(suffix)
    return name, image


def _inside(name: str) -> PurePosixPath:
    """A path that stays within the output, and has an image's ending."""
    given = PureWindowsPath(name)
    path = PurePosixPath(*[part for part in given.parts if part not in (given.anchor, "..")] or ["image"])
    return path if path.suffix.lower() in (*SUFFIXES, ARRAY_SUFFIX) else path.with_name(f"{path.name}.png")


def _encoded(image: np.ndarray) -> tuple[bytes, str]:
    if image.dtype == np.uint8:
        return as_png(image), ".png"
    import tifffile

    file, is_grey = io.BytesIO(), image.shape[2] == 1
    tifffile.imwrite(file, image[..., 0] if is_grey else image, photometric="minisblack" if is_grey else "rgb")
    return file.getvalue(), ".tif"


def _with_folder(file: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def write_masks(parts: Iterable[Contents], out: Path) -> None:
    """images/, masks/ and labelmap.txt. All parts have the same classes."""
    painter = None
    for part, sample in samples_in(parts):
        painter = painter or Painter(part.samples.classes, part.colours)
        _with_folder(out / "masks" / sample.name.with_suffix(".png")).write_bytes(painter.png(sample.labels))
        sample.save_image(out / "images")
    if painter and painter.names:
        labelmap.write_labelmap(out / labelmap.NAME, painter.names)


class Painter:
    """A class's value is its position, or its name where all names are numbers. White is unlabelled."""

    def __init__(self, classes: Sequence[str], given: Mapping[str, tuple[int, int, int]]) -> None:
        are_numbers = all(name.isdecimal() and str(int(name)) == name and int(name) < 2**16 - 1 for name in classes)
        values = list(map(int, classes)) if are_numbers else list(range(len(classes)))
        self.has_palette = max(values) < VOID
        self.values = np.array([*values, IGNORE]).astype(np.uint8 if self.has_palette else np.uint16)
        colours = _distinct_colours(dict(zip(values, classes, strict=True)), given)
        self.palette = b"".join(colours.get(value, voc_colour(value)).to_bytes(3) for value in range(VOID + 1))
        self.names = {} if are_numbers else {colours[value]: name for value, name in enumerate(classes)}
        """By colour, for the label map."""
        for name in self.names.values():
            labelmap.check_spellable(name)

    def png(self, labels: np.ndarray) -> bytes:
        from PIL import Image

        if self.names and self.has_palette and labels.min() == IGNORE:
            self.names[voc_colour(VOID)] = "ignore"
        image, file = Image.fromarray(self.values[labels]), io.BytesIO()
        if self.has_palette:
            image.putpalette(self.palette)
        image.save(file, "PNG")
        return file.getvalue()


def _distinct_colours(names: Mapping[int, str], given: Mapping[str, tuple[int, int, int]]) -> dict[int, int]:
    """By value. A class takes PASCAL VOC's colour for its value, unless it has one or that is taken."""
    own = {value: int.from_bytes(given[name]) for value, name in names.items() if name in given}
    taken = {voc_colour(VOID)}
    colours = {}
    for value in sorted(names, key=lambda value: value not in own):
        choices = (voc_colour(each) for each in count(value))
        colour = own[value] if own.get(value, voc_colour(VOID)) not in taken else None
        colours[value] = next(each for each in choices if each not in taken) if colour is None else colour
        taken.add(colours[value])
    return colours
