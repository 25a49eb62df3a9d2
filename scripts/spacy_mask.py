"""Run spaCy over GMB once, and store the tokens that it finds as the bit mask that `mi-syst` uses.

Needs the `spacy` extra and its `en_core_web_sm`. Copy the line that it prints into `SHIPPED`.
"""

from importlib.metadata import version
from pathlib import Path

import numpy as np

from noisybench_plugins.corruptions import spacy_mask
from noisybench_plugins.datasets.gmb import Gmb

PIPELINE = "en_core_web_sm"

corpus = Gmb().load().partitions["train"]
found = spacy_mask.run_spacy(corpus.inputs, PIPELINE)
name = f"gmb-{PIPELINE}-{version(PIPELINE)}.npz"
np.savez_compressed(Path(spacy_mask.__file__).with_name(name), bits=np.packbits(found))
print(f"spaCy misses {1 - found[corpus.labels > 0].mean():.1%} of the entity tokens")
print({(PIPELINE, corpus.inputs.fingerprint): name})
