"""Segmentation masks: indices, palettes, 0 and 255, or colours."""

from __future__ import annotations

import re
import shutil
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from noisybench.errors import UsageError, unknown
from noisybench.formats.pairing import pair
from noisybench.formats.pixels import image_files, open_image, photo
from noisybench.formats.source import MAX_MASK_CLASSES, ReadOptions, Source, check_limit, decode, read_bytes
from noisybench.inputs import Images
from noisybench.samples import IGNORE, Samples, label_dtype
from noisybench.tasks.segmentation import SEGMENTATION, masks_of

if TYPE_CHECKING:
    from PIL.Image import Image

IMAGE_FOLDERS = ("images", "image", "imgs", "img", "jpegimages")
MASK_FOLDERS = ("masks", "mask", "labels", "annotations", "segmentationclass")
VOID = 255
PUNCTUATION = " \t,;:=()[]"
COLOUR = re.compile(r"#([0-9a-fA-F]{6})\b|(?<![\w.])\d+(?:[\s,;]+\d+\b){2,}")
SHIFTS = np.array([16, 8, 0], dtype=np.int32)


def read_colour_map(path: Path, encoding: str | None) -> dict[int, str]:
    """Class names by packed colour. A line has a name, and `r g b` or `#rrggbb`, in either order."""
    colours: dict[int, str] = {}
    for number, line in enumerate(decode(path, read_bytes(path), encoding).lstrip("\ufeff").splitlines(), start=1):
        line = line.replace('"', "")
        if match := COLOUR.search(line):
            parts = bytes.fromhex(match[1]) if match[1] else list(map(int, re.findall(r"\d+", match[0])))
            if len(parts) > 3:
                raise UsageError(f"{path}, line {number}: keep only the three numbers of red, green and blue")
            name = re.split(r"[,;\t]", (line[: match.start()] + line[match.end() :]).strip(PUNCTUATION))[0].strip()
            colour = parts[0] << 16 | parts[1] << 8 | parts[2]
            if max(parts) > 255 or colour in colours:
                raise UsageError(
                    f"{path}, line {number}: the colour is {'repeated' if max(parts) < 256 else 'over 255'}"
                )
            colours[colour] = name or str(len(colours))
        elif colours and line.strip(" \t,;") and not line.startswith("# "):
            raise UsageError(f"{path}, line {number}: expected a name and a colour, such as 'road 128 64 128'")
    if not colours:
        raise UsageError(f"{path} has no line with a name and a colour, such as 'road 128 64 128'")
    return colours


