"""Tables of changes as people hand them back, and those that `apply` must refuse."""

import csv
import shutil
from pathlib import Path

import pytest

import noisybench as nb
from helpers import blobs, classified, mask_folder
from own_files import read_masks, read_tags, write_tags
from pictures import save
from reviewing import bytes_of, decided, read_rows, scrambled, write_rows

NOISY = ("in Köln", "by =Ann/B-per Lee", "on 1-2/B-geo")
GOLD = ("in Köln/B-städt", "by =Ann/B-per Lee/I-per", "on 1-2")
EXPECTED = [GOLD[0], NOISY[1], NOISY[2]]
STORED = Path(__file__).parent / "changes-format-1"


@pytest.fixture
def rows(workdir):
    """Three changes: accepted, rejected and undecided."""
    table = scrambled(write_tags("noisy", *NOISY), write_tags("gold", *GOLD)).table
    return [row | {"decision": word} for row, word in zip(read_rows(table), ["accept", "reject", ""], strict=True)]


def test_undecided_changes_are_made_only_if_none_is_decided(cli, rows):
    some = cli("apply", "noisy", write_rows(rows), "-o", "some")
    assert some.out == "Corrected set: some\nMade 1 of 3 changes. Left out 1 rejected and 1 undecided.\n"
    assert read_tags("some") == EXPECTED
    assert "Made 3 of 3 changes. The table has no" in cli("apply", "noisy", "corrected.changes.csv", "-o", "all").out
    assert read_tags("all") == list(GOLD)
    assert "Made 0 of 2 changes" in cli("apply", "noisy", write_rows(rows[1:]), "-o", "none").out


def test_tables_that_went_through_a_spreadsheet(rows):
    mangled = [row | {"confidence": "1,0", "sample": "1.0", "text": "#NAME?", "place": "02-Jan"} for row in rows]
    in_words = [row | {"decision": word} for row, word in zip(rows, [" Yes", "FALSE", " "], strict=True)]
    columns = [{"My note": "a;b\nc", " Decision": row["decision"], "CHANGE": row["change"]} for row in rows]
    undecided = [row | {"decision": ""} for row in rows]
    tables = [
        write_rows(mangled[::-1], "german.csv", "cp1252", delimiter=";"),
        write_rows(rows, "ascii.csv", "ascii", quoting=csv.QUOTE_ALL, lineterminator="\r"),
        write_rows(in_words, "tabs.txt", "utf-8-sig", delimiter="\t"),
        write_rows(columns, "columns.csv"),
        write_rows(undecided[:1], "others deleted.csv"),
        "joined.csv",
    ]
    first, second = (Path(write_rows(each)).read_text() for each in (undecided, rows))
    Path("joined.csv").write_text(f"My review,,\n\n{first},,,\n\n{second}{first}")
    for table in tables:
        nb.apply("noisy", table, "out", force=True)
        assert read_tags("out") == EXPECTED, table


def test_class_names_that_a_spreadsheet_takes_for_numbers_or_dates(cli, workdir):
    for index, (old, new) in enumerate([("007", "1.50"), ("true", "1-2")]):
        for path in (f"noisy/{old}/{index}.png", f"gold/{new}/{index}.png"):
            save(path, classified([0, 1]).inputs[index][..., 0])
    done = scrambled("noisy", "gold", backbone="cnn")
    first, second = read_rows(done.table)
    rows = [first | {"before": "7", "after": "1,5"}, second | {"before": "TRUE", "after": "02-Jan"}]
    assert cli("apply", "noisy", write_rows(rows), "-o", "out").refused("line 3", "delete the column 'after'")
    nb.apply("noisy", write_rows([{key: cell for key, cell in row.items() if key != "after"} for row in rows]), "out")
    assert bytes_of("out") == bytes_of("gold")


