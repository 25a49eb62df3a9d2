"""The photos that go with masks. Each is decoded when it is asked for."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from noisybench.formats.images.files import File, pixel_count, read_picture
from noisybench.formats.images.pixels import photo


class PhotoFiles(Sequence[np.ndarray]):
    def __init__(self, files: Sequence[tuple[File, object]]) -> None:
        """Each file comes with its name for messages."""
        self.files = files

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: Any) -> Any:
        return photo(read_picture(*self.files[index]))

    def pixel_counts(self) -> Iterator[int]:
        """From the headers alone."""
        return (pixel_count(*file) for file in self.files)
