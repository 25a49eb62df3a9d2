import shlex
from pathlib import Path

import numpy as np
import pytest

import noisybench as nb
from helpers import conll, tagged
from own_files import problems_seen, write_tags

AS_THEY_ARE = "your labels as they are"


def test_it_ranks_labels_diagnoses_and_ends_with_a_command_that_gains(cli, news):
    methods = ("--method", "combined", "--method", "gold-finetune")
    done = cli("compare", "noisy.conll", "paired.conll", "--folds", 2, *methods, "--jobs", 1, "--out", "kept")
    assert done.code == 0
    assert "The commonest kind is **boundaries**" in done.out
    assert "| 100 " in done.out
    (given,) = (line for line in done.out.splitlines() if AS_THEY_ARE in line)
    conll("rough.conll", nb.read("noisy.conll")[0].take(range(500, 700)))
    assert f"{nb.score('rough.conll', 'paired.conll')['span-f1']:.3f} (" in given
    assert given in Path("kept/compare.md").read_text("utf-8")
    assert nb.leaderboard("kept", check=True) == []
    command = shlex.split(done.out.splitlines()[-1])
    assert command[-4:] == ["--backbone", "crf", "--method", "gold-finetune"]
    assert cli(*command[1:]).code == 0
    assert nb.score("corrected-noisy.conll", "clean.conll")["span-f1"] > 0.8


def test_right_labels_win_and_a_crash_costs_only_its_own_row(news, spies):
    methods = ["erase", "gold-only", "keep", "crash"]
    done = nb.compare("clean.conll", "paired.conll", methods=methods, backbone="crf", folds=2, jobs=1, plugins=spies)
    assert done.ranking["method"].tolist() == [AS_THEY_ARE, "gold-only", "erase"]
    assert done.ranking["span-f1"].tolist()[::2] == [1, 0]
    assert done.ranking["best_or_tied"].tolist()[::2] == [True, False]
    assert (done.winner, done.errors) == (AS_THEY_ARE, {})
    assert "--method keep" in done.command
    assert [record.method for record in done.failed] == ["crash", "crash"]
    assert "crash: failed: RuntimeError: on purpose" in done.report


def test_without_paired_gold_it_ranks_models_and_names_no_method(news, spies):
    done = nb.compare(
        "noisy.conll",
        "gold.conll",
        also="clean.conll",
        methods="gold-only",
        folds=2,
        jobs=1,
        plugins=spies,
        tag_column=2,
    )
    assert "cannot be ranked, since too little of gold is also in the noisy set" in done.report
    assert "## The methods' models, not their labels" in done.report
    assert (done.labels, done.winner) == (None, "gold-only")
    assert done.budget["gold"].tolist() == [13, 26, 52, 105]
    assert done.command.endswith("--also clean.conll --out corrected-noisy.conll --tag-column 2 --plugin spies.py")


def test_a_fold_holds_whole_documents_and_comes_with_its_rough_labels_and_sources(spies):
    def corpus(tag, documents):
        return [line for number in documents for line in ("|", f"a w{number}/{tag}", f"b w{number}/{tag}")]

    write_tags("noisy", *corpus("B-org", range(9)))
    write_tags("other", *corpus("O", range(8)), "z Z/B-org")
    write_tags("gold", *(line for line in corpus("B-geo", range(6)) if line != "|"))
    nb.compare("noisy", "gold", also="other", methods="spy", backbone="crf", folds=3, jobs=1, plugins=spies)
    problems, tested = list(problems_seen()), []
    for noisy, gold, paired in problems[:3]:
        in_noisy, in_gold = ([each.inputs[index][1] for index in range(len(each))] for each in (noisy, gold))
        assert not set(in_noisy) & set(in_gold)
        assert len(in_noisy) + len(in_gold) == 18
        assert {noisy.classes[label] for label in (*noisy.labels, *paired.labels)} == {"O", "B-org"}
        tested += [word for word in in_noisy if word < "w6"]
    assert sorted(tested) == sorted([f"w{number}" for number in range(6)] * 2)
    assert len(problems) > 3
    assert all(list(noisy.sources) == list(paired.sources) == ["noisy", "other"] for noisy, _, paired in problems)


@pytest.mark.parametrize("with_test", [False, True])
def test_it_never_trains_on_a_copy_of_what_it_tests(workdir, with_test):
    """The tags can only be memorised. Gold has each sentence twice, and the noisy set has them correctly tagged."""
    rng = np.random.default_rng(0)
    sentences = [f"{rng.bytes(3).hex()}xyz/B-{rng.choice(['geo', 'org', 'per'])}" for _ in range(120)]
    conll("noisy", tagged(*sentences * 3))
    conll("gold", tagged(*sentences[:60] * 2))
    test = conll("test", tagged(*sentences[60:])) if with_test else None
    method = "gold-upweighted[share=0.1]" if with_test else "gold-only"
    done = nb.compare("noisy", "gold", test, methods=method, backbone="crf", folds=2, jobs=1)
    assert done.ranking.set_index("method")["span-f1"][method] < 0.6
    assert done.budget["span-f1"].max() < 0.6
    assert (AS_THEY_ARE in set(done.ranking["method"])) != with_test
    assert done.labels["method"][0] == AS_THEY_ARE


def test_data_in_memory_is_compared_and_has_placeholders_in_the_command(news, spies):
    noisy, gold = nb.read("noisy.conll", "paired.conll")
    done = nb.compare(noisy, gold, methods="spy", backbone="crf", folds=2, jobs=1, plugins=spies)
    assert done.labels["span-f1"].tolist() == [nb.score(noisy.take(range(500, 700)), gold)["span-f1"]] * 2
    assert done.command.startswith("noisybench correct NOISY GOLD --out corrected-NOISY")
