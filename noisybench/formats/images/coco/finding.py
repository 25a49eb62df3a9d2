"""Finding a folder's COCO file, and a COCO file's images."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path, PureWindowsPath

from noisybench.core.errors import UsageError
from noisybench.formats.file_bytes import read_bytes
from noisybench.formats.images.coco.document import looks_like_coco
from noisybench.formats.images.layout import IMAGE_FOLDERS
from noisybench.formats.source import quoted

ANNOTATIONS = "annotations"


def coco_files(folder: Path) -> list[Path]:
    """Those in the folder itself, and in its annotations/."""
    files = sorted(file for pattern in ("*.json", f"{ANNOTATIONS}/*.json") for file in folder.glob(pattern))
    visible = (file for file in files if file.is_file() and not file.name.startswith("."))
    return [file for file in visible if looks_like_coco(read_bytes(file).decode(errors="replace"))]


def short_name(file_name: str) -> str:
    """An image's path within its set. Tools write paths from the JSON file, or from their own machine, Windows too."""
    path = PureWindowsPath(file_name)
    starts = [index + 1 for index, part in enumerate(path.parts[:-1]) if part.lower() in IMAGE_FOLDERS]
    if not starts and (path.anchor or ".." in path.parts):
        return path.name
    return "/".join(path.parts[max(starts, default=0) :])


def find_images(file: Path, file_names: Sequence[str], given: Path | None) -> list[Path]:
    """From the first folder that has them all. There are none if no usual folder has any, and none is given."""
    spellings = [
        [name.replace("\\", "/") for name in file_names],
        [short_name(name) for name in file_names],
        [PureWindowsPath(name).name for name in file_names],
    ]
    distinct = [names for names in spellings if len(set(names)) == len(names)]
    folders = [folder for folder in [*filter(None, [given]), *_usual_folders(file)] if folder.is_dir()]
    nearest_miss = (given or file.parent, file_names[0], 0)
    for folder, names in product(folders, distinct):
        missing = [name for name in names if not (folder / name).is_file()]
        if not missing:
            return [folder / name for name in names]
        if len(names) - len(missing) > nearest_miss[2]:
            nearest_miss = (folder, missing[0], len(names) - len(missing))
    folder, name, found = nearest_miss
    if found or given:
        raise UsageError(f"{file} lists the image {quoted(name)}, which is not in {folder}")
    return []


def _usual_folders(file: Path) -> Iterator[Path]:
    """COCO has train2017/ for annotations/instances_train2017.json, and CVAT has images/train/."""
    words = file.name.partition(".")[0].split("_")
    splits = ["_".join(words[start:]) for start in range(len(words))]
    here = file.parent
    above = [here.parent] if here.name.lower() == ANNOTATIONS else []
    if not here.name and here.absolute().name.lower() == ANNOTATIONS:
        above = [Path("..")]
    for root in (here, *above):
        for split in splits:
            yield from (root / "images" / split, root / split)
        yield from (root, root / "images", root / "data")
