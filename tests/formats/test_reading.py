"""What holds for sets of any format: options, paths, limits and messages."""

import bz2
import gzip
import json
import lzma
import pickle
import shlex
import tracemalloc
from pathlib import Path

import pytest
from tagged_files import CLASSES, SAVED, columns, lines, records, saved

import noisybench as nb
from noisybench.engine.registry import Registry, configure
from noisybench.formats.file_bytes import read_bytes

TWO_TAG_COLUMNS = "Mira B-PER B-PER\nleft O O\nQuenby B-LOC O\n"


def test_an_option_is_given_once_or_for_each_set(cli, workdir):
    both = saved(TWO_TAG_COLUMNS)
    done = cli("score", both, both, "--tag-column", 3, "--tag-column", 2, "--format", "json")
    assert json.loads(done.out)["span-recall"] == nb.score(both, both, tag_column=[3, 2])["span-recall"] == 0.5
    assert nb.score(both, both, tag_column=3)["span-recall"] == 1
    assert cli("score", both, both, *["--tag-column", 3] * 3).refused("once for each of the 2, not 3 times")

    numbered, named = saved(lines(records(spell=CLASSES.index)), "numbered"), saved(columns(), "named")
    for names in (CLASSES, [CLASSES, None], [",".join(CLASSES), "auto"]):
        assert nb.score(numbered, named, tag_names=names)["span-f1"] == 1


def test_a_suite_gives_an_option_for_each_of_its_files(tmp_path):
    folder = tmp_path / "me@home"
    folder.mkdir()
    saved(TWO_TAG_COLUMNS, folder / "both.conll")
    table = {"train": "both.conll", "noisy": "both.conll", "tag_column": [2, 3], "folder": str(folder)}
    corpus = configure(Registry().get(nb.Dataset, "files"), table).load()
    assert corpus.partitions["train"].labels.tolist() == [3, 0, 1]
    assert corpus.layers_of("train")["noisy"].tolist() == [3, 0, 0]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        *(
            ((mark + columns()).encode(encoding), columns().encode())
            for encoding in ("utf-16-le", "utf-16-be", "utf-32-le")
            for mark in ("", "\ufeff")
        ),
        (columns().encode("cp1252"), columns().encode("utf-16")),
        (columns().encode("cp1252") + b"\x81\tO\n",) * 2,
        (columns("{0} O {1}\n").encode(), columns().encode()),
        (b"a b\tO O\tO B-X\n", b"a\tO\nb\tB-X\n"),
    ],
)
def test_the_advice_in_a_message_works(cli, workdir, ours, theirs):
    Path("ours").write_bytes(ours)
    Path("theirs").write_bytes(theirs)
    done = cli("score", "ours", "theirs")
    assert done.refused("ours")
    for _ in ("ours", "theirs"):
        if done.code:
            done = cli("score", "ours", "theirs", "--format", "json", *shlex.split(done.err.partition(" as in ")[2]))
    assert json.loads(done.out)["span-f1"] == 1
    assert "spelt differently" not in done.err


@pytest.mark.parametrize("ours", ["cp1252", "utf-8", "utf-8-sig"])
def test_one_encoding_for_all_sets_never_garbles_utf8(cli, workdir, ours):
    text = "Zoë\tB-PER\nleft\tO\n"
    Path("ours").write_text(text, ours)
    Path("theirs").write_text(text, "utf-8")
    done = cli("score", "ours", "theirs", "--encoding", "cp1252")
    assert done.refused("seems to be UTF-8")
    advised = shlex.split(done.err.partition(" as in ")[2])[1::2]
    assert [samples.inputs[0][0] for samples in nb.read("ours", "theirs", encoding=advised)] == ["Zoë", "Zoë"]
    assert nb.read("theirs", "theirs", encoding=["cp1252"] * 2)[0].inputs[0][0] == "ZoÃ«"
    Path("ascii").write_text("Zoe\tB-PER\n")
    assert nb.read("ours", "ascii", encoding=ours)[0].inputs[0][0] == "Zoë"


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"PK\3\4", "workbook"),
        (b"PAR1\x15\x04", "Parquet"),
        (bz2.compress(b"a O"), "bzip2"),
        (lzma.compress(b"a O"), "xz"),
        (pickle.dumps(["a", "O"]), "pickle"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\n", "Git LFS"),
        (b"#FORMAT=WebAnno TSV 3.3\n\n1-1\t0-1\tO\tPER\n", "WebAnno"),
        (b'<?xml version="1.0"?>\n<a>O</a>', "XML"),
        (b"T1\tPerson 0 4\tMira\n", "brat"),
        (b"17|t|A title\n", "PubTator"),
        (b"Mira NNP (PERSON*\nLee NNP *)\nran VBD *\n", "OntoNotes"),
        (b"1\tMira\t_\tPROPN\t_\t_\t0\troot\t_\tNER=B-PER\n", "MISC"),
        (b"Mira/B-PER ran/O to/O Quenby/B-LOC ./O\n", "attached to each word"),
        (b'<ENAMEX TYPE="PER">Mira</ENAMEX> ran\n', "inline"),
        (b'{"images": [], "annotations": [{"category_id": 1}]}', "COCO"),
        (bytes(range(256)), "nor in any other format"),
    ],
)
def test_a_format_that_is_not_read_is_named(cli, workdir, content, name):
    Path("data").write_bytes(content)
    assert cli("score", "data", "data").refused(name)


