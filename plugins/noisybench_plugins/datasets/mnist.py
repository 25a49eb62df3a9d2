import gzip
from dataclasses import dataclass

import numpy as np

import noisybench as nb


@dataclass(frozen=True)
class Mnist(nb.Dataset):
    name = "mnist"
    tasks = ("classification",)
    checksum = "ce47b1e47b92872b454a"

    def load(self) -> nb.Corpus:
        d = nb.data_folders("mnist")[0]
        r = lambda n, o: np.frombuffer(gzip.open(d / n).read(), np.uint8, offset=o)
        return nb.Corpus(
            {
                k: nb.Samples(
                    nb.CLASSIFICATION,
                    nb.Images(list(r(f"{p}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28, 1))),
                    r(f"{p}-labels-idx1-ubyte.gz", 8),
                    tuple("0123456789"),
                )
                for k, p in (("train", "train"), ("test", "t10k"))
            }
        )
