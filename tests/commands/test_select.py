"""What `select` picks, and how `correct` measures the gold that comes of it."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import noisybench as nb
from helpers import blobs, classified, conll, mask_folder
from own_files import NEWS, QUICK_UNET, read_tags, write_tags


def words_in(path):
    return [tuple(token.partition("/")[0] for token in sentence.split()) for sentence in read_tags(path)]


def test_rounds_of_select_give_gold_whose_estimate_holds_however_it_was_merged(cli, news):
    truth = dict(zip(words_in("clean.conll"), read_tags("clean.conll"), strict=True))
    gold, random = [], 0
    for out in ("first.conll", "second.conll"):
        so_far = [write_tags("mine.conll", *gold)] if gold else []
        finished = cli("select", "noisy.conll", *so_far, "-n", 60, "-o", out, "--backbone", "crf")
        assert "Picked 60 samples: 12 at random, and 48 that a model doubts" in finished.out
        picks = list(csv.DictReader(Path(f"{out}.picks.csv").read_text("utf-8-sig").splitlines()))
        given = read_tags("noisy.conll")
        assert read_tags(out) == [given[number - 1] for number in sorted(int(row["sample"]) for row in picks)]
        random += sum(row["why"] == "random" for row in picks)
        gold = sorted(gold + [truth[words] for words in words_in(out)])
    assert len(set(gold)) == 120

    write_tags("merged.conll", *gold[1:])
    for method in (None, "gold-finetune"):
        done = nb.correct("noisy.conll", "merged.conll", "fixed.conll", method=method, backbone="crf", force=True)
        assert random - 1 <= done.estimate.samples < 2 * random
        assert "that `select` drew at random" in done.report
        for file, interval in (("noisy.conll", done.estimate.before), ("fixed.conll", done.estimate.after)):
            assert interval.low <= nb.score(file, "clean.conll")["span-f1"] <= interval.high + 0.001


def test_compare_scores_the_labels_on_the_random_part_alone(news):
    done = nb.select("noisy.conll", n=60, backbone="crf")
    conll("mine.conll", NEWS.take(done.indices))
    drawn = NEWS.take(done.picks.query("why == 'random'")["sample"] - 1)
    conll("drawn.conll", drawn)
    labels = nb.compare("noisy.conll", "mine.conll", methods="gold-only", backbone="crf", folds=2, jobs=1).labels
    as_given = labels.set_index("method")["span-f1"]["your labels as they are"]
    on_drawn, on_all = (nb.score("noisy.conll", file, shared_only=True) for file in ("drawn.conll", "mine.conll"))
    assert as_given == pytest.approx(on_drawn["span-f1"])
    assert as_given != pytest.approx(on_all["span-f1"])


def test_it_picks_what_other_labellings_dispute(workdir):
    clean = NEWS.take(range(300))
    disputed = np.arange(300) % 10 == 0
    other = np.where(clean.per_element(disputed), (clean.labels + 1) % len(clean.classes), clean.labels)
    conll("noisy.conll", clean), conll("other.conll", clean, other)

    def share_disputed(**more):
        picks = nb.select("noisy.conll", n=25, backbone="crf", **more).picks.query("why == 'doubted'")
        return disputed[picks["sample"] - 1].mean()

    assert share_disputed() < 0.4 < 0.9 < share_disputed(also="other.conll")


def test_no_input_is_picked_twice_and_all_that_is_left_can_be_picked(workdir):
    sentences = [f"in Town{number}/B-geo" for number in range(12)]
    write_tags("noisy.conll", *sentences * 3)
    write_tags("gold.conll", *sentences[:2])
    nb.select("noisy.conll", "gold.conll", "next.conll", n=10, backbone="crf")
    assert sorted(read_tags("next.conll")) == sorted(sentences[2:])


def test_a_wholly_random_draw_trains_nothing(news):
    done = nb.select("noisy.conll", n=30, random_share=1)
    assert list(done.picks["why"]) == ["random"] * 30
    assert (done.out, len(done.data), nb.cache().sizes["fits"]) == (None, 30, 0)


def test_it_finds_the_wrong_masks(workdir):
    clean, wrong = blobs(40), np.arange(40) % 8 == 0
    mask_folder("noisy", clean.with_labels(np.where(clean.per_element(wrong), 0, clean.labels)))
    done = nb.select("noisy", out="next", n=12, backbone=QUICK_UNET)
    doubted = done.picks.query("why == 'doubted'")["sample"] - 1
    assert wrong[doubted].mean() > 4 * wrong.mean()
    for kind in ("images", "masks"):
        written = {file.name: file.read_bytes() for file in Path("next", kind).iterdir()}
        names = [f"scene{index:04}.png" for index in done.indices]
        assert written == {name: Path("noisy", kind, name).read_bytes() for name in names}


def test_it_finds_the_misfiled_images(workdir):
    true = np.arange(90) % 3
    given = np.where(np.arange(90) < 4, (true + 1) % 3, true)
    for index, (image, label) in enumerate(zip(classified(true).inputs.arrays, given, strict=True)):
        Path("noisy", "abc"[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.squeeze()).save(f"noisy/{'abc'[label]}/{index}.png")
    nb.select("noisy", out="next", n=20, backbone="cnn[rate=0.03,batch=16]")
    written = {file.relative_to("next").as_posix() for file in Path("next").rglob("*.png")}
    assert len(written) == 20
    assert {f"{'abc'[given[index]]}/{index}.png" for index in range(4)} <= written


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-n", 0], "-n must be at least 1"),
        (["-n", 5000], "distinct samples that are not in gold"),
        (["clean.conll", "-n", 1], "has 0 distinct samples"),
        (["-n", 9, "--random-share", 20], "from 0 to 1"),
        (["-n", 9, "--backbone", "unet"], "does not work on tagging"),
        (["-n", 9, "-o", "noisy.conll", "--force"], "would change the input"),
    ],
)
def test_bad_requests_are_refused_before_any_work(cli, news, arguments, message):
    assert cli("select", "-o", "next.conll", "noisy.conll", *arguments).refused(message)
    assert not list(Path().glob("next*"))
