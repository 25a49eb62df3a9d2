import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import noisybench as nb
from helpers import blobs, classified, mask_folder
from noisybench.formats.predicting import photos

pytestmark = pytest.mark.usefixtures("workdir")
BY_BRIGHTNESS = """
from dataclasses import dataclass

import numpy as np

import noisybench as nb


@dataclass(eq=False)
class Nearest(nb.Model):
    means: np.ndarray

    def probabilities(self, samples):
        return np.eye(len(self.means), dtype=np.float32)[abs(brightness(samples)[:, None] - self.means).argmin(axis=1)]


def brightness(samples):
    per_pixel = samples.task == nb.SEGMENTATION
    return np.concatenate([each[..., 0].ravel() if per_pixel else [each.mean()] for each in samples.inputs.arrays])


@dataclass(frozen=True)
class ByBrightness(nb.Method):
    name = "by-brightness"

    def fit(self, problem):
        seen, labels = brightness(problem.noisy), problem.noisy.labels
        return Nearest(np.array([seen[labels == label].mean() for label in range(labels.max() + 1)], np.float32))


@nb.hookimpl
def noisybench_methods():
    return [ByBrightness()]
"""
COLOURS = np.array([[0, 0, 0], [200, 10, 10], [10, 10, 200]], np.uint8)
SCENES = blobs(6)
MASKS = nb.masks_of(SCENES)


def trained(data, backbone="unet", **options):
    """A model that learns each class's brightness. It has been saved and loaded."""
    Path("mine.py").write_text(BY_BRIGHTNESS)
    nb.correct(data, method="by-brightness", backbone=backbone, plugins="mine.py", save_model="model", **options)
    return nb.load_model("model", "mine.py")


