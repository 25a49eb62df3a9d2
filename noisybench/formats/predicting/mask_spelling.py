"""How a set's masks spell their classes, so that new masks can be written in the same way."""

from __future__ import annotations

import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from noisybench.formats.contents import Contents
from noisybench.formats.images import labelmap
from noisybench.formats.images.coco.source import Coco
from noisybench.formats.images.encoding import as_png
from noisybench.formats.images.fresh import samples_in
from noisybench.formats.images.mask_pixels import GREY, SHIFTS, is_grey
from noisybench.formats.images.masks import Masks


@dataclass(frozen=True)
class MaskSpelling:
    """`values` has each class's: a number, or with `in_colour` a colour as 0xRRGGBB. So has `palette`."""

    values: list[int]
    in_colour: bool = False
    palette: list[int] | None = None
    has_names: bool = False

    @classmethod
    def of(cls, source: Masks, classes: tuple[str, ...]) -> MaskSpelling | None:
        """None for a set without mask files."""
        if isinstance(source, Coco):
            return None
        values, named = list(map(source.value, classes)), source.has_class_names
        palettes = [list(each) for each in dict.fromkeys(mask.palette for mask in source.survey.masks) if each]
        if not source.meaning.by_colour:
            fitting = (each for each in palettes if 0 <= min(values) <= max(values) < len(each))
            return cls(values, palette=next(fitting, None), has_names=named)
        if palette := next((each for each in palettes if set(values) <= set(each)), None):
            return cls(list(map(palette.index, values)), palette=palette, has_names=named)
        if all(map(is_grey, values)):
            return cls([colour // GREY for colour in values], has_names=named)
        return cls(values, in_colour=True, has_names=named)

    def array(self, labels: np.ndarray) -> np.ndarray:
        """What a mask file holds for these labels."""
        values = np.array(self.values)
        if self.in_colour:
            return (values[:, None] >> SHIFTS & 255).astype(np.uint8)[labels]
        return values.astype(np.result_type(*map(np.min_scalar_type, self.values)))[labels]

    def write(self, parts: Iterable[Contents], out: Path) -> None:
        """masks/, and labelmap.txt if the classes have names."""
        classes: tuple[str, ...] = ()
        for part, sample in samples_in(parts):
            classes = part.samples.classes
            content, suffix = self._encoded(self.array(sample.labels))
            file = out / "masks" / sample.name.with_suffix(suffix)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        if self.has_names and len(names := self._names_by_colour(classes)) == len(classes):
            labelmap.write_labelmap(out / labelmap.NAME, names)

    def _names_by_colour(self, classes: tuple[str, ...]) -> dict[int, str]:
        """In the order of their values. Numbers beyond 255 have no colour."""
        pairs = list(zip(self.values, classes, strict=True))
        if self.in_colour:
            return dict(pairs)
        shown = self.palette or [value * GREY for value in range(256)]
        return {shown[value]: name for value, name in sorted(pairs) if 0 <= value < len(shown)}

    def _encoded(self, values: np.ndarray) -> tuple[bytes, str]:
        from PIL import Image

        file = io.BytesIO()
        if values.dtype not in (np.uint8, np.uint16):
            import tifffile

            tifffile.imwrite(file, values, photometric="minisblack", compression="zlib")
            return file.getvalue(), ".tif"
        if self.palette is None or values.dtype != np.uint8:
            return as_png(values), ".png"
        image = Image.fromarray(values)
        image.putpalette(b"".join(colour.to_bytes(3) for colour in self.palette[:256]))
        image.save(file, "PNG")
        return file.getvalue(), ".png"
