"""The folders of nnU-Net v2, with images in two dimensions."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.formats.file_bytes import decode, read_bytes
from noisybench.formats.images.class_names import meaning_of_names
from noisybench.formats.images.colour_map import ColourMap, Entry, composed
from noisybench.formats.images.files import read_picture
from noisybench.formats.images.labelmap import voc_colour
from noisybench.formats.images.listing import SUFFIXES, image_names
from noisybench.formats.images.mask_folder import MaskFolder
from noisybench.formats.images.meanings import Meaning
from noisybench.formats.images.photos import PhotoFiles
from noisybench.formats.images.pixels import photo
from noisybench.formats.source import BOM, ReadOptions, quoted

DESCRIPTION, MASKS = "dataset.json", "labelsTr"
CHANNEL_FILE = re.compile(r"(.+)_\d{4}")
MOST_CHANNELS = 3


def is_nnunet(path: Path) -> bool:
    return (path / DESCRIPTION).is_file() and (path / MASKS).is_dir()


class NnUnetFolder(MaskFolder):
    images_name = "imagesTr"

    def __init__(self, path: Path, images: Path | None, options: ReadOptions) -> None:
        self.file = path / DESCRIPTION
        try:
            self.dataset = json.loads(decode(self.file, read_bytes(self.file), options.encoding).removeprefix(BOM))
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{self.file} is not valid JSON: {error}") from None
        if not isinstance(self.dataset, dict) or not isinstance(self.dataset.get("labels"), dict):
            raise UsageError(f'{self.file} has no \'labels\', such as {{"background": 0, "cell": 1}}')
        self._refuse_volumes()
        self.labels = self._labels()
        super().__init__(path, images, options)

    def _refuse_volumes(self) -> None:
        ending = str(self.dataset.get("file_ending", ".png"))
        if ending.lower() not in (*SUFFIXES, ".npy") or self.dataset.get("overwrite_image_reader_writer") == "Tiff3DIO":
            raise UsageError(
                f"{self.file} describes 3D volumes in {quoted(ending)} files, which are not read: "
                "save each slice as PNG or TIFF"
            )

    def _labels(self) -> dict[int, str]:
        names: dict[int, str] = {}
        for name, value in self.dataset["labels"].items():
            values = value if isinstance(value, list) else [value]
            if len(values) > 1:
                raise UsageError(
                    f"{self.file}: {quoted(name)} is a region of several labels, and regions are not read: "
                    "give each label a name of its own"
                )
            number = "".join(map(str, values)).removesuffix(".0")
            # The first version, like the Medical Segmentation Decathlon, has them the other way round.
            name, number = (number, name) if name.isdecimal() and not number.isdecimal() else (name, number)
            if not number.isdecimal() or not name:
                raise UsageError(f"{self.file}: the label {quoted(name)} needs a name and a whole number")
            if int(number) in names:
                raise UsageError(f"{self.file}: {quoted(names[int(number)])} and {quoted(name)} are both {number}")
            names[int(number)] = composed(name)
        return names

    def own_folders(self) -> tuple[Path | None, Path | None]:
        images = self.root / self.images_name
        return self.root / MASKS, images if images.is_dir() else None

    def find_photos(self) -> tuple[list[tuple[Path, ...]], str]:
        """A case has a file for each channel: case_0000.png, case_0001.png and so on."""
        if not self.images:
            return [], ""
        by_case = defaultdict[str, list[Path]](list)
        for name in image_names(self.images):
            match = CHANNEL_FILE.fullmatch(PurePosixPath(name).stem)
            by_case[match[1] if match else ""].append(self.images / name)
        cases = [PurePosixPath(name).stem for name in self.names]
        if not any(case in by_case for case in cases):
            return super().find_photos()
        channels = max(len(by_case[case]) for case in cases)
        if channels > MOST_CHANNELS:
            raise UsageError(f"{self.images} has {channels} channels for a case, and at most {MOST_CHANNELS} are read")
        for case in cases:
            if len(by_case[case]) < channels:
                raise UsageError(f"{self.images} has {len(by_case[case])} of the {channels} channel files of {case}")
        remark = f"; a case's {channels} channel files are read as colours" if channels > 1 else ""
        return [tuple(by_case[case]) for case in cases], remark

    def decoded_photos(self) -> Sequence[np.ndarray]:
        return _Channels(self.photo_files) if len(self.photo_files[0]) > 1 else super().decoded_photos()

    def own_colour_map(self, options: ReadOptions) -> ColourMap | None:
        return {voc_colour(value): Entry(name, value) for value, name in self.labels.items()}

    def find_meaning(self, colour_map: ColourMap | None, options: ReadOptions) -> Meaning:
        if options.colour_map:
            return super().find_meaning(colour_map, options)
        return meaning_of_names(self, self.labels, options.ignore, f"nnU-Net's {MASKS}, named by {DESCRIPTION}")

    def write_some(self, chosen: Sequence[int], out: Path) -> None:
        super().write_some(chosen, out)
        dataset = self.dataset | {"numTraining": len(chosen)}
        (out / DESCRIPTION).write_bytes(json.dumps(dataset, indent=4).encode() + b"\n")


class _Channels(PhotoFiles):
    """Two or three grey files as one image in colour. Blue is black if there are two."""

    def __init__(self, cases: Sequence[tuple[Path, ...]]) -> None:
        super().__init__([(files[0], files[0]) for files in cases])
        self.cases = cases

    def __getitem__(self, index: Any) -> Any:
        files = self.cases[index]
        channels = [photo(read_picture(file)) for file in files]
        for file, channel in zip(files, channels, strict=True):
            if channel.shape != (*channels[0].shape[:2], 1):
                raise UsageError(f"{file} is one of several channels, so it must be grey and of the others' size")
        return np.dstack(channels + [np.zeros_like(channels[0])] * (MOST_CHANNELS - len(channels)))
