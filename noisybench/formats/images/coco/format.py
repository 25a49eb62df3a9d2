"""COCO as a plugin."""

from dataclasses import dataclass
from pathlib import Path

from noisybench.core.errors import UsageError
from noisybench.formats.contents import Contents
from noisybench.formats.format import Format
from noisybench.formats.images.coco.document import Entry, looks_like_coco
from noisybench.formats.images.coco.finding import coco_files
from noisybench.formats.images.coco.fresh import coco_content, write_coco
from noisybench.formats.images.coco.source import Coco
from noisybench.formats.images.layout import has_mask_folder
from noisybench.formats.location import Location
from noisybench.formats.source import BOM, Source


@dataclass(frozen=True)
class CocoFormat(Format):
    """COCO's JSON, with polygons or RLE."""

    name = "coco"
    tasks = ("segmentation",)
    suffixes = (".json",)
    holds = frozenset({"names", "colours", "images", "unlabelled"})

    def recognises(self, location: Location) -> bool:
        if location.path.is_dir():
            return bool(coco_files(location.path)) and not has_mask_folder(location.path)
        return location.start.lstrip(BOM).lstrip().startswith("{") and looks_like_coco(location.text)

    def read(self, location: Location) -> Source:
        if not location.path.is_dir():
            return Coco(location)
        files = coco_files(location.path)
        if not files:
            raise UsageError(f"{location.name} has no COCO file, in itself or in annotations/")
        if len(files) > 1:
            example = next((file for file in files if file.name.startswith("instances")), files[0])
            raise UsageError(f"{location.name} has {len(files)} COCO files: name one, such as {example}")
        return Coco(Location(str(files[0]), location.options), location.path)

    def write(self, contents: Contents, out: Path) -> None:
        write_coco([contents], out)

    def data(self, contents: Contents) -> Entry:
        return coco_content([contents])
