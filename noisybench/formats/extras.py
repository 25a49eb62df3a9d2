"""Naming what a set has besides its inputs and labels."""

from collections.abc import Iterator

import numpy as np

from noisybench.core.samples import IGNORE
from noisybench.formats.contents import Contents
from noisybench.formats.source import quoted
from noisybench.tasks import TAGGING


def extras_of(contents: Contents) -> Iterator[tuple[str, str]]:
    """Each one's kind, as in `Format.holds`, and a phrase for the user."""
    samples, details = contents.samples, contents.details
    is_text = samples.task == TAGGING
    if any(each.name is not None for each in details):
        yield "names", "the sentences' ids" if is_text else "the images' names"
    if any(each.document is not None for each in details) or (is_text and samples.inputs.documents):
        yield "documents", "the documents"
    if is_text and any(each.text not in (None, " ".join(samples.inputs[index])) for index, each in enumerate(details)):
        yield "text", "the spacing of the text"
    if is_text and samples.inputs.vocabulary.pos:
        yield "pos", "the POS tags"
    for name in dict.fromkeys(name for each in details for name in each.fields):
        yield "fields", f"the field {quoted(name)}"
    for name in dict.fromkeys(name for each in details for name in each.columns):
        yield "columns", f"the column {quoted(name)}"
    if contents.colours:
        yield "colours", "the classes' colours"
    if not is_text and contents.has_images:
        yield "images", "the images"
    if unlabelled := np.count_nonzero(samples.labels == IGNORE):
        yield "unlabelled", f"which elements are unlabelled ({unlabelled:,})"
