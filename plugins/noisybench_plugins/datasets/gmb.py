from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import noisybench as nb

TYPES = ("geo", "gpe", "org", "per", "tim")


@dataclass(frozen=True)
class Gmb(nb.Dataset):
    """The Groningen Meaning Bank (Bos et al., 2017), as Abhinav Walia's CSV. art, eve and nat become O."""

    name = "gmb"
    tasks = ("tagging",)
    checksum = "8337913c27f34100740f"
    file = nb.Download(
        "https://raw.githubusercontent.com/dipanjanS/text-analytics-with-python/"
        "b4f6cefc9dd96e2a3e74e01bda391019bd7fb053/New-Second-Edition/Ch08%20-%20Semantic%20Analysis/"
        "ner_dataset.csv.gz",
        "692c45fd6130db83dd9574f8af575c0de1ed3d9f8e6a413d4c2c06e6f2ef5fbf",
        aliases=("ner_dataset.csv",),
    )

    def locate(self, download: bool = True) -> Path:
        return self.file.locate(self.name, download)

    def load(self) -> nb.Corpus:
        (corpus,) = nb.read(self.locate(), encoding="cp1252")
        classes = nb.bio_classes(TYPES)
        kept = np.array([classes.index(name) if name in classes else 0 for name in corpus.classes])
        return nb.Corpus({"train": replace(corpus, labels=kept[corpus.labels], classes=classes)})
