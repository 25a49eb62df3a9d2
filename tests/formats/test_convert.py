import json
import re
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from tagged_files import EXPECTED, SAVED, content, lines, saved

import noisybench as nb
from helpers import ROOT
from noisybench.engine.registry import Registry
from noisybench.formats.reading import read_one
from noisybench.testing import assert_plugin_works

pytestmark = pytest.mark.usefixtures("workdir")
WRITTEN = [each for each in Registry().all(nb.Format) if each.is_written]
TEXT_FORMATS = [each for each in WRITTEN if each.works_on("tagging")]
WORDS = [
    "#",
    "#go",
    '"',
    ",",
    "'s",
    "O",
    "B-X",
    "007",
    "1.5",
    "NaN",
    "=1+1",
    "e\u0301",
    "👩‍👩‍👧",
    "東京",
    "a;b|c",
    "word",
    "-",
    "_",
]
RICH = [
    {"id": "a", "doc_id": "d1", "text": "Hi, Bo Li!", "tokens": ["Hi", ",", "Bo", "Li", "!"], "source": "mail"},
    {"id": "b", "doc_id": "d1", "text": "in  Re\u0301", "tokens": ["in", "Re\u0301"], "source": "web, 2"},
    {"id": "c", "doc_id": "d2", "text": "Go.", "tokens": ["Go", "."], "source": "mail"},
]
for record, pos, tags in zip(
    RICH, ["UH , NNP NNP .", "IN NNP", "VB ."], ["O O B-PER I-PER O", "O B-LOC", "O O"], strict=True
):
    record |= {"pos_tags": pos.split(), "ner_tags": tags.split()}


def out_for(format, stem):
    return stem + "".join(format.suffixes[:1])


def records_in(name):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


def random_sentences(seed):
    rng, records = np.random.default_rng(seed), []
    for _ in range(rng.integers(1, 7)):
        tags = ["B-Job Title"] if not records else []
        for kind in rng.choice(["", "", "PER", "Job Title"], rng.integers(1, 5)):
            tags += [f"B-{kind}", *[f"I-{kind}"] * rng.integers(2)] if kind else ["O"]
        records.append({"tokens": rng.choice(WORDS, len(tags)).tolist(), "ner_tags": tags})
    return records


@pytest.mark.parametrize(("first", "second"), list(permutations(TEXT_FORMATS, 2)), ids=lambda each: each.name)
def test_text_keeps_its_labels_there_and_back(first, second):
    for seed in range(2 if "hf" in (first.name, second.name) else 5):
        names = [saved(lines(random_sentences(seed)), f"{seed}.jsonl")]
        for step, format in enumerate([first, second, first]):
            names.append(out_for(format, f"{seed}-{step}"))
            nb.convert(names[-2], names[-1], output_format=format.name)
            assert content(names[-1]) == content(names[0]), names[-1]


@pytest.mark.parametrize("out", ["out.conll", "out.csv", "out.tsv", "out.jsonl.gz"])
def test_text_ids_documents_and_fields_are_carried(out):
    nb.convert(saved(lines(RICH), "in.jsonl"), out)
    assert nb.convert(out, output_format="jsonl").data == RICH


@pytest.mark.parametrize("kind", SAVED)
def test_each_way_of_saving_converts(kind):
    nb.convert(saved(SAVED[kind]), "out.jsonl", output_format="jsonl", lossy=True)
    assert content("out.jsonl") == EXPECTED


@pytest.mark.parametrize("kind", SAVED)
@pytest.mark.parametrize("chosen", [[0, 2], [1, 2]])
def test_a_part_is_written_in_the_same_way(kind, chosen):
    read_one(saved(SAVED[kind]), nb.ReadOptions()).write_some(chosen, Path("part.txt"))
    assert content("part.txt") == [EXPECTED[index] for index in chosen]
    assert set(Path("part.txt").read_text("utf-8-sig").splitlines()) <= set(SAVED[kind].lstrip("\ufeff").splitlines())


def test_a_part_keeps_documents_apart_and_sentences_of_one_number():
    start = "-DOCSTART- O\n\n"
    read_one(saved(f"{start}a O\n\nb B-X\n\n{start}c O\n\nd O\n"), nb.ReadOptions()).write_some([1, 3], Path("part"))
    assert Path("part").read_text() == f"{start}b B-X\n\n{start}d O\n"
    read_one(saved("sentence,word,tag\n1,a,O\n2,b,O\n1,c,B-X\n"), nb.ReadOptions()).write_some([0, 2], Path("part"))
    assert content("part") == [[("a", "O")], [("c", "B-X")]]


