import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import noisybench as nb
from helpers import ROOT, conll, tagged
from noisybench.formats.predicting import sentences, texts
from noisybench_plugins.backbones import Crf
from own_files import NEWS, read_tags, write_tags

WITH_CARD = ROOT / "tests" / "engine" / "model-with-card"
"""A CRF that knows Ann Lee and Zoë as people, and Oslo as a place. Never save it anew."""
FORMAT_1 = ROOT / "tests" / "engine" / "model-format-1"
STORY = "Then Ann Lee went to Oslo. Then Zoë went home."
FOUND = [("Ann Lee", "per"), ("Oslo", "geo"), ("Zoë", "per")]
pytestmark = pytest.mark.usefixtures("workdir")


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").split("\n") if line]


def found_in(text, record):
    assert all(text[span["start"] : span["end"]] == span["text"] for span in record["spans"])
    return [(span["text"], span["label"]) for span in record["spans"]]


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def test_a_model_with_a_card_still_opens():
    (record,) = nb.predict(WITH_CARD, text=STORY).data
    assert [(span["start"], span["end"], span["label"]) for span in record["spans"]] == [
        (5, 12, "per"),
        (21, 25, "geo"),
        (32, 35, "per"),
    ]
    assert all(0.5 < span["confidence"] <= 1 for span in record["spans"])


def test_a_model_without_a_card_predicts():
    (record,) = nb.predict(FORMAT_1, text="see n5 now").data
    assert found_in("see n5 now", record) == [("n5", "per")]


@pytest.mark.parametrize(
    "text",
    [
        STORY,
        f"\ufeff{STORY}",
        STORY.replace(". ", ".\r\n\r\n"),
        f"👩‍👩‍👧 🇳🇴 .\n\n{STORY}",
        STORY.replace("ë", "e\u0308"),
        STORY.replace(" ", "\u00a0 "),
    ],
    ids=["plain", "BOM", "CRLF", "emoji", "combining mark", "wide spaces"],
)
def test_offsets_are_into_the_exact_text(cli, text):
    assert cli("predict", WITH_CARD, write("a.txt", text), "-o", "out.jsonl").code == 0
    (record,) = lines_of("out.jsonl")
    assert (record["id"], record["text"]) == ("a.txt", text)
    assert [
        (" ".join(words.split()).replace("e\u0308", "ë"), label) for words, label in found_in(text, record)
    ] == FOUND


@pytest.mark.parametrize(
    ("name", "content", "options", "others"),
    [
        ("a.jsonl", json.dumps({"text": STORY, "label": "news"}) + '\n{"text": ""}\n', {}, {"label": "news"}),
        ("a.json", json.dumps([{"body": STORY}, {"body": " "}]), {"token_column": "body"}, {}),
        ("a.json", json.dumps([STORY, ""]), {"input_format": "text"}, {}),
        ("a.csv", f'\ufeffExport\r\n\r\nid;Text\r\n7;"{STORY}"\r\n8;\r\n', {}, {"id": "7"}),
        ("a.tsv", f"text\tid\n{STORY}\t7\n\t8\n", {}, {"id": "7"}),
        ("a.txt", f"\n{STORY}\n\nwent home\n", {"input_format": "lines"}, {"id": 2}),
    ],
)
def test_records_keep_their_fields(name, content, options, others):
    first, second = nb.predict(WITH_CARD, write(name, content), **options).data
    assert (found_in(STORY, first), second["spans"]) == (FOUND, [])
    assert others.items() <= first.items()


def test_a_folder_of_texts_becomes_a_table_of_spans():
    write("in/b.txt", STORY), write("in/a.txt", "Then they went home."), write("in/.hidden.txt", STORY)
    nb.predict(WITH_CARD, "in", "out.csv")
    rows = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], STORY[int(row["start"]) : int(row["end"])], row["label"]) for row in rows] == [
        ("b.txt", *each) for each in FOUND
    ]


