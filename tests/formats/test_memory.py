import copy
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tagged_files import EXPECTED, SAVED, content, records, saved

import noisybench as nb
from noisybench.commands.arguments import as_sets
from noisybench.formats.reading import read_one
from noisybench.testing import tiny_samples

pytestmark = pytest.mark.usefixtures("workdir")
ERASE = "missing[rate=1]"


def dataset():
    import datasets

    return datasets.Dataset.from_list(records())


def frame(kind, **options):
    return pd.read_csv(io.StringIO(SAVED[kind]), keep_default_na=False, **options)


TEXTS = {
    "samples": lambda: nb.read(saved(SAVED["plain"]))[0],
    "dicts": lambda: [each | {"seen": pd.Timestamp(0), "score": np.float32(0.5)} for each in records()],
    "frame of lists": lambda: pd.DataFrame(records(), index=[7, 7, 3]).assign(score=[0.5, np.nan, 1]),
    "frame of arrays": lambda: pd.DataFrame(records()).map(lambda cell: np.array(cell) if cell != 1 else cell),
    "frame of tokens": lambda: frame("sheet", na_values=[""]).astype({"Tag": "category"}),
    "frame with empty rows": lambda: frame("empty rows", na_values=[""]).drop(columns="Sentence #"),
    "frame of texts": lambda: frame("sentence per quoted row", sep="\t"),
    "dataset": dataset,
}


def content_of(data):
    (samples,) = nb.read(data)
    tags = samples.per_sample(np.array(samples.classes)[samples.labels])
    return [list(zip(samples.inputs[index], tags[index].tolist(), strict=True)) for index in range(len(samples))]


@pytest.mark.parametrize("kind", TEXTS)
def test_text_comes_back_in_its_own_form(kind, workdir):
    given = TEXTS[kind]()
    files = list(workdir.iterdir())
    erased = nb.corrupt(given, corruption=ERASE)["data"]
    assert type(erased) is type(given)
    assert content_of(erased) == [[(word, "O") for word, _ in sentence] for sentence in EXPECTED]
    assert content_of(given) == EXPECTED
    assert content_of(read_one(given, nb.ReadOptions()).some_data([0, 2])) == EXPECTED[::2]
    assert list(workdir.iterdir()) == files
    assert nb.score(given, saved(SAVED["plain"]))["span-f1"] == 1


def test_only_the_labels_change():
    given = TEXTS["dicts"]()
    before = copy.deepcopy(given)
    erased = nb.corrupt(given, corruption=ERASE)["data"]
    assert given == before
    assert erased == [each | {"ner_tags": ["O"] * len(each["tokens"])} for each in before]
    given = TEXTS["frame of lists"]()
    erased = nb.corrupt(given, corruption=ERASE)["data"]
    pd.testing.assert_frame_equal(erased.drop(columns="ner_tags"), given.drop(columns="ner_tags"))


def test_numbered_tags_stay_numbers():
    given = pd.DataFrame({"sentence": [1, 1, 2], "word": ["a", "b", "c"], "tag": np.int8([1, 2, 0])})
    erased = nb.corrupt(given, corruption=ERASE, tag_names="O,B-X,I-X")["data"]
    pd.testing.assert_frame_equal(erased, given.assign(tag=np.int8([0, 0, 0])))


def test_with_an_output_it_is_written():
    assert "data" not in nb.corrupt(records(), "out.jsonl", "missing[rate=0]")
    assert content("out.jsonl") == EXPECTED


def test_samples_keep_their_class_numbers():
    given = nb.Samples(nb.TAGGING, nb.Sentences.of([["a", "b"]]), np.array([1, 3]), nb.bio_classes(["Z", "A"]))
    same = nb.corrupt(given, corruption="missing[rate=0]")["data"]
    assert (same.classes, same.labels.tolist()) == (given.classes, [1, 3])


@pytest.mark.parametrize("form", [list, lambda masks: masks.astype(np.int64), lambda masks: masks > 0])
def test_masks_come_back_as_a_folder_of_them_would(form):
    from PIL import Image

    samples = tiny_samples(nb.SEGMENTATION, 4)
    masks = (np.array(nb.masks_of(samples)) > 0).astype(np.uint8)
    Path("masks").mkdir()
    for index, mask in enumerate(masks):
        Image.fromarray(mask).save(f"masks/{index}.png")
    nb.corrupt("masks", "out", ERASE)
    given = {"images": samples.inputs.arrays, "masks": form(masks)}
    erased = nb.corrupt(given, corruption=ERASE)["data"]
    assert type(erased["masks"]) is type(given["masks"]) and erased["masks"][0].dtype == given["masks"][0].dtype
    assert np.array_equal(erased["masks"], [nb.read_image(f"out/{index}.png") for index in range(4)])
    assert not np.array_equal(erased["masks"], masks) and np.array_equal(given["masks"], masks)


