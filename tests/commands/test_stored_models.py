"""Folders that `correct --save-model` wrote in format 1, from generated data. Never save them anew."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import noisybench as nb
from helpers import ROOT

STORED = ROOT / "tests" / "engine"
pytestmark = pytest.mark.usefixtures("workdir")


def test_the_ensemble_of_auto_still_opens():
    (record,) = nb.predict(STORED / "model-of-auto", text="Then Bo went to Rome").data
    assert [(span["text"], span["label"]) for span in record["spans"]] == [("Bo", "per"), ("Rome", "geo")]
    assert [span["confidence"] for span in record["spans"]] == pytest.approx([0.994, 0.975], abs=0.002)


def test_a_unet_still_opens_with_its_scale_palette_and_names():
    mask = np.zeros((16, 16), np.uint16)
    mask[4:12, 1:7], mask[4:12, 9:15] = 1, 2
    Image.fromarray(1000 + 1000 * mask).save("a.png")
    nb.predict(STORED / "model-of-masks", "a.png", "out")
    with Image.open("out/masks/a.png") as found:
        assert (np.asarray(found) == mask).mean() > 0.95
        assert found.getpalette() == [0, 0, 0, 200, 10, 10, 10, 10, 200]
    assert "cell:200,10,10::\ncore:10,10,200::" in Path("out/labelmap.txt").read_text()


@pytest.mark.parametrize(("number", "phrase"), [(1, "arrays.safetensors is missing"), (2, "upgrade noisybench")])
def test_a_folder_without_arrays_is_incomplete_or_of_a_later_format(number, phrase):
    folder = shutil.copytree(STORED / "model-of-auto", Path("model"))
    (folder / "arrays.safetensors").unlink()
    (folder / "model.json").write_text(json.dumps(json.loads((folder / "model.json").read_text()) | {"format": number}))
    with pytest.raises(nb.UsageError, match=phrase):
        nb.load_model(folder)
