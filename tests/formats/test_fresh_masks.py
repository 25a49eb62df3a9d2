"""New sets of masks and new COCO files, as `convert` and `predict` write them."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import noisybench as nb
from coco_files import CAT, DOG, annotation, box, document, drawn, instances_in, named, read_names, save_coco
from helpers import blobs, masked
from noisybench.formats.contents import Contents, Details
from noisybench.formats.images.coco.fresh import write_coco
from noisybench.formats.images.fresh import write_masks
from noisybench.formats.reading import read_one
from noisybench.formats.source import ReadOptions

pytestmark = pytest.mark.usefixtures("workdir")
WRITERS = [write_masks, write_coco]


def contents_of(path):
    return read_one(path, ReadOptions()).contents()


def test_coco_to_masks_to_coco_keeps_names_pixels_and_image_files():
    categories = [
        {"id": CAT, "name": "cat: 猫", "color": [1, 2, 3]},
        {"id": DOG, "name": "dog"},
        {"id": 4, "name": "ox"},
    ]
    shapes = (
        annotation(CAT, [[2.2, 2, 9, 3.5, 4, 11]]),
        annotation(DOG, box(9, 0, 30, 9)),
        annotation(DOG, box(0, 15, 5, 20)),
    )
    save_coco("in/coco.json", document(*shapes, names=["a.jpg", "b.jpg"], categories=categories), "in")
    assert not contents_of("in").left_out
    write_masks([contents_of("in")], Path("masks"))
    with Image.open("masks/masks/a.png") as image:
        assert (np.array(["background", "cat: 猫", "dog"])[np.asarray(image)] == drawn("in/coco.json")[0]).all()
    write_coco([contents_of("masks")], Path("out"))

    assert (drawn("out/annotations.json") == drawn("in/coco.json")).all()
    assert len(instances_in("out/annotations.json")) == 3
    after = json.loads(Path("out/annotations.json").read_text())["categories"]
    assert [each["name"] for each in after] == ["cat: 猫", "dog", "ox"] and after[0]["color"] == [1, 2, 3]
    assert Path("out/images/a.jpg").read_bytes() == Path("in/a.jpg").read_bytes()


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("classes", [("sky", "road", "car"), ("bg", "b", "a"), ("0", "3", "7"), ("0", "300", "301")])
def test_parts_without_names_are_read_back_with_their_unlabelled_pixels(write, classes):
    labels = blobs(4).labels.copy()
    labels[-50:] = nb.IGNORE
    samples = nb.Samples(blobs(4).task, blobs(4).inputs, labels, classes)
    write((Contents(samples.take(part)) for part in ([0], [1, 2, 3])), Path("out"))
    (again,) = nb.read("out")
    assert (named(again) == named(samples)).all()
    assert [name for name in again.classes if name != "background"] == list(classes)
    assert all(map(np.array_equal, again.inputs.arrays, samples.inputs.arrays))


@pytest.mark.parametrize("write", WRITERS)
def test_more_classes_than_a_palette_has(write):
    samples = masked(
        np.arange(300).reshape(15, 20).repeat(2, 0).repeat(2, 1), classes=tuple(f"c{n}" for n in range(300))
    )
    write([Contents(samples, has_images=False)], Path("out"))
    assert (read_names("out") == named(samples)).all()


@pytest.mark.parametrize("write", WRITERS)
def test_names_stay_within_the_output_and_apart(write):
    write([Contents(blobs(2), [Details("../up.png"), Details("/tmp/v1.2")])], Path("out"))
    assert sorted(map(str, Path().rglob("images/**/*.png"))) == ["out/images/tmp/v1.2.png", "out/images/up.png"]
    with pytest.raises(nb.UsageError, match="two images"):
        write([Contents(blobs(2), [Details("a.png"), Details("a.jpg")])], Path("other"))


def test_what_masks_would_lose_of_a_coco_file_is_named():
    first = annotation(CAT, box(2, 2, 8, 8))
    for other, phrase in [
        (annotation(CAT, box(8, 2, 9, 8)), "instances that touch"),
        (annotation(CAT, box(10, 2, 12, 8) + box(14, 2, 16, 8)), "several parts"),
        (annotation(DOG, box(5, 5, 9, 9)), "overlaps"),
        (annotation(DOG, [], bbox=[10, 10, 2, 2]), "boxes"),
        (annotation(DOG, box(10, 2, 12, 8), keypoints=[11, 3, 2]), "'keypoints'"),
    ]:
        save_coco("in.json", document(first, other))
        assert phrase in "; ".join(contents_of("in.json").left_out)


def test_convert_refuses_to_lose_fields_and_gives_coco_as_a_file_or_as_data(cli):
    save_coco("in/coco.json", document(annotation(CAT, box(2, 2, 8, 8)), info={"year": 2020}), "in")
    assert cli("convert", "in", "-o", "masks", "--output-format", "masks").refused("'info'", "--lossy")
    nb.convert("in", "masks", output_format="masks", lossy=True)
    nb.convert("masks", "out.json")
    assert (drawn("out.json") == drawn("in/coco.json")).all()
    assert nb.convert("masks", output_format="coco").data == json.loads(Path("out.json").read_text())
