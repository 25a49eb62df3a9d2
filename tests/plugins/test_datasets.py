import gzip
import hashlib
import os
import socket
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from corpora import write_cityscapes, write_idx
from PIL import Image

import noisybench as nb
from noisybench_plugins.datasets import Camvid, Cityscapes, Gmb, Mnist, mnist

CSV = "Sentence #,Word,POS,Tag\r\nSentence: 1,None,NN,O\r\n,Café,NNP,B-art\r\nSentence: 2,Oslo,NNP,B-geo\r\n"


@pytest.fixture
def server(tmp_path):
    """A loopback server for a folder. Yields the folder, its address, and the paths asked for."""
    asked, folder = [], tmp_path / "served"
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield folder, f"http://127.0.0.1:{http.server_port}", asked
        http.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def test_gmb_downloads_once_and_is_checked(server, monkeypatch):
    folder, address, asked = server
    (folder / "ner.csv.gz").write_bytes(content := gzip.compress(CSV.encode("cp1252")))
    monkeypatch.setattr(Gmb, "file", nb.Download(f"{address}/ner.csv.gz", "0" * 64))
    with pytest.raises(nb.DataMissing, match="wrong checksum"):
        Gmb().locate()
    monkeypatch.setattr(Gmb, "file", nb.Download(f"{address}/ner.csv.gz", hashlib.sha256(content).hexdigest()))
    Gmb().locate()
    corpus = Gmb().load().partitions["train"]
    assert len(asked) == 2
    assert (corpus.inputs[0], [corpus.classes[label] for label in corpus.labels]) == (
        ["None", "Café"],
        ["O", "O", "B-geo"],
    )


def test_a_file_with_other_content_is_refused(cli, tmp_path, monkeypatch):
    (tmp_path / "gmb").mkdir()
    (tmp_path / "gmb" / "ner_dataset.csv").write_bytes(CSV.encode("cp1252"))
    monkeypatch.setenv("NOISYBENCH_DATA", str(tmp_path))
    assert cli("run", "gmb", "--rerun", "--out", tmp_path / "out", "--jobs", 1).refused("ner_dataset.csv", "checksum")
    assert nb.results(tmp_path / "out").empty


def test_without_a_network_all_goes_on_and_a_named_suite_stops(cli, workdir, monkeypatch, closed_port):
    monkeypatch.setattr(Gmb, "file", nb.Download(f"{closed_port}/ner_dataset.csv.gz", None))
    named = cli("run", "gmb", "--rerun")
    assert named.code == 2
    assert named.err.endswith(f"ner_dataset.csv.gz into {nb.data_folders('gmb')[0]}\n")
    done = cli("run", "--all", "--rerun", "--row", "im-r", "--method", "gold-only", "--seeds", 1)
    assert done.code == 0
    assert "Skipped gmb, gmb-published: could not download" in done.out
    assert "1 cells computed, 0 reused, 2 skipped" in done.out
    assert set(nb.results()["suite"]) == {"toy-news"}
    assert "**Not run.**" in Path("leaderboards/gmb.md").read_text("utf-8")


