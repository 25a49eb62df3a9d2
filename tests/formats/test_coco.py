import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from scipy import ndimage

import noisybench as nb
from coco_files import (
    CAT,
    DOG,
    HEIGHT,
    WIDTH,
    annotation,
    box,
    compressed,
    document,
    drawn,
    instances_in,
    named,
    plain,
    read_names,
    rewrite,
    save_coco,
)
from noisybench.formats.reading import read_one
from noisybench.formats.source import ReadOptions
from pictures import save

pytestmark = pytest.mark.usefixtures("workdir")
A_CAT, A_DOG = annotation(CAT, box(2, 2, 8, 8)), annotation(DOG, box(20, 10, 28, 18))


def load(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def blobs(random):
    return ndimage.gaussian_filter(random.normal(size=(HEIGHT, WIDTH)), 1.5) > 0.05


def random_document(random):
    """Cats on the left and dogs on the right, in every kind of segmentation. The last image has none."""
    annotations, left = [], np.arange(WIDTH) < 15
    for image in (5, 6, 7):
        polygons = [random.uniform([-3, -3], [14, 23], (5, 2)).round(2).ravel().tolist() for _ in range(2)]
        annotations.append(annotation(CAT, polygons, image, attributes={"occluded": False}))
        annotations.append(annotation(CAT, compressed(blobs(random) & left), image))
        annotations.append(annotation(DOG, plain(blobs(random) & ~left), image, iscrowd=1))
    extras = {"info": {"description": "Zoë's 🐈"}, "licenses": [{"id": 1}], "own": [1.5, None]}
    return document(*annotations, names=("a.png", "b.png", "c.png", "d.png"), **extras)


@pytest.mark.parametrize("seed", range(8))
def test_masks_are_read_and_written_as_pycocotools_draws_them(seed):
    random = np.random.default_rng(seed)
    save_coco("in.json", before := random_document(random))
    names = read_names("in.json")
    assert (names == drawn("in.json")).all()

    for image in (1, 2, 3):
        for name in random.permutation(["background", "cat", "dog", "bird"]):
            names[image][blobs(random) & blobs(random)] = str(name)
    rewrite("in.json", "out.json", names)
    assert (drawn("out.json") == names).all()
    after = load("out.json")
    assert all(after[key] == before[key] for key in ("images", "info", "licenses", "own"))
    assert after["annotations"][:3] == before["annotations"][:3]
    assert after["categories"] == [*before["categories"], {"id": 18, "name": "bird", "supercategory": ""}]
    assert len({each["id"] for each in after["annotations"]}) == len(after["annotations"])
    for each, pixels in instances_in("out.json"):
        if each not in before["annotations"]:
            assert each["area"] == pixels.sum() > 0
            assert each["bbox"] == coco_mask.toBbox(compressed(pixels)).tolist()


def test_long_runs_are_read_as_pycocotools_compresses_them():
    pixels = np.zeros((900, 700), dtype=bool)
    pixels[0, 0] = pixels[-1, -1] = pixels[100:800, 300:302] = pixels[:, 500:650] = True
    content = document(annotation(CAT, compressed(pixels)))
    content["images"][0] |= {"height": 900, "width": 700}
    save_coco("in.json", content)
    assert np.array_equal(read_one("in.json", ReadOptions()).samples.labels, pixels.ravel())


def test_changed_pixels_go_to_the_instance_that_they_touch():
    save_coco("in.json", document(A_CAT, annotation(CAT, box(12, 2, 16, 8), note="kept"), A_DOG))
    names = read_names("in.json")
    names[0, 4:6, 8:12] = names[0, 15:18, 2:5] = "cat"
    rewrite("in.json", "out.json", names)
    (left, left_pixels), (right, right_pixels), (dog, _), (new, _) = instances_in("out.json")
    assert (left["id"], left["bbox"], right["id"], right["bbox"]) == (10, [2, 2, 8, 6], 20, [10, 2, 6, 6])
    assert not (left_pixels & right_pixels).any() and right["note"] == "kept"
    assert dog == {"id": 30, **A_DOG}
    assert (new["id"], new["category_id"], new["bbox"], new["area"]) == (31, CAT, [2, 15, 3, 3], 9)
    assert all(isinstance(each["segmentation"], list) for each in (left, right, new))


def test_a_polygon_with_a_hole_becomes_rle_and_rle_keeps_its_kind():
    square = np.zeros((HEIGHT, WIDTH), dtype=bool)
    square[12:18, 2:8] = True
    save_coco("in.json", document(A_CAT, annotation(CAT, plain(square)), annotation(DOG, compressed(square[:, ::-1]))))
    names = read_names("in.json")
    names[0, 4, 4] = names[0, 12] = "background"
    rewrite("in.json", "out.json", names)
    assert [type(each["segmentation"]["counts"]) for each in load("out.json")["annotations"]] == [str, list, str]
    assert (drawn("out.json") == names).all()


def test_an_instance_that_changes_class_keeps_its_id_and_its_polygon():
    touching = annotation(DOG, [[8, 2, 13.3, 2.4, 12, 9.1, 8, 8]], area=1.5)
    save_coco("in.json", document(A_CAT, touching))
    names = read_names("in.json")
    rewrite("in.json", "out.json", np.where(names == "dog", "cat", names))
    assert load("out.json")["annotations"] == [{"id": 10, **A_CAT}, {"id": 20, **touching, "category_id": CAT}]


def test_an_erased_instance_is_removed_unless_it_has_keypoints():
    save_coco("in.json", document(A_CAT, A_DOG | {"keypoints": [21, 11, 2]}))
    rewrite("in.json", "out.json", np.full((1, HEIGHT, WIDTH), "background"))
    (dog,) = load("out.json")["annotations"]
    assert (dog["keypoints"], dog["segmentation"]) == ([21, 11, 2], [])


def test_overlaps_between_classes_and_bare_boxes_stay_as_they_are(cli):
    bare = annotation(DOG, [], bbox=[20, 10, 5, 5])
    save_coco("in.json", document(A_CAT, annotation(DOG, box(0, 0, 12, 12)), bare))
    names = read_names("in.json")
    assert [(names == name).sum() for name in ("cat", "dog", "ignore")] == [36, 144 - 36, 25]
    assert all(phrase in cli("score", "in.json", "in.json").err for phrase in ("overlap", "boxes"))

    written = rewrite("in.json", "out.json", np.full_like(names, "background"))
    assert [(written == name).sum() for name in ("cat", "dog", "ignore")] == [36, 0, 25]
    (cat, cat_pixels), (_, dog_pixels) = instances_in("out.json")
    assert cat == {"id": 10, **A_CAT} and (dog_pixels == cat_pixels).all()
    assert load("out.json")["annotations"][2] == {"id": 30, **bare}


@pytest.mark.parametrize("spacing", [{}, {"indent": 2, "ensure_ascii": False}, {"separators": (",", ":")}])
def test_a_file_keeps_its_spacing(spacing):
    save_coco("in.json", content := document(A_CAT, A_DOG, info={"by": "Zoë"}), **spacing)
    names = read_names("in.json")
    rewrite("in.json", "same.json", names)
    assert Path("same.json").read_bytes() == Path("in.json").read_bytes()
    rewrite("in.json", "out.json", np.where(names == "dog", "background", names))
    assert Path("out.json").read_text("utf-8") == json.dumps(
        content | {"annotations": [{"id": 10, **A_CAT}]}, **spacing
    )


def test_a_packed_file_with_a_byte_order_mark_and_ids_as_texts():
    content = document(A_CAT | {"id": "7", "image_id": "x", "category_id": "c"}, categories=[{"id": "c", "name": "猫"}])
    content["images"][0]["id"] = "x"
    Path("in.json.gz").write_bytes(gzip.compress(json.dumps(content, ensure_ascii=False).encode("utf-8-sig")))
    names = read_names("in.json.gz")
    names[0, -1, -1] = "猫"
    rewrite("in.json.gz", "out.json.gz", names)
    after = json.loads(gzip.decompress(Path("out.json.gz").read_bytes()))
    assert [(each["id"], each["category_id"]) for each in after["annotations"]] == [("7", "c"), ("8", "c")]


@pytest.mark.parametrize(
    ("file", "file_name", "images"),
    [
        ("set/annotations/instances_train2017.json", "a.png", "set/train2017"),
        ("set/annotations/person_keypoints_val2017.json", "a.png", "set/images/val2017"),
        ("set/annotations/instances_default.json", "a.png", "set/images/default"),
        ("set/annotations/instances_default.json", "a.png", "set/images"),
        ("set/_annotations.coco.json", "a.png", "set"),
        ("set/result.json", "images\\a.png", "set/images"),
        ("set/result.json", "..\\..\\media\\upload\\4\\a.png", "set/images"),
        ("set/labels.json", "/home/someone/a.png", "set/data"),
    ],
)
def test_images_are_found_where_tools_put_them(file, file_name, images):
    save_coco(file, document(A_CAT, names=[file_name]), images)
    for samples in nb.read(file, "set"):
        assert np.array_equal(samples.inputs[0], nb.read_image(f"{images}/a.png"))
    names = np.full((1, HEIGHT, WIDTH), "dog")
    rewrite("set", "copy", names)
    assert (named(*nb.read("copy")) == names).all()


def test_images_elsewhere_missing_or_of_another_size(cli):
    save_coco("set/in.json", document(A_CAT, names=["a.png", "b.png"]), "photos")
    assert nb.score("set/in.json", "set/in.json")["miou"] == 1
    assert cli("correct", "set/in.json", "-o", "out.json").refused("--images")
    assert len(*nb.read("set/in.json", images="photos")) == 2
    save("photos/b.png", np.zeros((WIDTH, HEIGHT), np.uint8))
    assert cli("correct", "set/in.json", "-o", "out.json", "--images", "photos").refused("b.png is 30×20", "20×30")
    Path("photos/b.png").unlink()
    assert cli("correct", "set/in.json", "-o", "out.json", "--images", "photos").refused("'b.png'", "not in photos")


def test_an_output_may_lie_beside_the_file_and_its_images(cli):
    save_coco("set/_annotations.coco.json", document(A_CAT), "set")
    nb.corrupt("set/_annotations.coco.json", "set/noisy.json", "misclassified[rate=1,source='cat',target='dog']")
    assert load("set/noisy.json")["annotations"] == [{"id": 10, **A_CAT, "category_id": DOG}]
    assert cli("score", "set", "set").refused("2 COCO files")


def test_roboflows_category_for_the_project_is_no_class():
    categories = [{"id": 0, "name": "cat", "supercategory": "none"}, {"id": 1, "name": "cat", "supercategory": "cat"}]
    for project in ("cat", "pets"):
        categories[0]["name"] = categories[1]["supercategory"] = project
        save_coco("in.json", document(A_CAT | {"category_id": 1}, categories=categories))
        assert read_one("in.json", ReadOptions()).classes == ("background", "cat")
        names = read_names("in.json")
        names[0, -1] = "cat"
        rewrite("in.json", "out.json", names)
        assert [each["category_id"] for each in load("out.json")["annotations"]] == [1, 1]


def test_masks_pair_with_coco_by_name_and_by_class_number(cli):
    in_order = [{"id": 1, "name": "cat"}, {"id": 2, "name": "ant"}]
    content = document(A_CAT | {"category_id": 1}, A_DOG | {"category_id": 2}, names=["images/a.jpg"])
    save_coco("in.json", content | {"categories": in_order})
    names = drawn("in.json")[0]
    save("masks/a.png", np.uint8((names == "cat") + 2 * (names == "ant")))
    assert nb.score("masks", "in.json")["iou-2"] == nb.score("in.json", "masks")["iou-ant"] == 1

    save_coco("in.json", document(A_CAT | {"category_id": CAT}, A_DOG))
    assert cli("score", "masks", "in.json").refused("--colour-map")
    Path("map.txt").write_text("bg 0 0 0\ncat 9 0 0\ndog 0 9 0\n")
    assert nb.score("masks", "in.json", colour_map="map.txt")["miou"] == 1


def test_a_part_has_only_its_images_and_their_annotations():
    content = document(A_CAT, A_DOG | {"image_id": 6}, names=["a.png", "b.png", "c.png"], info={"year": 1})
    save_coco("set/annotations/instances_default.json", content, "set/images/default")
    read_one("set", ReadOptions()).write_some([1, 2], Path("part"))
    expected = content | {"images": content["images"][1:], "annotations": content["annotations"][1:]}
    assert load("part/annotations/instances_default.json") == expected
    assert sorted(file.name for file in Path("part/images/default").iterdir()) == ["b.png", "c.png"]


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (document(annotation(CAT, [], bbox=[1, 1, 5, 5])), "only boxes"),
        (document(annotation(CAT, [], keypoints=[1, 1, 2])), "only keypoints"),
        (document({"image_id": 5, "file_name": "a.png", "segments_info": []}), "panoptic"),
        (document({"image_id": 5, "caption": "A cat."}), "captions"),
        (document(annotation(CAT, [[0.1, 0.1, 0.9, 0.1, 0.5, 0.9]])), "in shares of the image"),
        (document(A_CAT | {"category_id": 99}), "annotation 10: its category_id 99"),
        (document(A_CAT | {"image_id": "5"}), "image_id '5'"),
        (document(A_CAT, names=["a.png", "a.png"]), "two images"),
        (document(annotation(CAT, [[1, 2, 3, 4, 5, 6, 7]])), "without its y"),
        (document(annotation(CAT, [[[1, 2], [3, 4], [5, 9]]])), "flat list"),
        (document(annotation(CAT, [[1, 2, 3, 4, 5, 1e12]])), "far outside"),
        (document(annotation(CAT, [[1, 2, 3, 4, 5, float("nan")]])), "NaN"),
        (document(annotation(CAT, {"size": [WIDTH, HEIGHT], "counts": [600]})), "has the size"),
        (document(annotation(CAT, {"size": [HEIGHT, WIDTH], "counts": [5, 5]})), "do not add up"),
        (document(annotation(CAT, {"size": [HEIGHT, WIDTH], "counts": "55"})), "do not add up"),
        (document(annotation(CAT, {"size": [HEIGHT, WIDTH], "counts": "eJw+z=="})), "COCO's encoding"),
        (document(A_CAT) | {"images": [{"id": 5, "file_name": "a.png", "width": 0, "height": 0}]}, "no size"),
        (document(A_CAT) | {"images": [{"id": 5, "file_name": "a", "width": 10**6, "height": 10**6}]}, "limit"),
        ([A_CAT | {"score": 0.9}], "COCO results"),
        ([{"data": {"image": "a.png"}, "annotations": [{"result": [{"type": "brushlabels"}]}]}], "export it as COCO"),
    ],
)
def test_what_is_not_read_is_named(cli, content, phrase):
    Path("in.json").write_text(json.dumps(content))
    assert cli("score", "in.json", "in.json").refused("in.json", phrase)
