"""Small made-up samples."""

import numpy as np

import noisybench as nb

CLASSES = nb.bio_classes(("geo", "org", "per"))


def tagged(*sentences, classes=CLASSES):
    """From sentences such as "in Poland/B-geo"."""
    tokens = [[token.partition("/") for token in sentence.split()] for sentence in sentences]
    words = [[word for word, _, _ in sentence] for sentence in tokens]
    labels = [classes.index(tag or "O") for sentence in tokens for _, _, tag in sentence]
    return nb.Samples(nb.TAGGING, nb.Sentences.of(words), np.array(labels), classes)


def spelled(samples, labels):
    """The inverse of `tagged`."""
    return [
        " ".join(f"{word}/{samples.classes[tag]}" if tag else word for word, tag in zip(words, tags, strict=True))
        for words, tags in zip(samples.inputs, samples.per_sample(labels), strict=False)
    ]


def masked(*masks, classes=("other", "road", "vehicle")):
    """Masks with images whose brightness gives the class away."""
    masks = [np.array(mask) for mask in masks]
    images = nb.Images([(40 + 80 * mask.clip(0)).astype(np.uint8)[..., None] for mask in masks])
    return nb.Samples(nb.SEGMENTATION, images, np.concatenate([mask.ravel() for mask in masks]), classes)


def classified(labels, classes=("a", "b", "c"), side=8):
    """Images whose brightness gives the class away."""
    rng = np.random.default_rng(0)
    images = [(30 + 70 * label + rng.integers(0, 40, (side, side, 1))).astype(np.uint8) for label in labels]
    return nb.Samples(nb.CLASSIFICATION, nb.Images(images), np.array(labels), classes)


def blobs(count, height=16, width=24, seed=0):
    """Masks of three classes, as random rectangles."""
    rng = np.random.default_rng(seed)
    masks = np.zeros((count, height, width), dtype=int)
    for mask in masks:
        for label in (1, 2):
            y, x = rng.integers(height // 2), rng.integers(width // 2)
            mask[y : y + height // 2, x : x + width // 2] = label
    return masked(*masks)


def main_score(samples, labels):
    return samples.task.score(samples, labels)[samples.task.metrics[0]]
