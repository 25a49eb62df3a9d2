"""JSON Lines with character offsets, and what Label Studio's files share with them."""

import json
from pathlib import Path

import pytest
from tagged_files import saved

import noisybench as nb
from noisybench.formats.reading import read_all
from span_files import TOOLS, entities, export, load, named, read, save, tagged, tokens, with_tags

TEXT = "Ann Lee left Oslo"
ANN, OSLO = (0, 7, "PER"), (13, 17, "LOC")
EMOJI = "😀 Ann met 😀😀 Bo today"
EMOJI_SPANS = [(2, 5, "PER"), (13, 15, "PER")]
pytestmark = pytest.mark.usefixtures("workdir")


def rewritten(records, tags, **options):
    source = read(save(records), **options)
    source.write(with_tags(source, tags), Path("out.jsonl"))
    assert tagged(read("out.jsonl").samples) == tagged(source.as_written(with_tags(source, tags)))
    return load("out.jsonl")


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("name", ["data.jsonl", "data.json"])
def test_each_tool_is_recognised_with_its_unit(tool, name):
    source = read(export(tool, [("Nothing here", []), (EMOJI, EMOJI_SPANS)], name))
    assert tagged(source.samples).replace("😀 😀", "😀😀") == "Nothing here | 😀 Ann/B-PER met 😀😀 Bo/B-PER today"
    assert ("offsets in utf-16" in source.description) == tool.startswith("doccano")


@pytest.mark.parametrize(
    ("record", "unit", "new"),
    [
        ({"text": EMOJI, "label": EMOJI_SPANS}, "code-points", [16, 21, "LOC"]),
        ([EMOJI, {"entities": [(3, 6, "PER"), (16, 18, "PER")]}], "utf-16", [19, 24, "LOC"]),
        (
            {"text": "é\u0301 Ann met a\r\nb Bo today", "label": [(2, 5, "PER"), (14, 16, "PER")]},
            "graphemes",
            [17, 22, "LOC"],
        ),
        ({"text": "éé Ann met é Bo today", "entities": [(5, 8, "PER"), (16, 18, "PER")]}, "utf-8", [19, 24, "LOC"]),
    ],
)
def test_spans_that_clearly_count_otherwise_than_their_tool_are_read_and_written_so(record, unit, new):
    source = read(save([record, record]))
    assert f"offsets in {unit}" in source.description
    words = source.samples.inputs
    tags = [
        {"Ann": "B-PER", "Bo": "B-PER", "today": "B-LOC"}.get(word, "O")
        for at in range(len(words))
        for word in words[at]
    ]
    source.write(with_tags(source, " ".join(tags)), Path("out.jsonl"))
    assert json.dumps(new) in Path("out.jsonl").read_text()
    assert tagged(source.samples).count("Ann/B-PER met") == tagged(source.samples).count("Bo/B-PER today") == 2


def test_a_spans_own_text_settles_the_unit():
    record = {"text": "😀我在北京住", "spans": [{"start": 4, "end": 6, "label": "LOC", "text": "北京"}]}
    assert tagged(read(save([record])).samples) == "😀 我 在 北/B-LOC 京/I-LOC 住"


def test_a_record_whose_spans_surely_count_otherwise_than_the_rest_keeps_its_unit():
    decomposed = {"text": "Re\u0301my left Oslo", "label": [(0, 4, "Re\u0301gion"), (10, 14, "Région")]}
    by_hand, imported = TOOLS["doccano"](1, EMOJI, EMOJI_SPANS), {"text": "😀 Bo ran", "label": [(2, 4, "PER")]}
    source = read(save([decomposed, by_hand, by_hand, imported]))
    by_emoji = "😀 Ann/B-PER met 😀 😀 Bo/B-PER today | " * 2
    assert tagged(source.samples) == f"Rémy/B-Région left Oslo/B-Région | {by_emoji}😀 Bo/B-PER ran"
    assert "offsets in utf-16, but in graphemes in 1 of the texts, but in code-points in 1" in source.description


def test_an_unclear_unit_must_be_named(cli):
    name = save([{"id": 1, "text": "😀我在北京住", "label": [[4, 6, "LOC"]]}])
    assert cli("score", name, name).refused("--offsets utf-16")
    assert "北/B-LOC 京/I-LOC" in tagged(read(name, offsets="utf-16").samples)
    assert "京/B-LOC 住/I-LOC" in tagged(read(name, offsets="code-points").samples)


