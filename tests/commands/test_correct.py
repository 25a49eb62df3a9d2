"""What `correct` writes and says."""

import csv
import os
import re
from pathlib import Path

import numpy as np
import pytest

import noisybench as nb
from helpers import blobs, classified, conll, mask_folder, tagged
from noisybench.engine.registry import Registry
from noisybench.report.markdown import text
from own_files import NEWS, QUICK_UNET, read_tags, write_tags


def test_correct_gives_better_labels_and_a_table_that_lists_them(news):
    done = nb.correct("noisy.conll", "paired.conll", "fixed.conll")
    assert (
        nb.score("noisy.conll", "clean.conll")["span-f1"]
        < 0.4
        < 0.93
        < nb.score("fixed.conll", "clean.conll")["span-f1"]
    )
    assert done.overlap >= 200
    assert done.changes["confidence"].is_monotonic_decreasing
    lines = Path("noisy.conll").read_text().splitlines()
    for change in csv.DictReader(done.table.read_text("utf-8-sig").splitlines()):
        for at, (word, tag) in enumerate(zip(change["text"].lstrip("'").split(), change["after"].split(), strict=True)):
            lines[int(change["place"].split()[1]) - 1 + at] = f"{word}\t{tag}"
    assert lines == Path("fixed.conll").read_text().splitlines()


def test_correct_harms_nothing_and_refuses_before_it_trains(cli, news):
    Path("taken").write_text("mine")
    Path("link").symlink_to("gold.conll")
    Path("empty").write_text("")
    Path("other.review.html").write_text("mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for gold, out, message in (
        ("gold.conll", ["noisy.conll", "--force"], "would change the input"),
        ("gold.conll", ["link", "--force"], "would change the input"),
        ("gold.conll", [".", "--force"], "would change the input"),
        ("gold.conll", ["taken"], "--force"),
        ("gold.conll", ["other"], "other.review.html exists"),
        ("gold.conll", ["taken/below"], "cannot write"),
        ("empty", ["new"], "empty has no tagged tokens"),
        ("absent", ["new"], "cannot read absent"),
        ("gold.conll", ["new", "--method", "noise-chanel"], "did you mean 'noise-channel'"),
        ("gold.conll", ["new", "--backbone", "unet"], "does not work on tagging"),
        ("gold.conll", ["clean.conll", "--also", "clean.conll", "--force"], "would change the input"),
    ):
        assert cli("correct", "noisy.conll", gold, "-o", *out).refused(message)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    assert nb.cache().sizes["fits"] == 0
    Path("taken").write_text("")
    assert cli("correct", "noisy.conll", "gold.conll", "-o", "taken", "--force", "--method", "gold-only").code == 0
    assert nb.score("taken", "clean.conll")["samples"] == 700


def test_hostile_tokens_stay_text(workdir):
    tokens = ["<script>", "|", "=1+1", "@x", "<img&src=x>"]
    conll("noisy", tagged(*(f"see {token}/B-org" for token in tokens)))
    conll("gold", tagged(*(f"see {token}/B-per" for token in tokens), "a B/B-org"))
    done = nb.correct("noisy", "gold", "out", method="gold-only")
    assert Path("out").read_text() == Path("noisy").read_text().replace("B-org", "B-per")
    assert [row["text"] for row in csv.DictReader(done.table.read_text("utf-8-sig").splitlines())] == [
        "<script>",
        "|",
        "'=1+1",
        "'@x",
        "<img&src=x>",
    ]
    assert text("<script> | [a](b) *c*") == r"\<script\> \| [a\](b) \*c\*"


def test_correct_mends_masks(workdir):
    mask_folder("clean", nb.concat([blobs(30, 24, 32), blobs(10, 30, 20)]))
    mask_folder("gold", blobs(8, 24, 32, seed=1))
    nb.corrupt("clean", "noisy", "misclassified[rate=0.6]")
    done = nb.correct(
        "noisy/masks",
        "gold/masks",
        "fixed",
        images=["noisy/images", "gold/images"],
        method="noise-channel",
        backbone=QUICK_UNET,
    )
    assert nb.score("noisy", "clean")["miou"] < 0.75 < 0.9 < nb.score("fixed", "clean")["miou"]
    assert done.changes["elements"].sum() == done.changed


