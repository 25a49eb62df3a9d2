"""The folders of PASCAL VOC, in which CVAT and LabelMe export their masks too."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from noisybench.core.errors import UsageError
from noisybench.formats.images import labelmap
from noisybench.formats.images.colour_map import ColourMap, Entry, composed, from_labelmap
from noisybench.formats.images.colour_meanings import is_background, is_ignore
from noisybench.formats.images.labelmap import lines_of, voc_colour
from noisybench.formats.images.listing import image_files
from noisybench.formats.images.mask_folder import MaskFolder
from noisybench.formats.images.meanings import Meaning, meaning_of_values
from noisybench.formats.source import ReadOptions, quoted
from noisybench.formats.trees import copy_files, files_below

MASKS, LISTS, CLASS_NAMES = "SegmentationClass", Path("ImageSets", "Segmentation"), "class_names.txt"
VOID = 255
CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor"),
)
OWN_FILE_NAME = re.compile(r"20(0[7-9]|1[0-2])_\d{6}\.png")


def voc_root(path: Path) -> Path | None:
    """The VOC folder that this is, or whose list of a split this is."""
    is_list = path.parent.parts[-2:] == LISTS.parts and path.suffix == ".txt"
    root = path.parents[2] if is_list else path
    return root if (root / MASKS).is_dir() else None


class VocFolder(MaskFolder):
    images_name = "JPEGImages"

    def __init__(self, path: Path, images: Path | None, options: ReadOptions) -> None:
        root = voc_root(path) or path
        self.split = None if root == path else path
        self.encoding = options.encoding
        super().__init__(root, images, options, name=str(path))
        self.description += ", in PASCAL VOC's folders"
        if others := sorted(each.name for each in root.glob("Segmentation*/") if each.name != MASKS):
            self.description += f"; not read, and copied unchanged: {', '.join(others)}"

    def own_folders(self) -> tuple[Path | None, Path | None]:
        images = self.root / self.images_name
        if images.is_dir() and image_files(images):
            return self.root / MASKS, images
        return self.root / MASKS, self.root / "images" if (self.root / "images").is_dir() else None

    def mask_names(self) -> list[str]:
        names = super().mask_names()
        if not self.split:
            return names
        by_id = {_id_of(name): name for name in names}
        listed = [line for line in lines_of(self.split, self.encoding) if line]
        for line in listed:
            if line not in by_id:
                raise UsageError(f"{self.split} lists {quoted(line)}, which has no mask in {self.folder}")
        return [by_id[line] for line in dict.fromkeys(listed)]

    def own_colour_map(self, options: ReadOptions) -> ColourMap | None:
        if (file := self.root / labelmap.NAME).is_file():
            self.names_from = labelmap.NAME
            return from_labelmap(file, lines_of(file, options.encoding))
        names = self._class_names()
        if not names:
            return None
        return {
            voc_colour(index): Entry(composed(name), index)
            for index, name in {VOID: "ignore", **dict(enumerate(names))}.items()
        }

    def _class_names(self) -> Sequence[str]:
        """Many sets borrow VOC's folders for other classes, so its names need a sign that this is VOC itself."""
        if (file := self.root / CLASS_NAMES).is_file():
            names = [line for line in lines_of(file, self.encoding) if line and not is_ignore(line)]
            if not names or not is_background(names[0]):
                raise UsageError(f"{file} does not start with the background, so its classes' numbers are not known")
            self.names_from = CLASS_NAMES
            return names
        has_own_lists = (self.root / "ImageSets" / "Main" / "aeroplane_trainval.txt").is_file()
        if has_own_lists or all(map(OWN_FILE_NAME.fullmatch, self.names)):
            self.names_from = "PASCAL VOC"
            return CLASSES
        return ()

    def find_meaning(self, colour_map: ColourMap | None, options: ReadOptions) -> Meaning:
        masks = self.survey.masks
        shows_void = any(voc_colour(VOID) in mask.colours for mask in masks)
        if shows_void and not colour_map and options.ignore is None:
            return meaning_of_values(masks, self.survey.positions, self.name, str(VOID))
        return super().find_meaning(colour_map, options)

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        """The samples' other files come along, such as their instances, and the splits list only them."""
        super().write_some(chosen, out)
        ids = {_id_of(self.names[index]) for index in chosen}
        for folder in (self.root / "Annotations", *self.root.glob("Segmentation*/")):
            files = files_below(folder) if folder.is_dir() else []
            own = [file for file in files if _id_of(file.relative_to(folder).as_posix()) in ids]
            copy_files(self.root, (file.relative_to(self.root) for file in own), out)
        for split in (self.root / LISTS).glob("*.txt"):
            (out / LISTS).mkdir(parents=True, exist_ok=True)
            listed = "".join(f"{line}\n" for line in lines_of(split, self.encoding) if line in ids)
            (out / LISTS / split.name).write_bytes(listed.encode())


def _id_of(name: str) -> str:
    return str(PurePosixPath(name).with_suffix(""))