@pytest.mark.parametrize("classes", [np.array([3, 10, 3, -1]), ["cat", "horse", "cat", None]])
def test_classes_come_back_as_numbers_or_names(classes):
    given = {"images": np.arange(16, dtype=np.uint8).reshape(4, 2, 2), "classes": classes}
    flipped = nb.corrupt(given, corruption="misclassified[rate=1]")["data"]["classes"]
    assert type(flipped) is type(classes)
    assert list(flipped) == [classes[1], classes[0], classes[1], classes[3]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "set 1 (list) is empty"),
        (7, "is not a path"),
        (records()[0], "must have 'masks' or 'classes'"),
        ([{"tokens": ["a"], "tags": ["O"]}, {"tokens": ["a"], "tags": []}], "line 2: 1 tokens have 0 tags"),
        ({"images": np.zeros((2, 8, 8)), "masks": np.zeros((3, 8, 8))}, "has 2 images but 3 masks"),
        ({"images": np.zeros((1, 3, 8, 8)), "masks": np.zeros((1, 8, 8))}, "of shape (3, 8, 8)"),
        ({"images": np.zeros((1, 8, 9)), "masks": np.zeros((1, 8, 8))}, "is 8×8, but its image is 9×8"),
        ({"images": np.zeros((1, 8, 8)), "classes": [0.5]}, "not a name or a whole number"),
    ],
)
def test_bad_data_is_refused_with_its_cause(given, message):
    with pytest.raises(nb.UsageError) as error:
        nb.read(given)
    assert message in str(error.value)


def test_correct_and_apply_give_in_memory_what_they_write(workdir):
    truth = tiny_samples(nb.TAGGING)
    noisy, gold = (nb.convert(each, output_format="jsonl").data for each in (truth, truth.take(range(8))))
    noisy, other = (nb.corrupt(noisy, corruption="missing[rate=0.3]", seed=seed)["data"] for seed in (0, 1))
    chosen = {"method": "vote", "backbone": "crf", "jobs": 1}
    done = nb.correct(pd.DataFrame(noisy), gold, also=other, **chosen)
    assert (done.out, done.changed > 0, list(workdir.iterdir())) == (None, True, [])
    for name, data in {"noisy.jsonl": noisy, "gold.jsonl": gold, "other.jsonl": other}.items():
        nb.convert(data, name, output_format="jsonl")
    nb.correct("noisy.jsonl", "gold.jsonl", "out.jsonl", also="other.jsonl", **chosen)
    assert content_of(done.data) == content("out.jsonl")
    assert content_of(nb.apply(noisy, done.changes).data) == content("out.jsonl")


@pytest.mark.parametrize("task", [nb.SEGMENTATION, nb.CLASSIFICATION], ids=lambda task: task.name)
def test_images_in_memory_are_written_as_they_come_back(task):
    samples = tiny_samples(task, 6)
    labels = {"masks": nb.masks_of(samples)} if task == nb.SEGMENTATION else {"classes": samples.labels}
    forms = [samples, {"images": samples.inputs.arrays, **labels}, nb.convert(samples, output_format="hf").data]
    for index, given in enumerate(forms):
        returned = nb.corrupt(given, corruption="misclassified[rate=1]" if "classes" in labels else ERASE)["data"]
        nb.corrupt(given, f"out{index}", "misclassified[rate=1]" if "classes" in labels else ERASE)
        options = {"input_format": [None, "classes"]} if "classes" in labels else {}
        assert type(returned) is type(given)
        assert (
            nb.score(returned, f"out{index}", **options)[task.metrics[0]]
            == 1
            > nb.score(returned, given)[task.metrics[0]]
        )


def test_samples_bring_their_sources():
    truth = tiny_samples(nb.TAGGING)
    given = truth.with_labels(truth.labels * 0).with_sources({"ann": truth.labels, "bob": truth.labels})
    assert list(nb.read(given)[0].sources) == ["ann", "bob"]
    with pytest.raises(nb.UsageError, match="the further labellings"):
        nb.convert(given, "out.csv")


def test_one_set_is_told_from_several():
    arrays, pairs = {"masks": np.zeros((1, 2, 2))}, [("a", {"entities": []})] * 2
    given = [(), "a", ["a", "b", "a"], records(), [records()] * 2, ["a", records()], pairs, arrays, ["a", arrays]]
    assert [len(as_sets(each)) for each in given] == [0, 1, 2, 1, 2, 2, 1, 1, 2]


def test_compare_ranks_data_in_memory_as_it_ranks_files():
    truth = tiny_samples(nb.TAGGING)
    sets = [nb.corrupt(truth.take(range(12, 48)), corruption="missing")["data"], truth.take(range(12))]
    files = [nb.convert(each, f"{index}.conll").out for index, each in enumerate(sets)]
    rankings = [
        nb.compare(*each, methods="combined", backbone="crf", folds=2, jobs=1).ranking for each in (sets, files)
    ]
    pd.testing.assert_frame_equal(*(each.drop(columns="seconds", errors="ignore") for each in rankings))
