from dataclasses import dataclass
from pathlib import Path

import noisybench as nb

HUB_ID = "ylecun/mnist"
LABELS = {"train": "train-labels?idx1-ubyte*", "test": "t10k-labels?idx1-ubyte*"}
TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class Mnist(nb.Dataset):
    """MNIST (LeCun, Cortes and Burges), from its four IDX files or from Hugging Face."""

    name = "mnist"
    tasks = ("classification",)
    checksum = "ce47b1e47b92872b454a"

    def locate(self, download: bool = True) -> Path:
        """A folder of IDX files, or the saved copy of the Hugging Face dataset."""
        folders = nb.data_folders(self.name)
        for folder in folders:
            if all(any(folder.glob(pattern)) for pattern in LABELS.values()):
                return folder
        saved, step = folders[-1] / "huggingface", f"put its four IDX files into {folders[0]}"
        if not saved.exists():
            if not download:
                raise nb.DataMissing(f"{HUB_ID} is not downloaded yet: a run fetches it, or {step}")
            try:
                _download(saved)
            except Exception as error:
                raise nb.DataMissing(f"could not download {HUB_ID} ({type(error).__name__}): {step}") from error
        return saved

    def load(self) -> nb.Corpus:
        folder = self.locate()
        sources = [min(folder.glob(pattern), default=f"{folder}@{split}") for split, pattern in LABELS.items()]
        return nb.Corpus(dict(zip(LABELS, nb.read(*sources), strict=True)))


def _download(folder: Path) -> None:
    from huggingface_hub import dataset_info

    # Asked first, because `datasets` retries for a long time when there is no network.
    dataset_info(HUB_ID, timeout=TIMEOUT_SECONDS)
    from datasets import load_dataset

    folder.parent.mkdir(parents=True, exist_ok=True)
    with nb.replacing(folder) as temporary:
        load_dataset(HUB_ID).save_to_disk(temporary)
