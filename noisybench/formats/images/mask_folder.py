"""Masks as files in a folder."""

from collections.abc import Iterable
from pathlib import Path

from noisybench.core.errors import UsageError
from noisybench.formats.images.files import pixel_count, read_picture
from noisybench.formats.images.layout import mask_and_image_folders, photos_beside_masks
from noisybench.formats.images.listing import image_files, image_names
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.pairing import pair
from noisybench.formats.images.photos import PhotoFiles
from noisybench.formats.images.picture import Picture
from noisybench.formats.source import Part, ReadOptions
from noisybench.formats.trees import copy_tree, real_path


class MaskFolder(Masks):
    """A folder with `images/` and `masks/`, or a folder of masks whose images are among them, elsewhere or unknown."""

    def __init__(self, path: Path, images: Path | None, options: ReadOptions) -> None:
        self.name, self.root = str(path), path
        own_masks, own_images = mask_and_image_folders(path)
        self.folder = own_masks or path
        images = own_images or images
        if images and real_path(images) == real_path(self.folder):
            images = None
        self.paths = [path, images] if images else [path]
        files = [file for file in image_files(self.folder) if not images or not file.is_relative_to(images)]
        self.names = [file.relative_to(self.folder).as_posix() for file in files]
        if not self.names:
            raise UsageError(f"{self.folder} has no masks: they are image files, such as PNG or TIFF")
        photo_files, remark = self._find_photos(images)
        self.load(PhotoFiles([(file, file) for file in photo_files]) or None, options)
        self.description += remark

    def _find_photos(self, images: Path | None) -> tuple[list[Path], str]:
        """Each mask's photo, and a remark on them. Photos that lie among the masks are struck from the masks' names."""
        if beside := photos_beside_masks(self.names):
            self.names = list(beside)
        if images:
            names = image_names(images)
            partners = pair(self.names, names, self.folder, images)
            unused = len(names) - len(partners)
            remark = f"; {unused} of the images have no mask here" if unused else ""
            return [images / names[index] for index in partners], remark
        remark = f"; {beside[self.names[0]]} is the photo of {self.names[0]}, and so on" if beside else ""
        return [self.folder / name for name in beside.values()], remark

    def mask(self, index: int) -> Picture:
        return read_picture(self.folder / self.names[index])

    def pixel_counts(self) -> Iterable[int]:
        return (pixel_count(self.folder / name) for name in self.names)

    def write_parts(self, parts: Iterable[Part], out: Path) -> None:
        copy_tree(self.root, out)
        for index, content in self.repainted(parts):
            (out / self.folder.relative_to(self.root) / self.names[index]).write_bytes(content)
