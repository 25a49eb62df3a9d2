from pathlib import Path

import pytest
from tagged_files import saved

import noisybench as nb
from span_files import annotation, export, load, read, result, save, tagged, task, value, with_tags

TEXT = "Ann left Oslo"
ANN, OSLO = (0, 3, "PER"), (9, 13, "LOC")
pytestmark = pytest.mark.usefixtures("workdir")


def rewritten(tasks, tags, **options):
    source = read(save(tasks, "data.json", indent=2), **options)
    source.write(with_tags(source, tags), Path("out.json"))
    assert tagged(read("out.json", **options).samples) == tagged(source.as_written(with_tags(source, tags)))
    assert Path("out.json").read_text() == Path(save(load("out.json"), "same.json", indent=2)).read_text()
    return load("out.json")


def test_tasks_without_a_finished_annotation_are_unlabelled_and_get_a_new_one():
    cancelled = annotation(TEXT, [OSLO], was_cancelled=True)
    tasks = [task(TEXT, annotation(TEXT, [ANN])), task("So", annotation("So", [])), task(TEXT, cancelled), task("Bo")]
    tasks[3]["predictions"] = [annotation("Bo", [(0, 2, "LOC")])]
    assert tagged(read(save(tasks, "a.json")).samples) == "Ann/B-PER left Oslo | So | Ann/? left/? Oslo/? | Bo/?"
    written = rewritten(tasks, "B-PER O O O O O O B-PER")
    assert written[:3] == [*tasks[:2], task(TEXT, cancelled, {"result": []})]
    ((new,),) = (each["result"] for each in written[3]["annotations"])
    assert new.pop("id")
    assert new == {"from_name": "ner", "to_name": "body", "type": "labels", "value": value("Bo", 0, 2, "PER")}


def test_predictions_are_read_if_asked_for_or_alone():
    both = task(TEXT, annotation(TEXT, [ANN]), predictions=[annotation(TEXT, [ANN, OSLO])])
    name = save([both], "a.json")
    assert nb.score(name, name, tag_column=["predictions", "annotations"])["span-f1"] == pytest.approx(2 / 3)
    (written,) = rewritten([both | {"annotations": []}], "B-PER O O")
    assert written == both | {"annotations": [], "predictions": [annotation(TEXT, [ANN])]}


def test_annotators_are_sources_and_the_ground_truth_is_read_and_written():
    al, bo = annotation(TEXT, [ANN], {"email": "al@x.org"}), annotation(TEXT, [OSLO], 2, ground_truth=True)
    tasks = [task(TEXT, al, bo), task("So", annotation("So", [], 2))]
    samples, _ = nb.read(save(tasks, "a.json"), saved("a B-AREA\nb O\n"))
    assert tagged(samples) == "Ann left Oslo/B-LOC | So"
    assert tagged(samples.with_labels(samples.sources["al@x.org"])) == "Ann/B-PER left Oslo | So/?"
    assert rewritten(tasks, "O O O O")[0] == task(TEXT, al, bo | {"result": []})


def test_json_min_has_a_record_for_each_annotation():
    records = [
        {"text": TEXT, "id": 1, "annotator": 4, "annotation_id": 8},
        {"text": TEXT, "id": 1, "label": [value(TEXT, *ANN)], "annotator": 5, "annotation_id": 9},
        {"text": "Bo", "id": 2, "annotator": None, "annotation_id": None},
    ]
    samples = read(save(records, "a.json")).samples
    assert (tagged(samples), list(samples.sources)) == ("Ann left Oslo | Bo/?", ["4", "5"])
    assert rewritten(records, "O O B-LOC ?") == [records[0] | {"label": [value(TEXT, *OSLO)]}, *records[1:]]


@pytest.mark.parametrize(
    "results",
    [
        [result(TEXT, *ANN, "ORG")],
        [result(TEXT, *ANN), {"type": "relation", "from_id": "r0-3", "to_id": "r0-3"}],
        [result(TEXT, *ANN), {"id": "r0-3", "type": "choices", "from_name": "sure", "value": {"choices": ["no"]}}],
    ],
)
def test_a_span_with_more_than_a_label_stays_and_so_do_other_results(results):
    kept = [*results, {"id": "c", "type": "choices", "from_name": "topic", "value": {"choices": ["news"]}}]
    (written,) = rewritten([task(TEXT, {"result": [result(TEXT, *OSLO), *kept]})], "O O O")
    assert written == task(TEXT, {"result": kept})
    with pytest.raises(nb.UsageError, match=r"several labels \(1\); the spans' field 'origin'; .*the type 'choices'"):
        nb.convert("data.json", "out.conll")


def test_one_of_several_controls_must_be_chosen(cli):
    tasks = [task(TEXT, {"result": [result(TEXT, *ANN), result(TEXT, *OSLO) | {"from_name": "place"}]})]
    assert cli("score", save(tasks, "a.json"), "a.json").refused("--tag-column ner")
    (written,) = rewritten(tasks, "O O B-ORG", tag_column="place")
    assert written["annotations"][0]["result"] == [
        result(TEXT, *ANN),
        result(TEXT, 9, 13, "ORG") | {"from_name": "place"},
    ]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (task("a.png", {"result": [{"type": "choices", "from_name": "tag"}]}), "choices from 'tag'"),
        (task("/data/a.txt", annotation("Ann", [ANN])), "covers '/da', not 'Ann'"),
        (task(TEXT, annotation(TEXT, [ANN]), data={"a": TEXT, "b": TEXT}), "--token-column a"),
        (task(TEXT, annotation(TEXT, [ANN]), 17), "whole objects"),
    ],
)
def test_other_projects_are_refused_by_name(cli, record, message):
    assert cli("score", save([record], "a.json"), "a.json").refused(message)


def test_correct_learns_from_a_partly_annotated_copy_and_reports_what_it_wrote():
    names = [first + last for first in "BDFGHKLM" for last in ("ana", "olo", "iri", "ute")]
    true = [(f"We met {name} today", [(7, 11, "PER")]) for name in names]
    noisy = [(text, spans if index % 4 else []) for index, (text, spans) in enumerate(true)]
    tasks = [task(text, annotation(text, spans), annotation(text, spans, 2)) for text, spans in noisy]
    tasks[0]["annotations"][0]["result"] = [result(true[0][0], 7, 11, "PER", "LOC"), result(true[0][0], 12, 17, "PER")]
    save(tasks, "noisy.json")
    save(
        [task(text, *[annotation(text, spans)] * (index < 16)) for index, (text, spans) in enumerate(true)], "gold.json"
    )
    done = nb.correct("noisy.json", "gold.json", "out.json", method="gold-only", backbone="crf")
    assert done.overlap == 16
    assert sorted(done.changes["text"]) == sorted(["today", *names[4::4]])
    assert nb.score("out.json", export("doccano", true))["span-f1"] == 1
