import sys
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt, label

import noisybench as nb
from helpers import blobs, classified, masked, spelled, tagged
from noisybench_plugins.corruptions import (
    Flipped,
    ImpreciseMasks,
    ImpreciseTags,
    MisclassifiedMasks,
    MisclassifiedTags,
    MissingMasks,
    MissingTags,
)
from noisybench_plugins.corruptions.masks import _core
from noisybench_plugins.datasets import Gmb


def applied(corruption, samples):
    return corruption.apply(samples, np.random.default_rng(0))


def rewritten(corruption, *sentences):
    return spelled(samples := tagged(*sentences), applied(corruption, samples))


def test_the_papers_example():
    assert rewritten(ImpreciseTags(), "A court in Poland/B-geo has fined the magazine publisher .") == [
        "A court in Poland/B-geo has/I-geo fined/I-geo the/I-geo magazine publisher ."
    ]


def test_an_extension_stops_at_the_next_entity_and_the_sentences_end():
    assert rewritten(ImpreciseTags(), "Ann/B-per of Oslo/B-geo spoke", "then left") == [
        "Ann/B-per of/I-per Oslo/B-geo spoke/I-geo",
        "then left",
    ]


def test_the_published_extension_overwrites_and_skips():
    published = ImpreciseTags(overwrite=True, min_tokens=2, types=("per",))
    untouched = ["Ann/B-per Lee/I-per spoke .", "Ann/B-per a b c d", "Port/B-geo Bay/I-geo a b c"]
    assert rewritten(published, "Ann/B-per Lee/I-per of Oslo/B-geo spoke .", *untouched) == [
        "Ann/B-per Lee/I-per of/I-per Oslo/I-per spoke/I-per .",
        *untouched,
    ]


def shares(corruption, sentence):
    outcomes, counts = np.unique(rewritten(corruption, *[sentence] * 4000), return_counts=True)
    return dict(zip(outcomes.tolist(), counts / 4000, strict=True))


def test_a_variable_length_is_drawn_for_each_entity():
    found = shares(ImpreciseTags(rate=0.75, shortest=1), "X/B-geo a b c d")
    assert list(found.values()) == pytest.approx([0.25] * 4, abs=0.025)


def test_missing_drops_whole_entities_or_their_tails():
    entity = "A/B-org B/I-org"
    assert shares(MissingTags(), entity) == pytest.approx({"A B": 0.3, entity: 0.7}, abs=0.025)
    expected = {"A B": 0.3, "A/B-org B": 0.21, entity: 0.49}
    assert shares(MissingTags(per_token=True), entity) == pytest.approx(expected, abs=0.025)


def test_missing_by_word_always_misses_the_same_words():
    once = [f"W{number}/B-geo" for number in range(200)]
    result = rewritten(MissingTags(by_word=True), *once, *once)
    assert result[:200] == result[200:]
    assert 40 < sum("/" not in each for each in result[:200]) < 80


def test_misclassified_changes_only_the_source_type():
    found = shares(MisclassifiedTags(0.5, "org", "per"), "A/B-org B/I-org C/B-geo")
    assert found == pytest.approx({"A/B-org B/I-org C/B-geo": 0.5, "A/B-per B/I-per C/B-geo": 0.5}, abs=0.025)


def test_on_another_corpus_spacy_is_called_with_its_tokens(monkeypatch):
    def document(vocab, words):
        return [SimpleNamespace(ent_type=int(word == "Lee")) for word in words]

    monkeypatch.setitem(
        sys.modules, "spacy", SimpleNamespace(load=lambda *_, **__: SimpleNamespace(vocab=0, pipe=list))
    )
    monkeypatch.setitem(sys.modules, "spacy.tokens", SimpleNamespace(Doc=document))
    assert rewritten(MissingTags(tagger="any"), "Mr./B-per Lee/I-per", "Lee") == ["Mr. Lee/I-per", "Lee"]
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(nb.UsageError, match="'spacy' extra"):
        rewritten(MissingTags(tagger="any"), "Lee/B-per")


@pytest.mark.real_data
def test_the_shipped_mask_needs_no_spacy(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    corpus = Gmb().load().partitions["train"]
    labels = applied(MissingTags(tagger="en_core_web_sm"), corpus)
    assert np.mean(labels[corpus.labels > 0] == 0) == pytest.approx(0.109, abs=0.001)


def test_coarse_polygons_lie_inside_their_regions_and_lose_small_objects():
    y, x = np.mgrid[:120, :160]
    mask = np.where(np.hypot(y - 60, x - 80) < 40, 1, 0)
    mask[55:65, 75:85], mask[5:9, 5:9], mask[0, 0] = 2, 2, nb.IGNORE
    coarse = applied(ImpreciseMasks(), masked(mask)).reshape(mask.shape)
    assert ((coarse == mask) | (coarse == 0)).all()
    assert 0.7 < (coarse == 1).sum() / (mask == 1).sum() < 0.92
    assert (coarse[60, 80], coarse[7, 7], coarse[0, 0]) == (2, 0, nb.IGNORE)


@pytest.mark.parametrize("seed", range(5))
def test_a_regions_core_is_what_a_distance_transform_of_the_whole_image_gives(seed):
    region = np.random.default_rng(seed).random((9, 12)).repeat(5, 0).repeat(4, 1) < 0.4
    np.testing.assert_array_equal(_core(region, 1.5, 0), distance_transform_edt(region) > 1.5)


def test_small_masks_are_made_imprecise_too():
    assert (applied(ImpreciseMasks(), blobs(3)) != blobs(3).labels).mean() > 0.05


def test_missing_objects_go_whole():
    mask = np.zeros((60, 60), dtype=int)
    mask[::3, ::3] = mask[1::3, 1::3] = 2
    mask[2, 2::30] = 1
    mask[2::3] = np.where(mask[2::3] == 1, 1, 0)
    left = applied(MissingMasks(classes=("vehicle",)), masked(mask)).reshape(mask.shape)
    assert (left == 2).sum() == 2 * label(left == 2, np.ones((3, 3)))[1] == pytest.approx(400, abs=60)
    assert ((left == 1) == (mask == 1)).all()


def test_misclassified_masks_hit_their_share_of_the_images():
    result = applied(MisclassifiedMasks(0.75, "vehicle", "road"), masked(*[[[0, 1, 2, 2]]] * 20)).reshape(20, 4)
    assert sorted(map(tuple, result.tolist())) == [(0, 1, 1, 1)] * 15 + [(0, 1, 2, 2)] * 5


@pytest.mark.parametrize("rate", [0, 0.6, 1])
def test_a_flip_goes_to_another_class_uniformly(rate):
    flipped = applied(Flipped(rate), classified([1] * 3000, side=1))
    assert np.bincount(flipped, minlength=3) / 3000 == pytest.approx([rate / 2, 1 - rate, rate / 2], abs=0.025)
