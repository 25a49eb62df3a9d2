"""Masks as files in a folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.formats.contents import Details
from noisybench.formats.images import labelmap
from noisybench.formats.images.colour_map import ColourMap, from_labelmap
from noisybench.formats.images.files import pixel_count, read_picture
from noisybench.formats.images.layout import mask_and_image_folders, photos_beside_masks
from noisybench.formats.images.listing import array_files, image_files, image_names
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.pairing import pair
from noisybench.formats.images.photos import PhotoFiles
from noisybench.formats.images.picture import Picture
from noisybench.formats.source import Part, ReadOptions
from noisybench.formats.trees import copy_files, copy_tree, real_path


class MaskFolder(Masks):
    """A folder with `images/` and `masks/`, or a folder of masks whose images are among them, elsewhere or unknown."""

    images_name = "images"
    """The subfolder for images that came from elsewhere, in a copy of some samples."""
    names_from: str | None = None
    """The file that names the classes."""

    def __init__(self, path: Path, images: Path | None, options: ReadOptions, name: str | None = None) -> None:
        self.name, self.root = name or str(path), path
        own_masks, own_images = self.own_folders()
        self.folder, self.images = own_masks or path, own_images or images
        if self.images and real_path(self.images) == real_path(self.folder):
            self.images = None
        self.paths = [path, self.images] if self.images else [path]
        self.names = self.mask_names()
        if not self.names:
            raise UsageError(f"{self.folder} has no masks: they are image files, such as PNG or TIFF")
        self.photo_files, remark = self.find_photos()
        self.load(self.decoded_photos() if self.photo_files else None, options)
        self.description += (f", with the class names of {self.names_from}" if self.names_from else "") + remark

    def own_folders(self) -> tuple[Path | None, Path | None]:
        """The subfolders of the masks and of the images."""
        return mask_and_image_folders(self.root)

    def mask_names(self) -> list[str]:
        names = self._names_of(image_files(self.folder))
        if self.folder == self.root and not photos_beside_masks(names):
            with_arrays = sorted({*names, *self._names_of(array_files(self.folder))})
            return with_arrays if photos_beside_masks(with_arrays) else names
        return names

    def _names_of(self, files: Iterable[Path]) -> list[str]:
        own = (file for file in files if not self.images or not file.is_relative_to(self.images))
        return [file.relative_to(self.folder).as_posix() for file in own]

    def find_photos(self) -> tuple[list[tuple[Path, ...]], str]:
        """The files of each mask's photo, and a remark. Photos among the masks are struck from the masks' names."""
        if beside := photos_beside_masks(self.names):
            self.names = list(beside)
        if self.images:
            names = image_names(self.images)
            partners = pair(self.names, names, self.folder, self.images)
            unused = len(names) - len(partners)
            remark = f"; {unused} of the images have no mask here" if unused else ""
            return [(self.images / names[index],) for index in partners], remark
        remark = f"; {beside[self.names[0]]} is the photo of {self.names[0]}, and so on" if beside else ""
        return [(self.folder / name,) for name in beside.values()], remark

    def decoded_photos(self) -> Sequence[np.ndarray]:
        return PhotoFiles([(files[0], files[0]) for files in self.photo_files])

    def own_colour_map(self, options: ReadOptions) -> ColourMap | None:
        file = self.root / labelmap.NAME
        if not file.is_file() or not labelmap.is_labelmap(lines := labelmap.lines_of(file, options.encoding)):
            return None
        self.names_from = labelmap.NAME
        return from_labelmap(file, lines)

    def mask(self, index: int) -> Picture:
        return read_picture(self.folder / self.names[index])

    def pixel_counts(self) -> Iterable[int]:
        return (pixel_count(self.folder / name) for name in self.names)

    def details(self, index: int) -> Details:
        if not self.photo_files or len(self.photo_files[index]) > 1:
            return Details(self.names[index])
        (file,) = self.photo_files[index]
        return Details(file.relative_to(self.images or self.folder).as_posix(), image=file)

    def write_parts(self, parts: Iterable[Part], out: Path) -> None:
        copy_tree(self.root, out)
        for index, content in self.repainted(parts):
            (out / self.folder.relative_to(self.root) / self.names[index]).write_bytes(content)

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        """Images that lie elsewhere come along, and so do the classes' names, so that the part is a whole set."""
        masks_at, photos_from = self.folder.relative_to(self.root), self.images or self.folder
        if photos_from.is_relative_to(self.root):
            photos_at = photos_from.relative_to(self.root)
        else:
            photos_at, masks_at = Path(self.images_name), masks_at if masks_at.name else Path("masks")
        copy_files(self.folder, (self.names[index] for index in chosen), out / masks_at)
        photos = [file for index in chosen for file in self.photo_files[index]] if self.photo_files else []
        copy_files(photos_from, (file.relative_to(photos_from) for file in photos), out / photos_at)
        if self.names_from and (self.root / self.names_from).is_file():
            copy_files(self.root, [self.names_from], out)
