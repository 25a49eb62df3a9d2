"""Finding and loading a Hugging Face dataset: `hf:owner/name[:config][@split]`, or `folder[@split]`."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from noisybench.core.errors import UsageError, unknown

PREFIX = "hf:"
PARQUET_REVISION = "refs/convert/parquet"
"""Where the Hub keeps its own export of a dataset, as CONFIG/SPLIT/0000.parquet and so on."""


def is_saved_dataset(folder: str | Path) -> bool:
    def has(name: str) -> bool:
        return Path(folder, name).is_file()

    return has("dataset_dict.json") or (has("state.json") and has("dataset_info.json"))


def is_dataset(spec: str) -> bool:
    return spec.startswith(PREFIX) or is_saved_dataset(location_and_split(spec)[0])


def location_and_split(spec: str) -> tuple[str, str]:
    """An @ may also be part of a folder's name."""
    location, at, split = spec.rpartition("@")
    names_a_split = at and not Path(spec).exists() and (spec.startswith(PREFIX) or is_saved_dataset(location))
    return (location, split) if names_a_split else (spec, "")


def load(location: str) -> Any:
    """A `Dataset`, or a `DatasetDict` of splits."""
    import datasets

    datasets.disable_progress_bars()
    try:
        if not location.startswith(PREFIX):
            return datasets.load_from_disk(location)
        return _from_hub(*location.removeprefix(PREFIX).split(":")[:2])
    except UsageError:
        raise
    except Exception as error:
        first_line = str(error).strip().partition("\n")[0]
        cause = f"{type(error).__name__}: {first_line}"
        raise UsageError(f"{location} does not load as a Hugging Face dataset ({cause})") from None


def _from_hub(name: str, *config: str) -> Any:
    import datasets

    try:
        return datasets.load_dataset(name, *config)
    except RuntimeError as error:
        # Older datasets come as a script, which `datasets` no longer runs.
        if "scripts are no longer supported" not in str(error):
            raise
    return datasets.load_dataset(name, revision=PARQUET_REVISION, data_files=_exported_files(name, *config))


def _exported_files(name: str, config: str | None = None) -> dict[str, list[str]]:
    """One configuration's files by split. Left to itself, `datasets` would join all the configurations."""
    from huggingface_hub import list_repo_files

    exported = defaultdict[str, dict[str, list[str]]](dict)
    for file in sorted(list_repo_files(name, repo_type="dataset", revision=PARQUET_REVISION)):
        if file.endswith(".parquet") and file.count("/") == 2:
            folder, split, _ = file.split("/")
            exported[folder].setdefault(split, []).append(file)
    if not exported:
        raise UsageError(f"{name} comes as a script, and the Hub has no Parquet export of it")
    if config is None and len(exported) > 1:
        raise UsageError(f"{name} has several configurations: name one, as in {PREFIX}{name}:{min(exported)}")
    config = config or min(exported)
    if config not in exported:
        raise UsageError(f"{name}: {unknown('configuration', config, exported)}")
    if any("-" in split for split in exported[config]):  # Such as partial-train.
        raise UsageError(f"{name} comes as a script, and the Hub's Parquet export holds only a part of it")
    return exported[config]
