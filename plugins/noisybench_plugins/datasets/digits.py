from dataclasses import dataclass

import numpy as np

import noisybench as nb


@dataclass(frozen=True)
class Digits(nb.Dataset):
    """The 1,797 handwritten 8×8 digits that ship with scikit-learn (Alpaydin and Kaynak, UCI)."""

    name = "digits"
    tasks = ("classification",)
    checksum = "b06cf179ee60ffa111c6"

    def load(self) -> nb.Corpus:
        from sklearn.datasets import load_digits

        digits = load_digits()
        images = nb.Images(list((digits.images[..., None] * 255 // 16).astype(np.uint8)))
        return nb.Corpus({"train": nb.Samples(nb.CLASSIFICATION, images, digits.target, tuple("0123456789"))})
