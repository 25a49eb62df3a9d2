import shutil
from dataclasses import dataclass
from pathlib import Path

from noisybench.storage import cache_folder

DISPOSABLE = ("fits", "resized", "plugins")


@dataclass(frozen=True)
class CacheUsage:
    """`sizes` is in bytes, by part: fits, resized datasets, plugins shared with a cluster, and downloaded data."""

    folder: Path
    sizes: dict[str, int]


def cache(*, clear: bool = False) -> CacheUsage:
    """What the cache holds. `clear` first deletes all that can be made again. Data stays: users put theirs there."""
    folder = cache_folder()
    for part in (folder / name for name in DISPOSABLE if clear and (folder / name).exists()):
        shutil.rmtree(part)
    files = {name: (folder / name).rglob("*") for name in (*DISPOSABLE, "data")}
    return CacheUsage(
        folder, {name: sum(f.stat().st_size for f in each if f.is_file()) for name, each in files.items()}
    )
