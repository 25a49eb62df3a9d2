"""Finding the image files in a folder."""

from pathlib import Path

from noisybench.core.errors import UsageError
from noisybench.formats.trees import files_below

JPEG_SUFFIXES = {".jpg", ".jpeg", ".jfif"}
SUFFIXES = {*JPEG_SUFFIXES, ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif", ".pbm", ".pgm", ".ppm", ".pnm"}
ARRAY_SUFFIX = ".npy"
"""Such files count only where there are no other images. Beside those, they often hold something else."""
UNREAD_IMAGES = {
    ".dcm": "DICOM",
    ".exr": "OpenEXR",
    ".heic": "HEIF",
    ".heif": "HEIF",
    ".jp2": "JPEG 2000",
    ".jxl": "JPEG XL",
    ".mha": "MetaImage",
    ".mhd": "MetaImage",
    ".nii": "NIfTI",
    ".nrrd": "NRRD",
    ".tga": "Targa",
}
UNREAD_DATA = {".h5": "HDF5", ".hdf5": "HDF5", ".mat": "MATLAB", ".npz": "NumPy", ".psd": "Photoshop"}
"""These often lie beside the images, and hold something else."""
UNREAD_SHAPES = {".geojson": "GeoJSON", ".json": "JSON", ".shp": "shapefile", ".svg": "SVG", ".xml": "XML"}


def image_files(folder: Path) -> list[Path]:
    """All images below the folder, hidden ones aside. An image is never passed over for its format."""
    files = [path for path in files_below(folder) if not _is_hidden(path, folder)]
    images = [path for path in files if path.suffix.lower() in SUFFIXES]
    images = images or array_files(folder)
    if len(images) < len(files):
        stems = {path.stem for path in images}
        unread = UNREAD_IMAGES if images else UNREAD_IMAGES | UNREAD_DATA | UNREAD_SHAPES
        for path in files:
            if path.stem not in stems:
                refuse_unread(path, unread)
    return images


def array_files(folder: Path) -> list[Path]:
    files = (path for path in files_below(folder) if not _is_hidden(path, folder))
    return [path for path in files if path.suffix.lower() == ARRAY_SUFFIX]


def image_names(folder: Path) -> list[str]:
    return [file.relative_to(folder).as_posix() for file in image_files(folder)]


def _is_hidden(path: Path, folder: Path) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in path.parts[len(folder.parts) :])


def refuse_unread(path: Path, formats: dict[str, str] = UNREAD_IMAGES | UNREAD_DATA) -> None:
    if name := formats.get(Path(path.name.lower().removesuffix(".gz")).suffix):
        raise UsageError(f"{path} is in {name} format, which is not read: save each image or mask as PNG or TIFF")