def save(path, array, palette=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(array)
    if palette is not None:
        image.putpalette(palette.tobytes())
    image.save(path)


def photo_of(mask):
    return (40 + 80 * mask).astype(np.uint8)


@pytest.mark.parametrize(
    ("values", "palette", "names"),
    [
        (np.array([0, 3, 7], np.uint8), None, None),
        (np.array([0, 255], np.uint8), None, None),
        (np.array([0, 300, 1000], np.uint16), None, None),
        (np.array([0, 1, 2], np.uint8), COLOURS, None),
        (np.array([0, 1, 2], np.uint8), COLOURS, "labelmap.txt"),
        (np.array([0, 1, 2], np.uint8), None, "labelmap.txt"),
        (COLOURS, None, "labelmap.txt"),
    ],
    ids=["values", "binary", "16 bits", "palette", "named palette", "named values", "colours"],
)
def test_new_masks_are_spelt_like_the_training_masks(values, palette, names):
    for index, mask in enumerate(each.clip(max=len(values) - 1) for each in MASKS):
        save(f"set/images/{index}.png", photo_of(mask)), save(f"set/masks/{index}.png", values[mask], palette)
    if names:
        lines = [f"{name}:{','.join(map(str, colour))}::" for name, colour in zip("zba", COLOURS, strict=True)]
        Path("set", names).write_text("\n".join(lines))
    model = trained("set")
    nb.predict(model, "set/images", "out")
    for ours, theirs in (map(Image.open, (f"out/masks/{index}.png", f"set/masks/{index}.png")) for index in range(6)):
        with ours, theirs:
            assert (ours.mode, ours.getpalette(), ours.tobytes()) == (
                theirs.mode,
                theirs.getpalette(),
                theirs.tobytes(),
            )
    assert nb.read("out", images="set/images")[0].classes == nb.read("set")[0].classes
    assert nb.score("out", "set")["miou"] == 1
    assert np.array_equal(nb.predict(model, "set/images/0.png").data["masks"][0], nb.read_image("set/masks/0.png"))


def test_images_of_any_size_and_kind(monkeypatch):
    model = trained(mask_folder("set", SCENES))
    monkeypatch.setattr(photos, "PART_PIXELS", 500)
    monkeypatch.setattr(photos, "MAX_PIXELS_TIMES_CLASSES", 3 * MASKS[0].size)
    masks = {"dot": MASKS[0][:1, :1], "deep/huge": MASKS[1].repeat(4, 0).repeat(4, 1), "strip": MASKS[2][8:9]}
    for name, mask in masks.items():
        save(f"new/{name}.bmp", np.dstack([photo_of(mask)] * 3))
    nb.predict(model, "new", "out")
    assert all(np.array_equal(nb.read_image(f"out/masks/{name}.png"), mask) for name, mask in masks.items())


def test_deep_images_get_the_training_sets_scale():
    model = trained({"images": [(1000 + 1000 * mask.astype(np.uint16)) for mask in MASKS], "masks": MASKS})
    for brightness, label in {1000: 0, 2000: 1, 3000: 2, 3100: 2, 60_000: 2}.items():
        assert nb.predict(model, np.full((2, 2), brightness, np.uint16)).data["masks"][0].tolist() == [[label] * 2] * 2


def test_a_labelled_set_is_written_back_or_as_coco():
    model = trained(mask_folder("set", SCENES))
    mask_folder("wrong", SCENES.with_labels(SCENES.labels[::-1]))
    for out in ("back", "out.json"):
        nb.predict(model, "wrong", out)
        assert nb.score(out, "set")["miou"] == 1
    assert Path("back/images/scene0000.png").is_file()
    assert json.loads(Path("out.json").read_text())["images"][0]["file_name"] == "scene0000.png"


def test_classes_go_to_folders_or_to_a_table():
    samples = classified([0, 1, 2] * 2)
    nb.convert(samples, "set", output_format="classes")
    model = trained("set", backbone="cnn")
    save("new/x.png", samples.inputs[2][..., 0]), save("new/more/y.jpg", samples.inputs[0][..., 0].repeat(3, 0))
    nb.predict(model, "new", "out"), nb.predict(model, "new", "out.csv"), nb.predict(model, "set", "back")
    assert sorted(file.as_posix() for file in Path("out").rglob("*.*")) == ["out/a/more/y.jpg", "out/c/x.png"]
    rows = list(csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert rows == [["name", "class", "confidence"], ["more/y.jpg", "a", "1.0000"], ["x.png", "c", "1.0000"]]
    assert [file.relative_to("back") for file in sorted(Path("back").rglob("*"))] == [
        file.relative_to("set") for file in sorted(Path("set").rglob("*"))
    ]
    assert nb.predict(model, np.array(samples.inputs.arrays)).data["classes"] == list("abcabc")
    assert nb.predict(model, Image.open("new/x.png")).data["classes"] == ["c"]


def test_what_cannot_be_labelled_is_refused(cli):
    trained(mask_folder("set", SCENES))
    save("twins/a.png", photo_of(MASKS[0])), save("twins/a.bmp", photo_of(MASKS[0]))
    save("deep.png", MASKS[0].astype(np.uint16))
    Path("huge.pgm").write_bytes(b"P5 9000 9000 255\n")
    Path("words.conll").write_text("in O\nOslo B-geo\n")
    for name, phrase in {"twins": "rename one", "huge.pgm": "the limit", "words.conll": "for segmentation"}.items():
        assert cli("predict", "model", name, "-o", "out", "--plugin", "mine.py").refused(phrase)
    assert "only images of 8 bits" in cli("predict", "model", "deep.png", "-o", "out", "--plugin", "mine.py").err
    assert not Path("out").exists()


def test_a_pillow_image_gets_the_mask_of_its_file():
    model, mask = trained(mask_folder("set", SCENES)), MASKS[0][:-2]
    image, exif = Image.fromarray(photo_of(mask)).convert("RGB"), Image.Exif()
    for given in (image.convert("CMYK"), image.convert("HSV"), {"images": image}, {"images": np.asarray(image)}):
        assert np.array_equal(nb.predict(model, given).data["masks"], [mask])
    exif[274] = 6
    image.save("turned.png", exif=exif)
    with Image.open("turned.png") as turned:
        for given in (turned, "turned.png"):
            assert np.array_equal(nb.predict(model, given).data["masks"], [np.rot90(mask, -1)])
    with pytest.raises(nb.UsageError, match="a list of paths"):
        nb.predict(model, ["turned.png"])
    with pytest.raises(nb.UsageError, match="goes into a folder"):
        nb.predict(model, "turned.png", "mask.png")