def test_conll_2003_keeps_its_columns_and_documents():
    text = "-DOCSTART- -X- -X- O\n\nEU NNP B-NP I-ORG\nwins VBZ B-VP O\n\n-DOCSTART- -X- -X- O\n\nNo DT B-NP O\n"
    nb.convert(saved(text), "out.jsonl", output_format="jsonl")
    assert records_in("out.jsonl") == [
        {
            "doc_id": 1,
            "tokens": ["EU", "wins"],
            "pos_tags": ["NNP", "VBZ"],
            "ner_tags": ["B-ORG", "O"],
            "column 3": ["B-NP", "B-VP"],
        },
        {"doc_id": 2, "tokens": ["No"], "pos_tags": ["DT"], "ner_tags": ["O"], "column 3": ["B-NP"]},
    ]


@pytest.mark.parametrize(
    ("text", "out", "named"),
    [
        (lines([{"tokens": ["a", "b"], "tags": ["O", "B-X"], "lemma": ["x", "y"]}]), "out.conll", "the column 'lemma'"),
        (
            lines([{"tokens": ["a", "\n", "b"], "tags": ["B-X", "O", "O"]}]),
            "out.conll",
            "white space in tokens such as '\\n'",
        ),
        (lines([{"tokens": ["a"], "tags": ["B-X"], "note": "x\ny"}]), "out.conll", "line breaks in 'note'"),
        (
            lines([{"tokens": ["a"], "tags": ["B-X"]}, {"tokens": [], "tags": []}]),
            "out.csv",
            "1 sentence without tokens",
        ),
        (lines([{"tokens": ["a"], "tags": ["B-X"], "tag": 7}]), "out.csv", "the field 'tag', whose name is taken"),
        ("a\tB-X\n\n# checked by Bo\nb\tO\n", "out.csv", "1 line without a token, such as '# checked by Bo'"),
    ],
)
def test_a_loss_is_refused_by_name_unless_it_is_allowed(cli, text, out, named):
    refused = cli("convert", saved(text), "-o", out)
    assert (refused.code, named in refused.err, Path(out).exists()) == (2, True, False)
    allowed = cli("convert", "data.txt", "-o", out, "--lossy")
    assert (allowed.code, named in allowed.err, content(out)[0][0][0]) == (0, True, "a")


def test_a_file_that_would_be_misread_is_not_written():
    with pytest.raises(nb.UsageError, match="could not be read again"):
        nb.convert([{"tokens": ["a", "-DOCSTART-", "b"], "tags": ["B-X", "O", "O"]}], "out.conll")
    assert not Path("out.conll").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "out"], "name the format with --output-format"),
        (["-o", "out.csv", "--output-format", "conll"], "give it the ending .conll"),
        (["-o", "out", "--output-format", "masks"], "does not work on tagging"),
        (["-o", "out", "--output-format", "cvs"], "did you mean 'csv'"),
        (["-o", "data.txt", "--output-format", "csv"], "would change the input"),
    ],
)
def test_a_doubtful_output_is_refused(cli, arguments, message):
    assert message in cli("convert", saved(SAVED["plain"]), *arguments).err


@pytest.mark.parametrize("format", WRITTEN, ids=lambda each: each.name)
def test_the_built_in_formats_pass_the_checks(format):
    assert_plugin_works(format)


def random_images(task, seed):
    """Masks have numbered or named classes by turns, and some unlabelled pixels."""
    rng = np.random.default_rng(seed)
    images = [rng.integers(256, size=(*rng.integers(8, 14, 2), 3), dtype=np.uint8) for _ in range(4)]
    if task == nb.CLASSIFICATION:
        return nb.Samples(task, nb.Images(images), np.array([0, 1, *rng.integers(2, size=2)]), ("cat", "big dog"))
    blocks = [np.kron(rng.integers(-1, 3, (4, 4)), np.ones((4, 4), int)) for _ in images]
    labels = [block[: image.shape[0], : image.shape[1]].ravel() for block, image in zip(blocks, images, strict=True)]
    classes = ("background", "road", "car") if seed % 2 else ("0", "1", "7")
    return nb.Samples(task, nb.Images(images), np.concatenate(labels), classes)


def labelled_images(samples):
    names = samples.per_sample(np.array([*samples.classes, None])[samples.labels])
    return {samples.inputs[index].tobytes(): each.tolist() for index, each in enumerate(names)}