def test_a_table_that_says_something_else_is_refused(cli, rows):
    first, code = rows[0], rows[0]["change"]
    other_run = scrambled("noisy", write_tags("other", "in/B-geo Köln/I-geo"), out="again").table
    for table, message in (
        ([first | {"decision": "x"}], "line 2: the decision is 'x'"),
        ([first | {"after": "B-per"}], "'after' is 'B-per', but `correct` wrote 'B-städt'"),
        ([first | {"before": "B-per"}], "'before' is 'B-per', but `correct` wrote 'O'"),
        ([first | {"change": code.replace("B-st", "B-St")}], "cut short or edited"),
        ([first | {"change": ""}], "is missing"),
        ([first | {"change": code.replace("v1", "v2")}], "has format 2, and this release reads up to 1"),
        ([first, first | {"decision": "no"}], "line 3: line 2 has the same change with the other decision"),
        ([first, read_rows(other_run)[0] | {"decision": "yes"}], "line 3: it overlaps an earlier change"),
        ([{"change": code, "verdict": "no"}], "has no column 'decision'"),
        ([first | {"Decision": "no"}], "several columns 'decision'"),
    ):
        assert cli("apply", "noisy", write_rows(table), "-o", "out").refused(message), message
    Path("cut.csv").write_text(f'change,decision\n"{code},no\n')
    for table, message in (
        ("cut.csv", "line 2: its quotes do not match"),
        (write_rows(rows, "wide.csv", "utf-16"), "saved as CSV in UTF-8"),
        ("corrected.suspects.csv", "has no column 'change'"),
        ("absent.csv", "cannot read absent.csv"),
    ):
        assert cli("apply", "noisy", table, "-o", "out").refused(message), message
    assert not Path("out").exists()


def test_another_set_is_refused_even_for_a_rejected_change(cli, rows):
    table = write_rows(rows)
    for sentences, message in (
        (GOLD, "line 2, does not fit other, which has 'B-städt' at line 2, where 'before' is 'O'"),
        (("in Bonn", *NOISY[1:]), "another sample, or other labels, at line 1"),
        ((NOISY[0], "by/B-geo =Ann/B-per Lee", NOISY[2]), "line 3, does not fit"),
        (("in", *NOISY[1:]), "has a smaller sample"),
        (NOISY[:2], "has no sample 3"),
    ):
        assert cli("apply", write_tags("other", *sentences), table, "-o", "out").refused(message), message
    assert cli("apply", mask_folder("scenes", blobs(3)), table, "-o", "out").refused("scenes")
    assert not Path("out").exists()

    write_tags("longer", *NOISY, "and Bo/B-per")
    nb.apply("longer", table, "out")
    assert read_tags("out") == [*EXPECTED, "and Bo/B-per"]


def test_other_masks_are_refused(cli, workdir):
    table = scrambled(mask_folder("noisy", blobs(2)), backbone="unet").table
    for other, message in (
        ("corrected", "where 'before' is"),
        (mask_folder("renamed", blobs(2), first=1), "another sample, or other labels, at scene0001.png"),
        (mask_folder("small", blobs(2, 4, 4)), "has a smaller sample"),
        (write_tags("text", *NOISY), "does not fit text"),
    ):
        assert cli("apply", other, table, "-o", "out").refused(message), message
    assert not Path("out").exists()


def test_no_input_is_written_over(cli, rows):
    for out in ("noisy", "corrected.changes.csv"):
        assert cli("apply", "noisy", "corrected.changes.csv", "-o", out, "--force").refused("would change the input")
    assert cli("apply", "noisy", decided("corrected.changes.csv", "no"), "-o", "corrected").refused("--force")


def test_decisions_of_format_1_still_apply(workdir):
    """Never write these files again: users keep theirs."""
    shutil.copytree(STORED, workdir, dirs_exist_ok=True)
    nb.apply("tags.conll", "tags.csv", "new.conll")
    assert read_tags("new.conll") == ["in Köln/B-Stadt+Land am/I-Stadt+Land Rhein", "by Ann/B-per Lee", "é/B-per so"]
    nb.apply("scenes", "scenes.csv", "new-scenes")
    assert read_masks("new-scenes").tolist() == [[[0, 1, 1, 1], [3, 3, 1, 1]], [[0, 0, 1, 1], [0, 2, 2, 1]]]
    nb.apply("animals", "animals.csv", "new-animals", input_format="classes")
    assert [Path(name).as_posix() for name in bytes_of("new-animals")] == ["dog/1.png", "wild cat/0.png"]