class Masks(Source):
    """Masks wherever they are stored. A pixel's value is its index or grey level, or its packed colour."""

    is_folder = True
    is_binary = ignores_white = False
    names: list[str]

    @abstractmethod
    def mask(self, index: int) -> Image: ...

    def _values(self, image: Image, index: int) -> np.ndarray:
        where = f"{self.name}: {self.names[index]}"
        if image.format == "JPEG":
            raise UsageError(f"{where} is a JPEG, which blurs class values: save masks as PNG")
        if self.colours:
            return (np.asarray(image.convert("RGB"), dtype=np.int32) << SHIFTS).sum(axis=2, dtype=np.int32)
        values = np.asarray(image.convert("L") if image.mode == "1" else image)
        if values.ndim == 3:
            if values.shape[2] > 2 and (values[..., 1:3] != values[..., :1]).any():
                raise UsageError(f"{where} is in colour: say which colour is which class with --colour-map")
            if image.mode.endswith("A") and np.ptp(values[..., -1]) and not np.ptp(values[..., 0]):
                raise UsageError(f"{where} is drawn in its transparency alone: save that channel as the mask")
            values = values[..., 0]
        if values.dtype.kind == "f" and (values != values.round()).any():
            raise UsageError(f"{where} holds fractions, not class values")
        return values.astype(np.int32) if values.dtype.kind == "f" else values

    def load(self, photos: Sequence[np.ndarray] | None, options: ReadOptions) -> None:
        self.colours = read_colour_map(Path(options.colour_map), options.encoding) if options.colour_map else {}
        self.paths += [Path(options.colour_map)] if options.colour_map else []
        masks, found = [], set[int]()
        for index in range(len(self.names)):
            masks.append(values := self._values(self.mask(index), index))
            found |= set(
                (np.flatnonzero(np.bincount(values.ravel())) if values.itemsize < 4 else np.unique(values)).tolist()
            )
            for colour in found - set(self.colours) if self.colours else ():
                raise UsageError(f"{self.name}: {self.names[index]} has #{colour:06x}, which the colour map lacks")
            check_limit(self.name, len(found), "classes or more", MAX_MASK_CLASSES)
            if photos is not None and photos[index].shape[:2] != values.shape:
                sizes = f"{size_of(values)}, but its image is {size_of(photos[index])}"
                raise UsageError(f"{self.name}: {self.names[index]} is {sizes}")
        class_of = self._classes(found, options)
        classes = tuple(dict.fromkeys(name for name in class_of.values() if name))
        self.value_of = {name: value for value, name in reversed(class_of.items()) if name}
        values = np.array(sorted(class_of))
        table = np.array(
            [classes.index(name) if (name := class_of[v]) else IGNORE for v in values.tolist()], label_dtype(classes)
        )
        labels = np.concatenate([table[np.searchsorted(values, mask.ravel())] for mask in masks])
        if ignored := np.count_nonzero(labels == IGNORE):
            self.description += f" ({ignored / len(labels):.1%} of the pixels are ignored)"
        self.has_images = photos is not None
        blanks = [np.broadcast_to(np.uint8(0), (*mask.shape, 1)) for mask in masks]
        self.samples = Samples(SEGMENTATION, Images(photos or blanks), labels, classes)

    def _classes(self, found: set[int], options: ReadOptions) -> dict[int, str | None]:
        """Each value's class, or None to ignore it."""
        if self.colours:
            self.description = "colour masks"
            ignored = options.ignore or "ignore"
            if options.ignore not in (None, "none", *self.colours.values()):
                raise unknown("class to ignore", ignored, self.colours.values())
            return {colour: None if name == ignored else name for colour, name in self.colours.items()}
        if options.ignore not in (None, "none") and not str(options.ignore).lstrip("-").isdigit():
            raise UsageError(f"--ignore takes a mask value or 'none', not '{options.ignore}'")
        white = max(found)
        if white in (VOID, 2**16 - 1) and found <= {0, white} and options.ignore not in (str(white), "none"):
            self.is_binary = True
            self.description = f"binary masks, with {white} as class 1"
            return {0: "0", white: "1"}
        void = None if options.ignore == "none" else int(options.ignore or VOID)
        self.ignores_white = void == VOID and VOID in found
        self.description = "masks of class values" + f", with {void} as unlabelled" * (void in found)
        return {value: None if value == void else str(value) for value in sorted(found)}

    def _value(self, name: str) -> int:
        return self.value_of[name] if name in self.value_of else int(name)

    def check_can_hold(self, classes: tuple[str, ...]) -> None:
        for name in set(classes) - set(self.value_of):
            if self.is_binary or (self._value(name) > VOID and not self.mask(0).mode.startswith("I")):
                raise UsageError(f"the masks of {self.name} cannot hold the class {name}: they are {self.description}")

    def place(self, sample: int, element: int = 0) -> str:
        return self.names[sample]

    def repainted(self, relabelled: Samples) -> Iterator[tuple[int, Image]]:
        """The masks that change, in their own mode and palette. Ignored pixels stay as they are."""
        from PIL import Image

        values = np.array([self._value(name) for name in relabelled.classes])
        renumbered = np.array([relabelled.classes.index(name) for name in self.samples.classes] + [IGNORE])
        for index, (old, new) in enumerate(zip(masks_of(self.samples), masks_of(relabelled), strict=True)):
            changed = (renumbered[old] != new) & (old != IGNORE) & (new != IGNORE)
            if not changed.any():
                continue
            image = self.mask(index)
            pixels, painted = np.array(image), values[new[changed]]
            if self.colours:
                pixels = np.array(image.convert("RGBA" if image.mode == "RGBA" else "RGB"))
                pixels[changed, :3] = painted[:, None] >> SHIFTS & 255
                result = Image.fromarray(pixels)
                if image.mode == "P" and len(set(result.getcolors(256) or [None] * 257)) <= 256:
                    result = _in_palette(result, image)
            else:
                target = pixels if pixels.ndim == 2 else pixels[..., : 1 if image.mode == "LA" else 3]
                target[changed] = painted if pixels.ndim == 2 else painted[:, None]
                result = Image.fromarray(pixels)
                if image.mode == "P":
                    palette = image.getpalette() or []
                    result.putpalette(palette + [0] * (3 * int(pixels.max()) + 3 - len(palette)))
            result.format, result.info = image.format, image.info
            yield index, result


def _in_palette(colour: Image, original: Image) -> Image:
    """The same picture in the original's palette, if that has all its colours."""
    from PIL import Image

    indexed = colour.quantize(palette=original, dither=Image.Dither.NONE)
    return indexed if indexed.convert("RGB").tobytes() == colour.tobytes() else colour


def size_of(array: np.ndarray) -> str:
    return f"{array.shape[1]}×{array.shape[0]}"


def subfolder(folder: Path, names: Sequence[str]) -> Path | None:
    found = {path.name.lower(): path for path in folder.iterdir() if path.is_dir()}
    return next((found[name] for name in names if name in found), None)


class MaskFolder(Masks):
    """A folder with `images/` and `masks/`, or a folder of masks whose `images` are elsewhere or unknown."""

    def __init__(self, path: Path, images: Path | None, options: ReadOptions) -> None:
        self.name, self.root = str(path), path
        self.folder = subfolder(path, MASK_FOLDERS) or path
        images = subfolder(path, IMAGE_FOLDERS) or images
        self.paths = [path, *([images] if images else [])]
        files = [file for file in image_files(self.folder) if not images or not file.is_relative_to(images)]
        self.names = [file.relative_to(self.folder).as_posix() for file in files]
        if not self.names:
            raise UsageError(f"{self.folder} has no masks")
        photos, unused = None, 0
        if images:
            candidates = image_files(images)
            partners = pair(
                self.names, [file.relative_to(images).as_posix() for file in candidates], self.folder, images
            )
            photos, unused = [photo(open_image(candidates[index])) for index in partners], len(candidates) - len(files)
        self.load(photos, options)
        self.description += f"; {unused} of the images have no mask here" * bool(unused)

    def mask(self, index: int) -> Image:
        return open_image(self.folder / self.names[index])

    def write(self, relabelled: Samples, out: Path) -> None:
        copy_tree(self.root, out)
        for index, mask in self.repainted(relabelled):
            mask.save(out / self.folder.relative_to(self.root) / self.names[index], mask.format, lossless=True)


def copy_tree(source: Path, target: Path, leave_out: frozenset[Path] = frozenset()) -> None:
    """Without permissions: the copy of a read-only folder must be writable."""
    target.mkdir(exist_ok=True)
    for path in source.iterdir():
        if path.is_dir():
            copy_tree(path, target / path.name, leave_out)
        elif path not in leave_out:
            shutil.copyfile(path, target / path.name)
