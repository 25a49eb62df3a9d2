import shutil
from dataclasses import dataclass
from pathlib import Path

from noisybench.core.storage import cache_folder

DISPOSABLE = ("fits", "encoded", "resized", "plugins")


@dataclass(frozen=True)
class CacheUsage:
    """`sizes` is in bytes, by part: fits, encoded inputs, resized datasets, plugins for a cluster, and data."""

    folder: Path
    sizes: dict[str, int]


def cache(*, clear: bool = False) -> CacheUsage:
    """The cache's size. `clear` first deletes all but the datasets, since users put their own copies there."""
    folder = cache_folder()
    if clear:
        for name in DISPOSABLE:
            if (folder / name).exists():
                shutil.rmtree(folder / name)
    return CacheUsage(folder, {name: _size(folder / name) for name in (*DISPOSABLE, "data")})


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