@pytest.mark.parametrize("out", ["out.json", "out.conll"])
def test_raw_text_can_be_written_in_another_format(out):
    nb.predict(WITH_CARD, text=[STORY, "", "Then Oslo went home."], out="spans.jsonl")
    nb.predict(WITH_CARD, text=[STORY, "", "Then Oslo went home."], out=out)
    assert nb.score(out, "spans.jsonl")["span-f1"] == 1


def test_tokens_without_tags():
    words = ["Then", "Ann", "Lee", "went", "home", "."]
    nb.predict(WITH_CARD, write("a.conll", "\r\n".join([*words, "", *words])), "out.conll")
    assert read_tags("out.conll")[:2] == ["Then Ann/B-per Lee/I-per went home ."] * 2
    for data in ([words, []], [{"tokens": words}], pd.DataFrame({"words": [np.array(words)]})):
        record = nb.predict(WITH_CARD, data).data[0]
        assert record["ner_tags"] == ["O", "B-per", "I-per", "O", "O", "O"]
        assert min(record["confidence"]) > 0.5


def test_a_labelled_set_keeps_all_but_its_labels():
    write("a.txt", "Then RB O\r\nOslo NNP B-ORG\r\nwent VB O\r\nhome NN B-GEO\r\n. . O\r\n")
    nb.predict(WITH_CARD, "a.txt", "out.txt")
    assert Path("out.txt").read_bytes() == b"Then RB O\r\nOslo NNP B-GEO\r\nwent VB O\r\nhome NN O\r\n. . O\r\n"
    nb.predict(WITH_CARD, "a.txt", "out.jsonl")
    assert lines_of("out.jsonl")[0]["ner_tags"] == ["O", "B-geo", "O", "O", "O"]
    doccano = [{"text": STORY, "label": [[0, 4, "geo"]]}, {"text": "Then Oslo went home.", "label": []}]
    assert [each["label"] for each in nb.predict(WITH_CARD, doccano).data] == [
        [[5, 12, "per"], [21, 25, "geo"], [32, 35, "per"]],
        [[5, 9, "geo"]],
    ]


@pytest.mark.parametrize(
    ("name", "content", "phrase"),
    [
        ("a.txt", "Ann\nLee\nwent\n\nOslo\n", "--input-format tokens"),
        ("a.txt", "Ann NNP\nLee NNP\nwent VB\n. .\n", "--input-format tokens"),
        ("a.txt", "Ann 1\nLee 2\nwent 0\n", "conll if it has tags"),
        ("in/a.txt", "Ann B-per\nwent O\n", "name that file alone"),
        ("a.txt", "\ufeff \n", "is empty"),
        ("a.csv", "text\nAnn\nLee\nwent\n", "a token in each row"),
        ("a.csv", "text\nThen, Ann went.\n", "line 2"),
        ("a.csv", "id,text\n1,Ann went.\nTotal\n", "line 3"),
        ("a.csv", "id,body\n1,Ann went.\n", "--token-column"),
        ("a.jsonl", '{"text": "Ann went."}\n{"text": null}\n', "record 2"),
        ("a.json", '["Ann", "went"]', "of texts or of tokens"),
        ("a.png", "", "is an image"),
    ],
)
def test_what_is_unclear_is_refused(cli, name, content, phrase):
    write(name, content)
    assert cli("predict", WITH_CARD, Path(name).parts[0], "-o", "out.jsonl").refused(phrase)
    assert not Path("out.jsonl").exists()


def test_a_string_is_a_path_or_a_text_as_the_caller_says():
    write("Oslo", STORY)
    assert nb.predict(WITH_CARD, "Oslo").data[0]["text"] == STORY
    assert nb.predict(WITH_CARD, text="Oslo").data[0]["text"] == "Oslo"
    assert nb.predict(WITH_CARD, text=[]).data == []
    for data in (STORY, STORY * 100, [STORY]):
        with pytest.raises(nb.UsageError, match="text="):
            nb.predict(WITH_CARD, data)


