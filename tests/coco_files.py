"""COCO files as other programs write them, and pycocotools' reading of them."""

import contextlib
import io
import json
import warnings
from pathlib import Path

import numpy as np
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

import noisybench as nb
from noisybench.formats.reading import read_one
from noisybench.formats.source import ReadOptions
from noisybench.tasks.segmentation.task import masks_of
from pictures import save

HEIGHT, WIDTH = 20, 30
CAT, DOG = 17, 3
CATEGORIES = [{"id": CAT, "name": "cat", "supercategory": "pet"}, {"id": DOG, "name": "dog", "supercategory": "pet"}]


def box(left, top, right, bottom):
    return [[left, top, right, top, right, bottom, left, bottom]]


def compressed(pixels):
    rle = coco_mask.encode(np.asfortranarray(pixels, dtype=np.uint8))
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def plain(pixels):
    counts, inside = [0], False
    for value in pixels.T.ravel().tolist():
        if bool(value) != inside:
            counts, inside = [*counts, 0], not inside
        counts[-1] += 1
    return {"counts": counts, "size": list(pixels.shape)}


def annotation(category, segmentation, image=5, **fields):
    return {"image_id": image, "category_id": category, "segmentation": segmentation, "iscrowd": 0, **fields}


def document(*annotations, names=("a.png",), **fields):
    images = [{"id": 5 + at, "file_name": name, "height": HEIGHT, "width": WIDTH} for at, name in enumerate(names)]
    numbered = [{"id": 10 * (at + 1), **each} for at, each in enumerate(annotations)]
    return {"images": images, "annotations": numbered, "categories": CATEGORIES, **fields}


def save_coco(path, content, images=None, **spacing):
    """With `images`, that folder gets a photo for each."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(content, **spacing), encoding="utf-8")
    for image in content["images"] if images else ():
        photo = np.random.default_rng(image["id"]).integers(0, 256, (HEIGHT, WIDTH, 3), dtype=np.uint8)
        save(Path(images, image["file_name"].replace("\\", "/").rpartition("/")[2]), photo)


def instances_in(path):
    """By pycocotools: each annotation with its pixels."""
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        coco = COCO(path)
        return [(each, coco.annToMask(each) > 0) for each in coco.dataset["annotations"] if each["segmentation"]]


def drawn(path):
    """By pycocotools: each image's class names, for a file without overlaps between classes."""
    content = json.loads(Path(path).read_text(encoding="utf-8"))
    names = {each["id"]: each["name"] for each in content["categories"]}
    masks = {each["id"]: np.full((each["height"], each["width"]), "background", object) for each in content["images"]}
    for each, pixels in instances_in(path):
        masks[each["image_id"]][pixels] = names[each["category_id"]]
    return np.array(list(masks.values()))


def named(samples):
    """Each pixel's class name, or "ignore"."""
    return np.array([*samples.classes, "ignore"], object)[np.array(masks_of(samples))]


def read_names(path, **options):
    return named(read_one(path, ReadOptions(**options)).samples)


def rewrite(path, out, names, **options):
    """Write the set with these class names, as `correct` would."""
    source = read_one(path, ReadOptions(**options))
    classes = tuple(dict.fromkeys([*source.classes, *sorted(set(names.ravel()) - {"ignore"})]))
    labels = [nb.IGNORE if name == "ignore" else classes.index(name) for name in names.ravel()]
    written = source.as_written(nb.Samples(source.task, source.samples.inputs, np.array(labels), classes))
    source.write(written, Path(out))
    return named(written)
