"""Which tokens a spaCy pipeline puts inside an entity."""

from pathlib import Path

import numpy as np

import noisybench as nb

SHIPPED = {("en_core_web_sm", "2e0b89b78c6981339aaf"): "gmb-en_core_web_sm-3.8.0.npz"}
"""Bit masks made by scripts/spacy_mask.py, by pipeline and by the fingerprint of the corpus's sentences."""


def found_by_spacy(sentences: nb.Sentences, pipeline: str) -> np.ndarray:
    if name := SHIPPED.get((pipeline, sentences.fingerprint)):
        with np.load(Path(__file__).with_name(name)) as archive:
            return np.unpackbits(archive["bits"], count=len(sentences.tokens)).astype(bool)
    return run_spacy(sentences, pipeline)


def run_spacy(sentences: nb.Sentences, pipeline: str) -> np.ndarray:
    """spaCy is given the corpus's own tokens, so its answer lines up with them."""
    try:
        import spacy
        from spacy.tokens import Doc

        nlp = spacy.load(pipeline, exclude=["tagger", "parser", "attribute_ruler", "lemmatizer"])
    except (ImportError, OSError) as error:
        raise nb.UsageError(
            f"this corpus needs spaCy: install the 'spacy' extra, then run: python -m spacy download {pipeline}"
        ) from error
    documents = (Doc(nlp.vocab, words=sentences[index]) for index in range(len(sentences)))
    return np.array([token.ent_type != 0 for document in nlp.pipe(documents) for token in document], dtype=bool)