def test_parts_and_cores_change_nothing(monkeypatch):
    model, stories = nb.load_model(WITH_CARD), [STORY, "", " ".join([STORY] * 9), STORY]
    whole = nb.predict(model, text=stories).data
    for module in (sentences, texts):
        monkeypatch.setattr(module, "PART_WORDS", 16)
    assert nb.predict(model, text=stories, jobs=1).data == nb.predict(model, text=stories, jobs=2).data == whole
    assert found_in(stories[2], whole[2]) == FOUND * 9


def test_a_model_that_learnt_from_pos_tags_is_not_given_text_without():
    backbone = nb.Trainer(Crf())
    model = backbone.fit(NEWS.take(range(100)))
    assert (nb.predict(model, NEWS.take(range(9))).data.labels == model.predict(NEWS.take(range(9)))).all()
    with pytest.raises(nb.UsageError, match="learnt from POS tags"):
        nb.predict(model, text=STORY)


def test_the_saved_model_is_as_good_as_if_there_had_been_no_pos_tags():
    test = [NEWS.inputs[index] for index in range(800, 900)]
    for name, samples in {"noisy": NEWS.take(range(300)), "gold": NEWS.take(range(300, 350))}.items():
        nb.convert(samples, f"{name}.conll")
    with_pos, without = (
        nb.correct("noisy.conll", "gold.conll", backbone="crf", method="gold-finetune", pos_column=column).model
        for column in (None, "none")
    )
    assert nb.predict(with_pos, test).data == nb.predict(without, test).data


@pytest.mark.parametrize("case", ["gold covers all", "nothing to fill", "gold lacks a type", "no gold"])
def test_there_is_always_a_model(case):
    known = ["Then Ann/B-per went to Oslo/B-geo .", "Then Bo/B-per went to Rome/B-geo .", "Then Ann/B-per went home ."]
    noisy = write_tags("noisy.conll", *(f"{each} {number}" for number in range(9) for each in known))
    gold = {
        "gold covers all": noisy,
        "gold lacks a type": write_tags("gold.conll", *(f"Then Bo/B-per went to it . {n}" for n in range(30))),
    }.get(case)
    method = "gold-only" if case == "gold lacks a type" else None
    nb.correct(noisy, gold, fill=case == "nothing to fill", method=method, backbone="crf", save_model="model")
    assert found_in("Then Ann went to Oslo.", nb.predict("model", text="Then Ann went to Oslo.").data[0]) == [
        ("Ann", "per"),
        ("Oslo", "geo"),
    ]


@pytest.mark.parametrize(
    ("folder", "phrase"), [("mine", "exists"), ("out.conll/m", "overlap"), ("noisy.conll", "input")]
)
def test_a_bad_folder_is_refused_before_training(cli, spies, folder, phrase):
    conll("noisy.conll", tagged("in Oslo/B-geo")), write("mine/notes.txt", "mine")
    options = ["--method", "crash", "--plugin", spies, "--force", "--save-model", folder]
    assert cli("correct", "noisy.conll", "-o", "out.conll", *options).refused(phrase)


def test_a_model_that_cannot_be_saved_does_not_cost_the_corrected_set(cli, spies):
    conll("noisy.conll", tagged("in Oslo/B-geo"))
    Path(spies).write_text(Path(spies).read_text().replace("@dataclass(eq=False)\nclass First", "class First"))
    options = ["--method", "erase", "--backbone", "crf", "--plugin", spies, "--save-model", "model"]
    done = cli("correct", "noisy.conll", "-o", "out.conll", *options)
    assert (done.code, "written, as out.conll, but no model is saved: First" in done.err) == (2, True)
    assert (read_tags("out.conll"), Path("model").exists()) == (["in Oslo"], False)


def test_predict_does_not_write_into_the_model(cli):
    nb.save_model(nb.load_model(WITH_CARD), "model")
    assert cli("predict", "model", write("a.txt", STORY), "-o", "model/model.json", "--force").refused("the input")