@pytest.mark.parametrize(
    ("records", "message"),
    [
        (
            [{"text": TEXT, "label": [ANN]}, {"text": "Bo", "label": [OSLO]}],
            "line 2: the span from 13 to 17 is not within",
        ),
        ([{"text": TEXT, "spans": [{"start": 0, "end": 2, "label": "X", "text": "Ann"}]}], "covers 'An', not 'Ann'"),
        ([{"text": TEXT, "label": [(0, 6, "PER"), (13, 16, "LOC")]}] * 2, "cut through a word, as 'Ann Le' does"),
        ([{"text": TEXT, "spans": named([("0", "3", "PER")])}], "whole numbers"),
        ([{"text": TEXT, "spans": named([(0, 3, None)])}], "needs a name"),
        ([{"text": TEXT, "label": [ANN]}, {"text": TEXT, "label": ["sport"]}], "line 2: 'label' has 'sport'"),
        ([{"text": TEXT, "label": [ANN]}, {"label": []}], "line 2: 'text' is missing"),
        ([{"text": TEXT, "label": [ANN]}, {"text": TEXT, "entities": [ANN]}], "choose one, as in --tag-column label"),
        ([{"body": TEXT, "label": [ANN]}], "--token-column"),
        ([{"text": TEXT, "spans": named([ANN]), "_view_id": "ner", "answer": "accept"}], "yes or no to one span"),
        ([{"text": TEXT, "label": [ANN, (13, 17, "PER.")]}], "'PER' and 'PER.': spell them alike"),
        ([{"text": "<b>Bo</b>", "label": [OSLO]}], "is not within"),
        ([{"text": " ", "label": []}], "has no words"),
        ([{"text": TEXT}], "has no labels"),
    ],
)
def test_what_cannot_be_read_surely_is_refused(cli, records, message):
    assert cli("score", save(records), "data.jsonl").refused(message)


@pytest.mark.parametrize(
    ("name", "cut", "message"), [("a.jsonl", 9, "line 2: this is not valid"), ("a.json", 1, "one ]")]
)
def test_a_file_that_was_cut_short_is_refused(cli, name, cut, message):
    export("doccano", [(TEXT, [ANN])] * 2, name)
    Path(name).write_text(Path(name).read_text()[:-cut])
    assert cli("score", name, name).refused(message)


def test_lists_of_tokens_and_tags_come_before_spans():
    record = {"text": "a b", "tokens": ["a", "b"], "ner_tags": ["O", "B-X"], "spans": named([(0, 1, "Y")])}
    assert tagged(read(save([record])).samples) == "a b/B-X"
    assert tagged(read("data.jsonl", tag_column="spans").samples) == "a/B-Y b"


def test_only_answered_texts_are_labelled_and_a_rejected_one_stays_as_it_is():
    records = [
        {"text": "a", "spans": named([(0, 1, "PER")]), "answer": answer} for answer in ("accept", "reject", "ignore")
    ]
    records += [{"text": "b", "answer": "accept"}, {"text": "c"}, {"text": "d"}, {"text": "e f"}]
    assert tagged(read(save(records)).samples) == "a/B-PER | a/? | a/? | b | c/? | d/? | e/? f/?"
    records[4]["spans"], records[5]["spans"] = named([(0, 1, "LOC")]), []
    assert rewritten(load("data.jsonl"), "? O O O B-LOC O B-LOC ?") == records


def test_a_kept_span_keeps_its_fields_and_ends_and_a_new_one_gets_prodigys_tokens():
    text = "Ann  Lee left Oslo "
    old = {"text": "Oslo ", "start": 14, "end": 19, "token_start": 6, "token_end": 7, "label": "LOC", "source": "m"}
    (record,) = rewritten([{"text": text, "tokens": tokens(text), "spans": [old]}], "B-PER I-PER O B-ORG")
    new = {"text": "Ann  Lee", "start": 0, "end": 8, "token_start": 0, "token_end": 2, "label": "PER"}
    assert record["spans"] == [new, old | {"label": "ORG"}]


def test_new_spans_get_unused_ids_and_numbered_labels_stay_numbers():
    span = {"id": 40, "label": 3, "start_offset": 0, "end_offset": 7, "user": 2}
    source = read(save([{"text": TEXT, "annotations": []}, {"text": TEXT, "annotations": [span]}]))
    for _ in range(2):
        source.write(with_tags(source, "B-3 I-3 O O " * 2, ["3"]), Path("out.jsonl"))
        assert [record["annotations"] for record in load("out.jsonl")] == [[span | {"id": 41}], [span]]
    with pytest.raises(nb.UsageError, match="no number for 'PER'"):
        source.check_can_hold(nb.bio_classes(["3", "PER"]))


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "entities": entities([(4, 7, "LOC"), ANN, OSLO])},
        {"text": TEXT, "entities": entities([ANN, (0, 7, "ORG"), OSLO])},
        {"text": TEXT, "entities": entities([ANN, OSLO]), "relations": [{"id": 1, "from_id": 7, "to_id": 7}]},
        {"text": TEXT, "spans": named([ANN, OSLO]), "relations": [{"head_span": named([ANN])[0]}]},
    ],
)
@pytest.mark.parametrize("tags", ["O O O O", "B-ORG I-ORG O O", "B-PER I-PER I-PER O"])
def test_spans_that_tags_cannot_hold_stay_and_are_named(record, tags):
    source = read(save([record]))
    assert tagged(source.samples) == "Ann/B-PER Lee/I-PER left Oslo/B-LOC"
    assert "(1) kept as they are" in source.description and source.contents().left_out
    key = list(record)[1]
    assert rewritten([record], tags) == [record | {key: record[key][:-1]}]