@pytest.mark.parametrize(
    ("task", "first", "second"),
    [
        (task, *pair)
        for task in (nb.SEGMENTATION, nb.CLASSIFICATION)
        for pair in permutations([each for each in WRITTEN if each.works_on(task.name)], 2)
    ],
    ids=lambda each: each.name,
)
def test_images_keep_their_labels_there_and_back(task, first, second):
    for seed in range(4):
        last = samples = random_images(task, seed)
        for step, format in enumerate([first, second, first]):
            last = nb.convert(last, f"{seed}-{step}", output_format=format.name).out
            assert labelled_images(nb.read(last)[0]) == labelled_images(samples), last


def test_image_files_are_copied_with_their_names():
    from PIL import Image

    for name in ("cat/a.jpg", "dog/a.jpg", "dog/old/b.png"):
        Path("set", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.random.default_rng(len(name)).integers(256, size=(9, 9, 3), dtype=np.uint8)).save(
            f"set/{name}"
        )
    nb.convert(nb.convert("set", output_format="hf").data, "back", output_format="classes")
    before, after = (
        {file.relative_to(root): file.read_bytes() for file in Path(root).rglob("*.*")} for root in ("set", "back")
    )
    assert before == after
    read_one("set", nb.ReadOptions()).write_some([0, 2], Path("part"))
    assert sorted(file.as_posix() for file in Path("part").rglob("*.*")) == ["part/cat/a.jpg", "part/dog/old/b.png"]


def test_a_dataset_keeps_its_fields_and_names_its_other_splits():
    import datasets

    dataset = nb.convert(RICH, output_format="hf").data
    assert dataset.features["ner_tags"].feature.int2str(dataset[0]["ner_tags"]) == RICH[0]["ner_tags"]
    pos = datasets.List(datasets.ClassLabel(names=sorted({tag for each in RICH for tag in each["pos_tags"]})))
    datasets.DatasetDict(train=dataset.cast_column("pos_tags", pos), test=dataset).save_to_disk("both")
    with pytest.raises(nb.UsageError, match="the split 'test'"):
        nb.convert("both", "out.csv")
    assert nb.convert("both@train", output_format="jsonl").data == RICH
    with pytest.raises(nb.UsageError, match="the field 'source', whose type varies"):
        nb.convert([RICH[0], RICH[1] | {"source": 1}], output_format="hf")


def test_the_format_in_the_docs_joins_every_command(cli):
    code = re.search(r"# slashes\.py.*?(?=```)", (ROOT / "docs" / "plugins.md").read_text("utf-8"), re.DOTALL)[0]
    plugin = ["--plugin", saved(code, "slashes.py")]
    assert "slashes" in cli("list", *plugin).out
    assert {each.status for each in nb.check("slashes.py")} == {"ok"}
    assert "the documents" in cli("convert", saved(lines(RICH)), "-o", "a.slashes", *plugin).err
    assert cli("convert", "data.txt", "-o", "a.slashes", "--lossy", *plugin).code == 0
    assert cli("corrupt", "a.slashes", "-o", "b.slashes", "--corruption", "missing[rate=1]", *plugin).code == 0
    assert Path("b.slashes").read_text("utf-8").endswith("in/O Re\u0301/O\nGo/O ./O\n")
    Path("a.slashes").rename("a.txt")
    assert nb.score("a.txt", "data.txt", input_format=["slashes", None], plugins="slashes.py")["span-f1"] == 1
    saved(code.replace("labels.clip(0)", "labels * 0"), "careless.py")
    assert [each.check for each in nb.check("careless.py") if each.status == "failed"] == ["reads what it writes"]


def test_a_part_of_a_dataset_or_of_idx_files():
    nb.convert(RICH, "whole", output_format="hf")
    read_one("whole", nb.ReadOptions()).write_some([0, 2], Path("rows"))
    assert nb.convert("rows", output_format="jsonl").data == RICH[::2]
    Path("labels-idx1").write_bytes(bytes([0, 0, 8, 1, 0, 0, 0, 3, 7, 8, 9]))
    Path("images-idx3").write_bytes(bytes([0, 0, 8, 3, 0, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0, 2, *range(6)]))
    read_one("labels-idx1", nb.ReadOptions()).write_some([0, 2], Path("part"))
    written = {file.as_posix(): nb.read_image(file).tolist() for file in Path("part").rglob("*.png")}
    assert written == {"part/7/1.png": [[0, 1]], "part/9/3.png": [[4, 5]]}
