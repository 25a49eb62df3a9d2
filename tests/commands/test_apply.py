"""`apply` makes exactly the accepted changes, in every format."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import BILOU, IOB2, IOBES, Tokens
from tagged_files import SAVED, saved

import noisybench as nb
from coco_files import CAT, DOG, annotation, box, document, save_coco
from helpers import blobs, classified, mask_folder, masked
from own_files import read_masks, read_tags, write_tags
from pictures import COLOUR_MAP, COLOURS, PALETTE, save, save_tiff
from reviewing import bytes_of, decided, read_rows, scrambled
from span_files import export, named
from span_files import save as save_records

LETTERS = {"IO": "IIII", "IOB1": "IIII", "IOE": "IIEE", "BIO": "BIIB", "BIOES": "BIES", "BILOU": "BILU", "BMES": "BMES"}
STRICT = {"BIO": IOB2, "BIOES": IOBES, "BILOU": BILOU}


def assert_both_ends(noisy, done, **options):
    """With no decisions or all accepted, it writes what `correct` did. With all rejected, it writes the input."""
    assert done.changed
    for decision, expected in (("", done.out), ("accept", done.out), ("reject", noisy)):
        out = f"applied-{decision}{Path(noisy).suffix}"
        nb.apply(noisy, decided(done.table, decision), out, **options)
        assert bytes_of(out) == bytes_of(expected)


def at_random(seed):
    rng = np.random.default_rng(seed)
    return lambda _: rng.choice(["accept", "accept", "reject", ""])


def random_sentences(scheme, rng, count=40, types=("LOC", "PER")):
    first, inner, last, only = LETTERS[scheme]
    for number in range(count):
        tags = []
        for length in rng.integers(0, 4, rng.integers(1, 7)):
            kind = rng.choice(types)
            letters = [only] if length == 1 else [first, *[inner] * (length - 2), last]
            if scheme == "IOB1" and tags and tags[-1].endswith(kind):
                letters[0] = "B"
            tags += [f"{letter}-{kind}" for letter in letters] if length else ["O"]
        yield " ".join(f"w{number}.{at}/{tag}" for at, tag in enumerate(tags))


def tags_in(path):
    return [[token.partition("/")[2] or "O" for token in sentence.split()] for sentence in read_tags(path)]


def entities_in(path):
    """As seqeval reads them, which takes BILOU and BMES only in the letters of BIOES."""
    as_bioes = str.maketrans("LUM", "ESI")
    sentences = ([tag[0].translate(as_bioes) + tag[1:] for tag in tags] for tags in tags_in(path))
    return {(number, *entity) for number, tags in enumerate(sentences, start=1) for entity in get_entities(tags)}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("scheme", LETTERS)
def test_any_subset_of_changes_to_tags_gives_their_entities_and_no_others(workdir, scheme, seed):
    write_tags("noisy", *random_sentences(scheme, np.random.default_rng(seed)))
    done = scrambled("noisy", seed=seed)
    assert_both_ends("noisy", done)
    nb.apply("noisy", decided(done.table, at_random(seed)), "some")

    accepted = {
        (int(row["sample"]), int(row["position"]) - 1 + at)
        for row in read_rows("decided.csv")
        for at in range(len(row["text"].split()))
        if row["decision"] == "accept"
    }
    if scheme == "IO":  # It cannot part neighbouring entities, so each token is on its own.
        versions = tags_in("noisy"), tags_in(done.out)
        for number, tags in enumerate(tags_in("some"), start=1):
            assert tags == [versions[(number, at) in accepted][number - 1][at] for at in range(len(tags))]
        return
    new = {entity for entity in entities_in(done.out) if (entity[0], entity[2]) in accepted}
    old = {entity for entity in entities_in("noisy") if (entity[0], entity[2]) not in accepted}
    assert new and old and entities_in("some") == new | old
    for tags in tags_in("some") if scheme in STRICT else ():
        in_valid_entities = sum(entity.end - entity.start for entity in Tokens(tags, STRICT[scheme]).entities)
        assert in_valid_entities == len(tags) - tags.count("O")


@pytest.mark.parametrize(
    "form", ["windows", "iob1 with documents", "letter last", "semicolons", "json lines", "json array", "python lists"]
)
def test_ways_of_saving_text(workdir, form):
    noisy = saved(SAVED[form])
    assert_both_ends(noisy, scrambled(noisy, rate=0.7))


def test_numbered_tags_of_which_some_cannot_be_spelt(workdir):
    rng, names = np.random.default_rng(0), "O,B-LOC,I-LOC,B-PER"
    write_tags("noisy", *(" ".join(f"w{n}/{rng.choice([0, 1, 3])}" for _ in range(9)) for n in range(30)))
    assert_both_ends("noisy", scrambled("noisy", tag_names=names), tag_names=names)


def test_filled_tags_and_types_that_only_gold_has(workdir):
    noisy = write_tags("noisy", "Ann/B-per in/-100 New/-100 York/-100", "a/-100 Bo/-100 b", "at Acme Inc")
    gold = write_tags("gold", "at Acme/B-org Inc/I-org", "Ann/B-per")
    Path(gold).write_text(Path(gold).read_text().replace("org", "Job+Title: é"))
    done = scrambled(noisy, gold, fill=True)
    assert {"filled", "added"} == set(done.changes["kind"])
    assert_both_ends(noisy, done)


def test_an_accepted_entity_does_not_swallow_a_neighbour_that_starts_with_an_i(workdir):
    write_tags("noisy", "Bo Ann/I-per", "by/B-per")
    write_tags("gold", "Bo/B-per Ann/B-per", "by/B-per")
    done = scrambled("noisy", "gold")
    assert done.changes["kind"].tolist() == ["added", "respelt"]
    nb.apply("noisy", decided(done.table, lambda row: "accept" if row["kind"] == "added" else "reject"), "some")
    assert read_tags("some")[0] == "Bo/B-per Ann/B-per"


TEXTS = [("Ann 👩‍👧 flew to New York. Bo stayed.", [(0, 3, "PER"), (16, 24, "LOC")]), ("unOslo-ish", [(2, 6, "LOC")])]


@pytest.mark.parametrize(("tool", "name"), [("prodigy", "a.jsonl"), ("doccano", "a.jsonl"), ("label studio", "a.json")])
def test_texts_with_spans_beside_gold_that_cuts_them_elsewhere(workdir, tool, name):
    gold = export("spacy doc", [("unOslo-ish", [(0, 4, "Job title")]), ("Al in Rome", TEXTS[0][1][:1])], "gold.jsonl")
    assert_both_ends(export(tool, TEXTS, name), scrambled(name, gold, rate=1))


def test_it_says_so_where_part_of_an_unlabelled_text_cannot_be_filled(workdir):
    noisy = save_records([{"text": "Al ran", "spans": named([(0, 2, "PER")])}, {"text": "Bo ran"}])
    done = scrambled(noisy, export("prodigy", [("Bo ran", [(0, 2, "PER")])], "gold.jsonl"), fill=True)
    assert_both_ends(noisy, done)
    some = nb.apply(noisy, decided(done.table, lambda row: "accept" if row["text"] == "Bo" else "reject"), "some")
    assert (some.applied, some.unwritable, bytes_of("some")) == (0, 1, bytes_of(noisy))
    assert "Could not make 1 accepted change" in some.report


def test_coco_with_overlapping_instances(workdir):
    instances = annotation(CAT, box(2, 2, 15, 12)), annotation(DOG, box(10, 8, 25, 18))
    save_coco("noisy.json", document(*instances), images="photos")
    assert_both_ends("noisy.json", scrambled("noisy.json", backbone="unet", images="photos"))


def save_masks(form, masks):
    """Returns the options for reading them."""
    for index, mask in enumerate(np.asarray(masks, dtype=np.uint8)):
        save(f"noisy/images/{index}.png", 60 * mask + index)
        if form == "tiff":
            save_tiff(f"noisy/masks/{index}.tif", mask.astype(np.uint16))
        else:
            values = {"binary": np.uint8(255) * (mask > 0), "colours": COLOURS[mask]}.get(form, mask)
            save(f"noisy/masks/{index}.png", values, PALETTE if form == "palette" else None, compress_level=1)
    Path("colours.txt").write_text(COLOUR_MAP)
    return {"colour_map": "colours.txt"} if form == "colours" else {}


@pytest.mark.parametrize("form", ["values", "binary", "palette", "colours", "tiff"])
def test_every_way_of_saving_masks(workdir, form):
    options = save_masks(form, nb.masks_of(blobs(4)))
    assert_both_ends("noisy", scrambled("noisy", backbone="unet", **options), **options)


@pytest.mark.parametrize("fill", [False, True])
def test_any_subset_of_changes_to_masks_with_a_class_that_only_gold_has(workdir, monkeypatch, fill):
    monkeypatch.setattr("noisybench.formats.parts.PART_PIXELS", 500)
    samples = blobs(5)
    mask_folder("noisy", samples.with_labels(np.where(samples.labels == 2, nb.IGNORE, samples.labels)))
    mask_folder("gold", blobs(2, seed=1))
    done = scrambled("noisy", "gold", backbone="unet", fill=fill, ignore=255)
    assert "2" in set(done.changes["after"])
    assert_both_ends("noisy", done, ignore=255)

    shutil.rmtree("noisy/images")
    nb.apply("noisy/masks", decided(done.table, at_random(0)), "some/masks", ignore=255)
    old, new = read_masks("noisy"), read_masks(done.out)
    expected = old.copy()
    for row in read_rows("decided.csv"):
        sample, was = int(row["sample"]) - 1, int(row["before"].replace("unlabelled", "255"))
        if row["decision"] == "accept":
            expected[sample][(old[sample] == was) & (new[sample] == int(row["after"]))] = int(row["after"])
    assert np.array_equal(read_masks("some"), expected)
    assert not np.array_equal(expected, old) and not np.array_equal(expected, new)


def test_no_cell_is_too_long_for_a_spreadsheet(workdir):
    mask_folder("noisy", masked(np.tri(700, dtype=int)))
    done = scrambled("noisy", backbone="unet")
    assert done.changes["change"].str.len().max() > 32_767
    assert max(len(cell) for row in read_rows(done.table) for cell in row.values()) < 32_767 / 2
    assert_both_ends("noisy", done)


def test_a_very_long_change_to_tags_fits_in_a_spreadsheet_too(workdir):
    write_tags("noisy", *["a/B-per"] * 1000, " ".join(["word/-100"] * 9000))
    write_tags("gold", " ".join(["word"] * 9000), "a/B-per")
    done = scrambled("noisy", "gold", fill=True)
    assert max(len(cell) for row in read_rows(done.table) for cell in row.values()) < 32_767 / 2
    assert_both_ends("noisy", done)


def test_class_folders_with_a_class_that_only_gold_has(workdir):
    samples = classified([0, 1, 2] * 5, classes=("007", "unlabelled", "a b,c"))
    for index, label in enumerate(samples.labels):
        for folder in ["gold"] if index > 11 else ["noisy"] if label < 2 else []:
            save(f"{folder}/{samples.classes[label]}/{index // 3}.png", samples.inputs[index][..., 0])
    done = scrambled("noisy", "gold", backbone="cnn", rate=1)
    assert set(done.changes["after"]) == set(samples.classes)
    assert_both_ends("noisy", done)

    one = read_rows(done.table)[0]
    nb.apply("noisy", decided(done.table, lambda row: "accept" if row == one else ""), "some")
    before, after = ({content: name for name, content in bytes_of(each).items()} for each in ("noisy", "some"))
    assert [(name, Path(after[key]).parts[0]) for key, name in before.items() if after[key] != name] == [
        (one["place"], one["after"])
    ]


def test_idx_files(workdir):
    images = np.stack(classified([0, 1, 2] * 4).inputs.arrays)
    Path("images-idx3").write_bytes(b"\0\0\x08\x03" + np.array([12, 8, 8], ">u4").tobytes() + images.tobytes())
    Path("labels-idx1").write_bytes(b"\0\0\x08\x01" + (12).to_bytes(4) + bytes([0, 1, 2] * 4))
    assert_both_ends("labels-idx1", scrambled("labels-idx1", backbone="cnn"))


@pytest.mark.parametrize("task", ["tags", "masks", "classes"])
def test_hugging_face_datasets(workdir, task):
    from datasets import Dataset

    images = [Image.fromarray(image[..., 0]) for image in blobs(4).inputs.arrays]
    masks = [Image.fromarray(mask.astype(np.uint8)) for mask in nb.masks_of(blobs(4))]
    columns, backbone = {
        "tags": ({"tokens": [["to", "New", "York"]] * 3, "ner_tags": [["O", "B-LOC", "I-LOC"]] * 3}, "crf"),
        "masks": ({"image": images, "label": masks}, "unet"),
        "classes": ({"image": images, "label": [0, 1, 2, 0]}, "cnn"),
    }[task]
    Dataset.from_dict(columns).save_to_disk("noisy")
    done = scrambled("noisy", backbone=backbone, rate=1)
    nb.apply("noisy", done.table, "all")
    nb.apply("noisy", decided(done.table, "reject"), "none")
    assert bytes_of("all") == bytes_of(done.out)
    rejected, given = bytes_of("none"), bytes_of("noisy")
    del rejected["state.json"], given["state.json"]  # `datasets` gives each copy a fingerprint of its own there.
    assert rejected == given


def test_a_data_frame_of_changes_and_no_output(workdir):
    write_tags("noisy", *random_sentences("BIO", np.random.default_rng(0)))
    changes = scrambled("noisy").changes
    changes["decision"] = changes["confidence"] > 0.5
    done = nb.apply("noisy", changes)
    nb.apply("noisy", changes[changes["decision"]].assign(decision=None), "confident")
    assert done.data.labels.tolist() == nb.read("confident")[0].labels.tolist() != nb.read("noisy")[0].labels.tolist()
    assert (done.applied, done.rejected, done.undecided) == (sum(changes["decision"]), sum(~changes["decision"]), 0)