def test_it_ends_with_its_choice_and_an_estimate_near_the_truth(cli, news):
    done = cli("correct", "noisy.conll", "paired.conll", "-o", "out", "--method", "gold-finetune", "--backbone", "crf")
    *_, backbone, method, estimate = done.out.splitlines()
    assert (backbone, method) == ("Backbone: crf. You named it.", "Method: gold-finetune. You named it.")
    figures = [float(each) for each in re.findall(r"\d\.\d{3}", estimate)]
    for (_, low, high), labels in zip((figures[:3], figures[3:]), ("noisy.conll", "out"), strict=True):
        assert low <= nb.score(labels, "clean.conll")["span-f1"] <= high < low + 0.2
    assert "warning" not in done.err
    assert done.err.index("very roughly") < done.err.index("running gold-finetune")


@pytest.mark.parametrize(
    ("gold", "cause"), [([], "there is no gold"), (["gold.conll"], "too little of gold is also in the noisy set")]
)
def test_without_paired_gold_it_says_how_to_get_some(cli, news, spies, gold, cause):
    done = cli("correct", "noisy.conll", *gold, "-o", "out", "--method", "spy", "--plugin", spies)
    assert "Method: spy. It only looks." in done.out
    assert f"cannot be measured, since {cause}" in done.out
    assert "Draw a few hundred sentences from the noisy set at random" in done.out


@pytest.mark.parametrize(
    ("noisy", "gold", "method", "sign"),
    [
        ("clean.conll", ["paired.conll"], "erase", "held-out gold samples, it changed span-f1 by -1.000"),
        ("clean.conll", ["gold.conll"], "erase", "not clearly better on held-out gold"),
        ("clean.conll", [], "erase", "too little gold"),
        ("noisy.conll", ["gold.conll"], "gold-finetune", None),
        ("clean.conll", ["gold.conll"], "keep", None),
    ],
)
def test_a_named_method_that_looks_harmful_gets_a_warning(cli, news, spies, noisy, gold, method, sign):
    done = cli("correct", noisy, *gold, "-o", "out", "--method", method, "--backbone", "crf", "--plugin", spies)
    assert done.code == 0
    assert ("may have made your labels worse" in done.err) == bool(sign)
    assert (sign or "") in done.err


def test_suspects_are_kept_labels_worst_first_and_never_golds(workdir, spies, monkeypatch):
    monkeypatch.setattr("noisybench.curation.tables.MOST_SUSPECTS", 3)
    write_tags("noisy", "a b", "see =Ann/B-per Lee/I-per", "in Oslo/B-geo", "c/-100 d")
    write_tags("gold", "in Oslo/B-geo", "by Bo/B-per")
    done = nb.correct("noisy", "gold", "out", method="spy", plugins=spies)
    assert done.suspects_table.name == "out.suspects.csv"
    assert done.suspects_table.read_text("utf-8-sig").splitlines() == [
        "suspicion,sample,place,label,text,position",
        "0.8571,4,line 12,O,d,2",
        "0.5714,2,line 5,B-per I-per,'=Ann Lee,2",
        "0.2857,2,line 4,O,see,1",
    ]


def test_keeping_the_labels_respells_nothing(workdir):
    write_tags("noisy", *["in Oslo/I-geo", "by Ann/B-per Lee/I-per", "at Bo/B-per"] * 3)
    assert nb.correct("noisy", out="out", method="keep", backbone="crf").changed == 0
    assert read_tags("out") == read_tags("noisy")


@pytest.mark.parametrize("gold_size", [0, 1])
def test_every_method_runs_or_refuses_in_one_line_with_next_to_no_gold(cli, workdir, gold_size):
    conll("noisy", NEWS.take(range(30)))
    gold = [conll("gold", NEWS.take([0]))] * gold_size
    for method in Registry().all(nb.Method, "tagging"):
        done = cli("correct", "noisy", *gold, "-o", method.name, "--method", method.name, "--backbone", "crf")
        assert done.code == 0 or done.err.splitlines()[-1].startswith(f"error: {method.name} cannot run")