def test_only_the_changed_list_is_respelt():
    text = (
        '\ufeff{"n":1.10,"url":"a\\/b","text":"Bo \\ud83d é","label":[[0,2,"per"]]}\r\n\r\n{"text":"Al" , "label":[ ]}'
    )
    source = read(saved(text, "a.jsonl"))
    source.write(with_tags(source, "B-PER O B-PER O"), Path("out.jsonl"))
    assert Path("out.jsonl").read_bytes().decode() == text.replace("]]", '],[5,6,"per"]]')


def test_a_document_is_cut_into_sentences_but_never_inside_a_span():
    text = "We saw Yahoo! Japan. It grew.\r\nThe end"
    source = read(export("doccano", [(text, [(7, 19, "ORG")]), ("Bye", [])]))
    assert tagged(source.samples) == "We saw Yahoo/B-ORG !/I-ORG Japan/I-ORG . | It grew . | The end | Bye"
    assert source.samples.groups.tolist() == [0, 0, 0, 1]
    assert [source.place(1), source.place(3)] == ["line 1, sentence 2", "line 2"]
    source.write_some([1], Path("out.jsonl"))
    assert load("out.jsonl") == load("data.jsonl")[:1]


def test_a_tools_own_tokens_and_sentences_are_used():
    record = {"text": "a, b. C d", "tokens": tokens("a, b. C d"), "ents": [], "sents": named([(0, 7, ""), (8, 9, "")])}
    for sentence in record["sents"]:
        del sentence["label"]
    assert tagged(read(save([record])).samples) == "a, b. C | d"


def test_a_spacy_document_without_entities_gets_them_where_spacy_looks():
    record = {"text": "Bo", "tokens": [{"id": 0, "start": 0, "end": 2}], "spans": {"sc": []}}
    assert rewritten([record], "B-PER") == [record | {"ents": named([(0, 2, "PER")])}]


def test_prodigys_sessions_are_sources():
    answers = [("al", "ignore", []), ("bo", "accept", [ANN]), ("cy", "accept", [OSLO])]
    records = [
        {"text": TEXT, "_input_hash": 5, "_session_id": who, "answer": answer, "spans": named(spans)}
        for who, answer, spans in answers
    ]
    samples = read(save(records)).samples
    assert {who: labels.tolist() for who, labels in samples.sources.items()} == {"bo": [3, 4, 0, 0], "cy": [0, 0, 0, 1]}
    assert rewritten(records, "O O O O") == [records[0], records[1] | {"spans": []}, records[2]]


def test_sets_with_different_spans_in_one_text_pair_up_and_score_exactly():
    text = "An Oslo-based Yahoo! Japan fan met Bo"
    export("doccano", [(text, [(3, 13, "LOC"), (35, 37, "PER")])], "noisy.jsonl")
    export("label studio", [(text, [(3, 7, "LOC"), (14, 26, "ORG"), (35, 37, "PER")])], "gold.json")
    noisy, gold = nb.read("noisy.jsonl", "gold.json")
    assert tagged(noisy) == tagged(read("noisy.jsonl").samples)
    assert nb.match_inputs(gold, noisy) == [0, 1]
    assert "2 of the spans fitted" in read_all(["noisy.jsonl", "gold.json"], nb.ReadOptions())[1].description
    assert nb.score("noisy.jsonl", "gold.json")["span-f1"] == pytest.approx(2 * 1 / (2 + 3))


def test_spans_take_the_words_of_a_set_of_tokens():
    export("doccano", [("Bo can't go. No.", [(0, 2, "PER")]), ("Al ran. So did I", [])])
    saved("Bo B-PER\ncan't O\ngo O\n. O\nNo. O\n\nAl B-PER\nran O\n. O\n\nSo O\ndid O\nI O\n", "gold.conll")
    for pair in (["data.jsonl", "gold.conll"], ["gold.conll", "data.jsonl"]):
        assert nb.score(*pair)["span-f1"] == pytest.approx(2 / 3)


def test_a_document_takes_the_sentences_of_a_set_of_tokens():
    export("doccano", [("Weather report for Oslo Rain again. Or not", [(19, 23, "LOC")])])
    saved("Weather O\nreport O\nfor O\nOslo B-LOC\n\nRain O\nagain. O\nOr O\nnot O\n", "gold.conll")
    scores = nb.score("data.jsonl", "gold.conll")
    assert (scores["samples"], scores["span-f1"]) == (2, 1)


def test_spacys_training_data_in_memory_pairs_up_and_comes_back_in_its_form():
    noisy = [("No. So", {"entities": []}), ("An Oslo-based fan", {"entities": [(3, 13, "LOC")]})]
    gold = [{"text": text, "label": spans} for text, spans in [("No. So", []), (noisy[1][0], [(3, 7, "LOC")])]]
    assert [nb.score(noisy, gold)["span-f1"], nb.score(noisy, noisy)["span-f1"]] == [0, 1]
    source = read(noisy)
    assert (source.place(2), source.some_data([1])) == ("row 2", noisy[:1])
    assert source.data(with_tags(source, "O O B-PER O B-LOC O")) == [
        ("No. So", {"entities": [[4, 6, "PER"]]}),
        noisy[1],
    ]