@pytest.mark.parametrize(
    "text",
    ["Then Ann Lee took I-95", "Blood type O is common.", "Send an E-mail.", "Ele saiu. O carro parou. O dia acabou."],
)
def test_prose_that_resembles_tags_is_raw_text(text):
    for path in (write("a.txt", text), write("a.csv", f"id,text\n1,{text}\n")):
        assert [record["text"] for record in nb.predict(WITH_CARD, path).data] == [text]


@pytest.mark.parametrize("topic", [{"label": "E-commerce"}, {"tags": ["news", "E-sports"]}])
def test_a_topic_that_resembles_a_tag_is_kept(topic):
    (record,) = nb.predict(WITH_CARD, [{"text": STORY, **topic}]).data
    assert (found_in(STORY, record), topic.items() <= record.items()) == (FOUND, True)


@pytest.mark.parametrize(
    "content", ["word,tag\nThen,O\nOslo,O\nwent,O\n", "tags,text\nO O O,Then Oslo went\n"], ids=["tokens", "sentences"]
)
def test_a_table_with_tags_is_still_a_labelled_set(content):
    nb.predict(WITH_CARD, write("a.csv", content), "out.conll")
    assert read_tags("out.conll")[0] == "Then Oslo/B-geo went"


@pytest.mark.parametrize(
    ("content", "column"), [(f"id,body,kind\n1,{STORY},data\n2,{STORY},its news\n", None), (f"1,{STORY}\n2,Hi.\n", "2")]
)
def test_a_row_of_data_is_never_taken_for_the_header(content, column):
    with pytest.raises(nb.UsageError, match="nor a header"):
        nb.predict(WITH_CARD, write("a.csv", content), token_column=column)


def test_a_column_without_a_title_is_kept():
    (record,) = nb.predict(WITH_CARD, write("a.csv", f",text,\n7,{STORY},\n")).data
    assert (list(record), record["column 1"]) == (["column 1", "text", "spans"], "7")


def test_the_table_of_spans_has_any_id():
    nb.predict(WITH_CARD, [{"ID": "cut \ud83d", "text": STORY}], "out.csv")
    assert Path("out.csv").read_text("utf-8-sig").splitlines()[1].startswith("1,cut \\ud83d,5,12,")


def test_a_no_break_space_does_not_end_a_token():
    (record,) = nb.predict(WITH_CARD, write("a.txt", "10\u00a0000  CD\nkm NN\n"), input_format="tokens").data
    assert record["tokens"] == ["10\u00a0000", "km"]


@pytest.mark.parametrize(
    ("content", "option", "value"),
    [
        (STORY.encode("utf-16"), "encoding", "utf-16-le"),
        (b"Then Ann went to <b>Oslo</b> today.", "input_format", "text"),
        (b'["Sic"] said Ann Lee in Oslo.', "input_format", "text"),
    ],
    ids=["one line of UTF-16", "markup", "like JSON"],
)
def test_refused_raw_text_is_told_the_option_that_reads_it(content, option, value):
    Path("a.txt").write_bytes(content)
    with pytest.raises(nb.UsageError, match=f"--{option.replace('_', '-')} {value}"):
        nb.predict(WITH_CARD, "a.txt")
    assert len(nb.predict(WITH_CARD, "a.txt", **{option: value}).data) == 1


def test_text_takes_only_strings():
    for text in ({"text": STORY}, pd.DataFrame({"text": [STORY]}), 3):
        with pytest.raises(nb.UsageError, match="text= takes a string"):
            nb.predict(WITH_CARD, text=text)
    with pytest.raises(nb.UsageError, match="no texts"):
        nb.predict(WITH_CARD, text=[], out="out.conll")


def test_a_dataframe_may_have_numbered_columns_and_gaps():
    nb.predict(WITH_CARD, pd.DataFrame([[STORY, 0.5], [STORY, None]]), "out.jsonl", token_column="0")
    assert [(len(record["spans"]), record["1"]) for record in lines_of("out.jsonl")] == [(3, 0.5), (3, None)]