def test_camvid_reads_its_archive(server, monkeypatch, tmp_path):
    folder, address, _ = server
    mask = np.repeat([[3, 8, 11, 5]], 360, axis=0).repeat(120, axis=1).astype(np.uint8)
    for name in ("train", "test", "val"):
        for kind, array in (("", np.dstack([mask] * 3)), ("annot", mask)):
            (tmp_path / "CamVid" / f"{name}{kind}").mkdir(parents=True)
            Image.fromarray(array).save(tmp_path / "CamVid" / f"{name}{kind}" / "a.png")
    with tarfile.open(folder / "all.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "CamVid", "SegNet-Tutorial/CamVid")
    monkeypatch.setattr(Camvid, "archive", nb.Download(f"{address}/all.tar.gz", None))
    train = Camvid().load().partitions["train"]
    assert (len(train), train.inputs[0].shape) == (1, (120, 160, 3))
    assert train.labels[:160:40].tolist() == [1, 2, 0, 0]


def test_mnist_is_the_same_from_the_hub_and_from_idx_files(monkeypatch, tmp_path):
    import datasets
    import huggingface_hub

    images, labels = (
        np.random.default_rng(0).integers(256, size=(10, 28, 28), dtype=np.uint8),
        np.arange(10, dtype=np.uint8),
    )
    features = datasets.Features({"image": datasets.Image(), "label": datasets.ClassLabel(names=list("0123456789"))})
    split = datasets.Dataset.from_dict({"image": list(map(Image.fromarray, images)), "label": labels}, features)
    monkeypatch.setattr(huggingface_hub, "dataset_info", lambda *_, **__: None)
    monkeypatch.setattr(datasets, "load_dataset", {mnist.HUB_ID: datasets.DatasetDict(train=split, test=split)}.get)
    monkeypatch.setenv("NOISYBENCH_CACHE", str(tmp_path / "me@home" / "cache"))
    from_hub = Mnist().load()
    for part in ("train", "t10k"):
        write_idx(tmp_path / "mnist", part, images, labels)
    monkeypatch.setenv("NOISYBENCH_DATA", str(tmp_path))
    assert Mnist().locate() == tmp_path / "mnist"
    assert Mnist().load().fingerprint == from_hub.fingerprint


@pytest.fixture
def cityscapes(workdir, monkeypatch):
    """A small tree in the official layout."""
    write_cityscapes(workdir / "cityscapes")
    monkeypatch.setenv("NOISYBENCH_DATA", str(workdir))
    return workdir / "cityscapes"


def test_cityscapes_maps_its_ids_and_notices_a_changed_file(cityscapes):
    dataset = Cityscapes(height=8, width=16)
    corpus, before = dataset.load(), dataset.fingerprint()
    assert corpus.partitions["test"].labels[:16:2].tolist() == [0, 1, 1, 2, 2, 0, 1, 0]
    assert corpus.layers["coarse"][:16:2].tolist() == [0, 1, 0, 2, 0, 0, 0, 0]
    file = next(cityscapes.glob("gtCoarse/train/ulm/*"))
    Image.new("L", (16, 8)).save(file)
    assert dataset.fingerprint() != before
    file.unlink()
    with pytest.raises(nb.UsageError, match=f"{file.name} is missing"):
        dataset.load()


def test_the_whole_cityscapes_suite_runs(cityscapes):
    Path("small.toml").write_text(
        """extends = "cityscapes"
        dataset = "cityscapes[height=8,width=16]"
        backbone = "unet[steps=2,widths=[4,4]]"
        seeds = 1
        split.gold = 3
        rows = { im-100.split.gold = 1, im-250.split.gold = 2, im-500.split.gold = 3 }"""
    )
    summary = nb.run("small.toml")
    scores = nb.results().query("metric == 'miou'")
    assert not summary.failed
    need_sources = {"vote", "dawid-skene"}
    methods = {"clean"} | {entry.name for entry in nb.list_plugins() if entry.kind == "method"} - need_sources
    assert (scores["row"].nunique(), set(scores["method"]), len(scores)) == (6, methods, 6 * len(methods))
    assert Path("leaderboards/examples/small-examples.png").exists()
    assert Path("leaderboards/examples/.gitignore").read_text() == "*\n"


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("gmb", "47,959 train"),
        ("wikigold", "1,142 train, 280 dev, 274 test"),
        ("noisebench", "4,879 train, 1,006 dev, 3,426 test"),
        ("hausa", "1,014 train, 145 dev, 291 test"),
        ("ncbi-disease", "592 train, 99 valid, 99 test"),
        ("bubil", "235 train"),
        ("camvid", "367 train, 233 test"),
        ("mnist", "60,000 train, 10,000 test"),
    ],
)
def test_the_real_corpora_match_their_fingerprints(name, sizes):
    assert sizes in nb.data(name)[name]


@pytest.mark.real_data
def test_camvid_originals_reduce_to_the_same_arrays(tmp_path, monkeypatch):
    reduced, data = Camvid().load().partitions["train"], Path(os.environ["NOISYBENCH_DATA"])
    if not (data / "camvid-originals").exists():
        pytest.skip("needs a few scenes at their original size")
    (tmp_path / "camvid").symlink_to(data / "camvid-originals")
    monkeypatch.setenv("NOISYBENCH_DATA", str(tmp_path))
    names = sorted(file.name for file in (data / "camvid" / "train").iterdir())
    same = reduced.take(sorted(names.index(file.name) for file in (tmp_path / "camvid" / "train").iterdir()))
    assert Camvid().load().partitions["train"].fingerprint == same.fingerprint