def test_a_gzip_file_is_unpacked_only_up_to_the_limit(workdir):
    Path("big").write_bytes(gzip.compress(b"a O\n" * 2**18) * 1000)
    tracemalloc.start()
    with pytest.raises(nb.UsageError, match="over the limit of 2 MB once unpacked"):
        read_bytes(Path("big"), limit=2_000_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000_000


def test_too_many_lines_are_refused(cli, workdir, monkeypatch):
    monkeypatch.setattr("noisybench.formats.location.MAX_LINES", 10)
    assert cli("score", saved(columns()), "data.txt").refused("13 lines, and the limit is 10")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a\tO\nb\tB-X\nc\tLONG\n", []),
        ("a\tO\nb\tB-LONG\n", []),
        ("LONG\tO\nb\tB-X\n", []),
        ("LONG\ttag\nb\tB-X\n", []),
        ("word\ttag\tLONG\nb\tB-X\t1\n", ["--pos-column", "xx"]),
        ('{"LONG": []}', []),
    ],
)
def test_no_message_floods(cli, workdir, text, options):
    done = cli("score", saved(text.replace("LONG", "x" * 20_000)), saved("a\tO\nb\tB-X\n", "true"), *options)
    assert 0 < len(done.out + done.err) < 1500


def test_a_link_loop_gets_one_line(cli, workdir):
    Path("loop").symlink_to("loop")
    assert cli("score", "loop", "loop").refused("cannot read loop", "symbolic links")


@pytest.mark.parametrize(
    ("form", "refused", "taken"),
    [("plain", "out.jsonl", "out.conll"), ("sheet", "out.TSV.gz", "out.csv"), ("json array", "out.jsonl", "out.json")],
)
def test_an_outputs_name_may_not_promise_another_format(cli, workdir, form, refused, taken):
    command = ["corrupt", saved(SAVED[form]), "--corruption", "imprecise", "-o"]
    assert cli(*command, refused).refused(f"name it {taken}")
    assert not Path(refused).exists()
    assert cli(*command, taken).code == 0


@pytest.mark.parametrize("options", [{}, {"input_format": "hf"}])
def test_a_mistyped_path_is_not_looked_up_on_the_hub(workdir, monkeypatch, options):
    monkeypatch.setattr("noisybench.formats.hub_table.load", lambda spec: pytest.fail(f"{spec} was looked up"))
    Path("data").mkdir()
    for typo in ("data/nosiy", "data/nosiy@dev", "data@dev", "./nosiy", "nosiy"):
        with pytest.raises(nb.UsageError, match=f"{typo}: it does not exist$"):
            nb.read(typo, **options)
    with pytest.raises(nb.UsageError, match="write hf:dta/noisy"):
        nb.read("dta/noisy", **options)


def test_a_saved_dataset_may_have_an_at_sign_in_its_path(workdir):
    import datasets

    splits = {name: datasets.Dataset.from_dict({"tokens": [[name]], "tags": [["O"]]}) for name in ("train", "dev")}
    datasets.DatasetDict(splits).save_to_disk("me@home/set@2")
    assert [each.inputs[0] for each in nb.read("me@home/set@2", "me@home/set@2@dev")] == [["train"], ["dev"]]


def test_a_script_dataset_is_read_from_the_hubs_parquet_export(workdir, monkeypatch):
    import datasets
    import huggingface_hub

    def load_dataset(name, config=None, revision=None, data_files=None):
        if revision != "refs/convert/parquet":
            raise RuntimeError("Dataset scripts are no longer supported, but found news.py")
        rows = {split: {"tokens": [files], "tags": [["O"] * len(files)]} for split, files in data_files.items()}
        return datasets.DatasetDict({split: datasets.Dataset.from_dict(each) for split, each in rows.items()})

    exported = [".gitattributes", "en/train/0000.parquet", "en/train/0001.parquet", "en/test/0000.parquet"]
    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda *_, **__: exported)
    assert nb.read("hf:me/news")[0].inputs[0] == exported[1:3]
    exported.append("de/test/0000.parquet")
    with pytest.raises(nb.UsageError, match="several configurations: name one, as in hf:me/news:de"):
        nb.read("hf:me/news")
    assert nb.read("hf:me/news:en@test")[0].inputs[0] == ["en/test/0000.parquet"]
    exported.append("fr/partial-train/0000.parquet")
    with pytest.raises(nb.UsageError, match="only a part"):
        nb.read("hf:me/news:fr")
