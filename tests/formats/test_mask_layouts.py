"""The folders of PASCAL VOC, CVAT, nnU-Net and mmsegmentation, and .npy files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import noisybench as nb
from coco_files import CAT, DOG, annotation, box, document, named, read_names, rewrite, save_coco
from noisybench.formats.reading import read_one
from noisybench.formats.source import ReadOptions
from own_files import write_spies
from pictures import COLOURS, LARGE, NOISE, SWAP, save, save_bytes

pytestmark = pytest.mark.usefixtures("workdir")
VOC_PALETTE = [0, 0, 0, 128, 0, 0, 0, 128, 0, *[0] * 3 * 252, 224, 224, 192]
WITH_VOID = np.where(np.arange(32) < 3, 255, LARGE).astype(np.uint8)
LABELMAP = "# label:color_rgb:parts:actions\nroad: wet:200,0,0::\nbackground:9,9,9::\n2:0,0,250:door,wheel:parked\n"


def files_in(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def save_voc(ids=("2007_000032", "2008_000123"), mask=WITH_VOID):
    for each in ids:
        save(f"set/JPEGImages/{each}.jpg", NOISE)
        save(f"set/SegmentationClass/{each}.png", mask, VOC_PALETTE)
        save(f"set/SegmentationObject/{each}.png", mask, VOC_PALETTE)
        save_bytes(f"set/Annotations/{each}.xml", b"<annotation/>")
    save("set/JPEGImages/2009_000001.jpg", NOISE)
    for split, listed in {"train": ids[:1], "val": ids[1:]}.items():
        save_bytes(f"set/ImageSets/Segmentation/{split}.txt", "".join(f"{each}\r\n" for each in listed).encode())
    return np.array(["background", "aeroplane", "bicycle", *["ignore"] * 253], object)[mask]


def save_cvat():
    for name in ("a", "b"):
        save(f"set/JPEGImages/day 1/{name}.PNG", NOISE)
        save(f"set/SegmentationClass/day 1/{name}.png", COLOURS[LARGE])
    save_bytes("set/ImageSets/Segmentation/default.txt", b"day 1/a\nday 1/b\n")
    save_bytes("set/labelmap.txt", LABELMAP.encode())
    return np.array(["background", "road: wet", "2"], object)[LARGE]


def save_nnunet(channels=2, **fields):
    for case in ("cell_0001", "cell_0002"):
        save(f"set/labelsTr/{case}.png", np.minimum(WITH_VOID, 3))
        for channel in range(channels):
            save(f"set/imagesTr/{case}_{channel:04}.png", NOISE // (channel + 1))
    save("set/labelsTs/cell_0003.png", LARGE)
    labels = {"background": 0, "wall": 1, "core": [2], "ignore": 3}
    dataset = {"channel_names": {"0": "x"}, "labels": labels, "numTraining": 2, "file_ending": ".png"}
    Path("set/dataset.json").write_text(json.dumps(dataset | fields))
    return np.array(list(labels), object)[np.minimum(WITH_VOID, 3)]


def save_mmsegmentation(images="img_dir", masks="ann_dir"):
    for split in ("train", "val"):
        save(f"set/{images}/{split}/a_leftImg8bit.jpg", NOISE)
        save(f"set/{masks}/{split}/a_gtFine.png", WITH_VOID)
    return np.array(["0", "1", "2", *["ignore"] * 253], object)[WITH_VOID]


def save_ade():
    return save_mmsegmentation("images", "annotations")


def save_arrays():
    for folder, array in {"images": NOISE / 255, "masks": LARGE.astype(np.int64)}.items():
        Path("set", folder).mkdir(parents=True)
        for name in "ab":
            np.save(f"set/{folder}/{name}.npy", array)
    return LARGE.astype(str).astype(object)


LAYOUTS = [save_voc, save_cvat, save_nnunet, save_mmsegmentation, save_ade, save_arrays]


@pytest.mark.parametrize("save_set", LAYOUTS)
def test_a_layout_is_read_with_its_names_and_only_changed_masks_are_rewritten(save_set):
    expected = save_set()
    (samples,) = nb.read("set")
    assert samples.classes[0] == expected[0, 4] and named(samples).tolist() == [expected.tolist()] * 2

    names = named(samples)
    names[1, 0, 4] = expected[-1, -1]
    rewrite("set", "out", names)
    assert (named(*nb.read("out")) == names).all()
    before, after = files_in("set"), files_in("out")
    assert before.keys() == after.keys() and sum(before[name] != after[name] for name in before) == 1


@pytest.mark.parametrize("save_set", LAYOUTS)
def test_a_part_has_the_same_layout(save_set):
    save_set()
    read_one("set", ReadOptions()).write_some([1], Path("part"))
    whole, part = nb.read("set", "part")
    assert len(part) == 1 and np.array_equal(part.inputs[0], whole.inputs[1])
    assert (read_names("part")[0] == named(whole)[1]).all()
    assert files_in("part").keys() < files_in("set").keys()


def test_a_parts_lists_and_counts_are_its_own():
    save_voc()
    save_nnunet()
    Path("nnunet").mkdir()
    for name in ("dataset.json", "labelsTr", "imagesTr"):
        Path("set", name).rename(Path("nnunet", name))
    for name in ("set", "nnunet"):
        read_one(name, ReadOptions()).write_some([1], Path(f"{name}-part"))
    files = files_in("set-part")
    assert [files[f"ImageSets/Segmentation/{split}.txt"] for split in ("train", "val")] == [b"", b"2008_000123\n"]
    assert {"SegmentationObject/2008_000123.png", "Annotations/2008_000123.xml"} < files.keys()
    assert json.loads(files_in("nnunet-part")["dataset.json"])["numTraining"] == 1


def test_a_split_of_voc_is_named_by_its_list(cli):
    save_voc()
    split = "set/ImageSets/Segmentation/val.txt"
    nb.corrupt(split, "out", "misclassified[rate=1,source='bicycle',target='aeroplane']")
    before, after = files_in("set"), files_in("out")
    assert [name for name in before if before[name] != after[name]] == ["SegmentationClass/2008_000123.png"]
    Path(split).write_text("2009_000001\n")
    assert cli("score", split, split).refused("2009_000001", "no mask")


def test_other_sets_in_vocs_folders_do_not_get_its_names():
    save_voc(("a", "b"), np.where(LARGE == 2, 255, 0).astype(np.uint8))
    assert set(read_names("set").ravel()) == {"0", "ignore"}
    save_voc(("a", "b"))
    Path("set/class_names.txt").write_text("_background_\nleaf\nspot")
    assert nb.read("set")[0].classes == ("_background_", "leaf", "spot")


@pytest.mark.parametrize("save_set", [save_voc, save_nnunet])
def test_predictions_in_plain_numbers_pair_with_the_sets_classes(cli, save_set):
    save_set()
    names = read_one("set", ReadOptions()).names
    for name in names:
        save(f"predicted/{name}", LARGE)
    assert nb.score("predicted", "set")["miou"] == 1
    assert nb.score("set", "predicted")["iou-background"] > 0.5
    save(f"predicted/{names[0]}", LARGE * 11)
    assert cli("score", "set", "predicted").refused("has no class")


def test_nnunets_ignore_label_is_no_class_in_a_set_of_numbers(cli):
    save_nnunet()
    assert cli("score", "set/labelsTr", "set").refused("--ignore 3")
    assert nb.score("set/labelsTr", "set", ignore=3)["miou"] == 1


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (LABELMAP.replace("9,9,9", "1,1,1"), "ignore:9,9,9::"),
        (LABELMAP.replace("9,9,9", "200,0,0"), "line 3: 'background' has the colour of 'road: wet'"),
        (LABELMAP.replace("9,9,9", "9,9,999"), "0 to 255"),
        (LABELMAP + "sky\n", "line 5"),
    ],
)
def test_a_faulty_labelmap_is_named(cli, text, phrase):
    save_cvat()
    Path("set/labelmap.txt").write_text(text)
    assert cli("score", "set", "set").refused(phrase)


def test_a_labelmap_names_indices_and_may_leave_colours_to_voc():
    save("set/SegmentationClass/a.png", LARGE)
    Path("set/labelmap.txt").write_bytes("\ufeffbackground:::\r\n\r\nsky:::\r\nignored:224,224,192::\r\n".encode())
    assert (read_names("set")[0] == np.array(["background", "sky", "ignore"])[LARGE]).all()


def test_nnunets_channels_are_stacked_in_their_order():
    save_nnunet()
    assert np.array_equal(nb.read("set")[0].inputs[0], np.dstack([NOISE, NOISE // 2, 0 * NOISE]))


@pytest.mark.parametrize(
    ("fields", "phrase"),
    [
        ({"file_ending": ".nii.gz"}, "3D volumes"),
        ({"file_ending": ".tif", "overwrite_image_reader_writer": "Tiff3DIO"}, "3D volumes"),
        ({"labels": {"background": 0, "whole": [1, 2], "core": 2}}, "'whole' is a region"),
        ({"labels": {"background": 0, "wall": 1, "core": 2}}, "the value 3"),
        ({"labels": {"background": 0, "wall": 1, "core": 1}}, "are both 1"),
        ({"labels": None}, "no 'labels'"),
        ({"channels": 4}, "4 channels"),
    ],
)
def test_what_is_not_read_of_nnunet_is_named(cli, fields, phrase):
    save_nnunet(**fields)
    assert cli("score", "set", "set").refused(phrase)


@pytest.mark.parametrize(
    "array",
    [
        LARGE.astype(">i2"),
        LARGE.astype(np.uint64),
        LARGE.astype(np.float32)[..., None],
        LARGE.astype(np.int8)[None],
        np.asfortranarray(LARGE),
        np.stack([LARGE] * 3),
    ],
)
def test_an_array_keeps_its_type_and_its_shape(array):
    save("set/a.jpg", NOISE)
    np.save("set/a.npy", array)
    assert np.array_equal(nb.read("set")[0].labels, LARGE.ravel())
    nb.corrupt("set", "out", SWAP)
    written = np.load("out/a.npy")
    assert (written.dtype, written.shape, np.isfortran(written)) == (array.dtype, array.shape, np.isfortran(array))
    assert np.array_equal(written, np.minimum(array, 1))


def test_arrays_beside_other_masks_are_left_alone():
    save("set/a.png", LARGE)
    np.save("set/a.npy", np.zeros(5))
    assert nb.score("set", "set")["samples"] == 1


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize(
    ("array", "phrase"),
    [
        (np.array([[Trap()]]), "pickled"),
        (np.zeros((8, 9, 10)), "volume"),
        (np.zeros((8, 9, 2)), "one-hot"),
        (LARGE / 4, "fractions"),
        (np.array([["a"]]), "<U1"),
    ],
)
def test_an_array_that_is_no_mask_is_refused(cli, array, phrase):
    Path("set").mkdir()
    np.save("set/a.npy", array)
    assert cli("score", "set", "set").refused(phrase) and not Path("unpickled").exists()
    assert cli("score", "set/a.npy", "set").refused("name a folder")


def test_a_class_is_the_same_however_its_accents_are_stored():
    save_nnunet(labels={"background": 0, "cafe\u0301": 1, "core": 2, "ignore": 3})
    for case in ("cell_0001", "cell_0002"):
        save(f"other/{case}.png", LARGE)
    Path("other/labelmap.txt").write_bytes("background:0,0,0::\ncaf\u00e9:9,0,0::\ncore:0,9,0::".encode())
    assert nb.score("other", "set")["miou"] == 1


def save_coco_folder():
    shapes = annotation(DOG, box(6, 6, 20, 12)), annotation(CAT, box(2, 2, 8, 8)), annotation(CAT, box(0, 0, 5, 5), 6)
    save_coco("set/result.json", document(*shapes, names=["images/a.png", "images/b.png"]), "set/images")


@pytest.mark.parametrize("save_set", [*LAYOUTS, save_coco_folder])
def test_apply_gives_corrects_output_or_else_the_input(save_set):
    save_set()
    correction = nb.correct("set", out="out", method="erase", backbone="unet", plugins=[write_spies()])
    assert correction.changed == (read_names("out", ignore=255) != read_names("set")).sum() > 0
    nb.apply("set", correction.table, "all")
    assert files_in("all") == files_in("out")
    pd.read_csv(correction.table).assign(decision="reject").to_csv("rejected.csv", index=False)
    nb.apply("set", "rejected.csv", "none")
    assert files_in("none") == files_in("set")
