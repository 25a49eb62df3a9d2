"""A saved model answers in another process, and on another machine, as it did when it was trained."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import noisybench as nb
from helpers import blobs, classified
from own_files import NEWS

LOAD_AND_PREDICT = """
import pathlib, pickle, noisybench as nb
inputs = pickle.loads(pathlib.Path("inputs.pickle").read_bytes())
found = {name: nb.predict(f"app/{name}", **arguments).data for name, arguments in inputs.items()}
pathlib.Path("found.pickle").write_bytes(pickle.dumps(found))
"""


def test_a_saved_model_predicts_exactly_as_it_did(workdir, tiny_text_encoder, tiny_image_encoder):
    shutil.copytree(tiny_text_encoder, "project/words"), shutil.copytree(tiny_image_encoder, "project/pixels")
    news, scenes, greys = NEWS.take(range(80)), blobs(14), classified([0, 1, 2] * 8)
    text = {"text": [" ".join(NEWS.inputs[index]) for index in range(100, 120)]}
    images = {"data": [*blobs(2, 20, 30, seed=1).inputs.arrays, *classified([0, 1, 2], side=11).inputs.arrays]}
    cases = {
        "crf": (news, "crf[iterations=10]", text),
        "tagger": (news, "pretrained[model=project/words,max_steps=8]", text),
        "unet": (scenes, "unet[steps=6,widths=[4]]", images),
        "segmenter": (scenes, "pretrained[model=project/pixels,size=16,steps=4,width=8]", images),
        "cnn": (greys, "cnn[widths=[],hidden=8,epochs=1,min_steps=6]", images),
    }
    expected = {}
    for name, (samples, backbone, inputs) in cases.items():
        gold = samples.take(range(len(samples) // 2))
        done = nb.correct(samples, gold, backbone=backbone, save_model=f"project/{name}", jobs=1)
        assert done.method == "auto"
        expected[name] = nb.predict(done.model, **inputs).data
    assert any(record["spans"] for record in expected["crf"])

    # The encoders, which were named by relative paths, move along with the models.
    Path("project").rename("app")
    Path("inputs.pickle").write_bytes(pickle.dumps({name: inputs for name, (_, _, inputs) in cases.items()}))
    subprocess.run([sys.executable, "-c", LOAD_AND_PREDICT], check=True)
    np.testing.assert_equal(pickle.loads(Path("found.pickle").read_bytes()), expected)