def test_a_cache_that_cannot_be_written_changes_no_label(cli, news, monkeypatch):
    arguments = ("correct", "noisy.conll", "paired.conll", "--method", "gold-finetune", "-o")
    assert cli(*arguments, "cached").code == 0
    Path("file").write_text("")
    monkeypatch.setenv("NOISYBENCH_CACHE", str(Path("file", "cache").absolute()))
    done = cli(*arguments, "uncached")
    assert done.code == 0
    assert done.err.count("could not cache") == 1
    assert Path("uncached").read_text() == Path("cached").read_text()


def class_folders(path, samples):
    from PIL import Image

    for index, label in enumerate(samples.labels):
        Path(path, samples.classes[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(samples.inputs[index][..., 0]).save(Path(path, samples.classes[label], f"{index}.png"))


QUICKEST = {"steps": 1, "epochs": 1, "min_steps": 1, "iterations": 3, "pretrained": "false", "size": 32, "crop": 32}


@pytest.mark.parametrize("backbone", Registry().all(nb.Backbone), ids=lambda each: f"{each.name}-{each.tasks[0]}")
def test_every_backbone_works_from_the_command_line_and_from_the_cache(cli, workdir, monkeypatch, request, backbone):
    write, samples = {
        "tagging": (conll, NEWS.take(range(20))),
        "segmentation": (mask_folder, blobs(4, 32, 32)),
        "classification": (class_folders, classified([0, 1, 2] * 2, side=32)),
    }[backbone.tasks[0]]
    write("noisy", samples)
    quickest = QUICKEST | {"widths": str([4] * len(getattr(backbone, "widths", ())))}
    if "thorough" in backbone.roles:
        encoder = request.getfixturevalue("tiny_text_encoder" if write is conll else "tiny_image_encoder")
        quickest |= {"model": encoder, "max_steps": 20, "size": 48 if write is mask_folder else 16}
    settings = ",".join(f"{key}={value}" for key, value in quickest.items() if key in backbone.parameters())
    arguments = ("correct", "noisy", "--method", "keep", "--backbone", f"{backbone.name}[{settings}]", "-o")
    assert cli(*arguments, "fresh").code == 0
    monkeypatch.setattr(type(backbone), "fit", lambda *_: pytest.fail("it trained again"))
    assert cli(*arguments, "cached").code == 0
    fresh, cached = (Path(f"{name}.suspects.csv").read_text("utf-8-sig") for name in ("fresh", "cached"))
    assert fresh == cached
    assert np.all(np.diff([float(line.split(",")[0]) for line in fresh.splitlines()[1:]]) <= 0)


@pytest.mark.real_data
@pytest.mark.parametrize("method", ["gold-only", "gold-finetune", "noise-channel", None])
def test_right_labels_of_another_genre_are_not_harmed_without_a_word(cli, workdir, method):
    noisy, gold = (Path(os.environ["NOISYBENCH_DATA"], "topic-shift", f"{name}.conll") for name in ("noisy", "gold"))
    done = cli(
        "correct", noisy, gold, "-o", "out.conll", "--backbone", "crf", *(["--method", method] if method else [])
    )
    assert nb.score("out.conll", noisy)["span-f1"] >= 0.98 or (method and "may have made your labels worse" in done.err)


def test_too_many_classes_to_choose_a_method_are_refused(news, cli, monkeypatch):
    monkeypatch.setattr("noisybench.curation.correcting.MOST_CLASSES_TO_CHOOSE", 4)
    command = ["correct", "noisy.conll", "paired.conll", "-o", "fixed.conll", "--backbone", "crf"]
    finished = cli(*command)
    assert finished.code == 2 and finished.err.endswith("is 4: name one with --method\n")
    assert cli(*command, "--method", "keep").code == 0
