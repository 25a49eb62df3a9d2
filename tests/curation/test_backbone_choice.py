import logging
import threading
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
import pytest

import noisybench as nb
from noisybench.curation import progress as progress_module
from noisybench.curation.backbone_choice import choose_backbone
from noisybench.curation.progress import Progress, showing_progress
from noisybench.tasks.tagging.review import TaggingReview

TRIAL = 400


def sentences(count, first=0):
    """Documents of ten sentences of one word. Word n is an entity."""
    words = nb.Sentences.of([[str(number)] for number in range(first, first + count)])
    words = words.in_documents(np.arange(count) // 10)
    return nb.Samples(nb.TAGGING, words, np.ones(count, dtype=int), nb.bio_classes(["right", "wrong"]))


@dataclass(eq=False)
class Right(nb.Model):
    tenths: int

    def probabilities(self, samples):
        last_digits = np.array([int(samples.inputs[index][0]) % 10 for index in range(len(samples))])
        return np.eye(5)[np.where(last_digits < self.tenths, 1, 3)]


@dataclass(frozen=True)
class Fast(nb.Backbone):
    """Its models are right on so many tenths of each document."""

    name = "fast"
    tenths: int
    events: list = field(default_factory=list)

    def fit(self, samples, training):
        self.events.append(samples)
        return Right(self.tenths)


@dataclass(frozen=True)
class Thorough(Fast):
    name = "thorough"
    roles = ("thorough",)
    seconds: float = 10
    why_missing: str = ""

    def preparation(self, samples):
        return nb.Preparation("a-model (5 MB)", self.seconds)

    def locate(self, download=True):
        if self.why_missing:
            raise nb.DataMissing(self.why_missing)
        self.events.append("downloaded")


@pytest.fixture
def choose(monkeypatch, caplog):
    monkeypatch.setattr(TaggingReview, "trial_amount", TRIAL)
    caplog.set_level(logging.INFO, "noisybench")

    def run(fast, thorough, noisy=3 * TRIAL, gold=100):
        registry = SimpleNamespace(all=lambda *_: [fast, thorough], files=())
        return choose_backbone(registry, None, sentences(noisy), sentences(gold, 10**6), 0, 1, Progress())

    return run


@pytest.mark.parametrize(
    ("tenths", "seconds", "wanted"),
    [(7, 10, "thorough"), (6, 10, "fast"), (7, 800, "fast"), (9, 800, "thorough")],
    ids=["better", "no better", "too dear", "dear but worth it"],
)
@pytest.mark.parametrize("gold", [0, 100])
def test_the_gain_must_grow_with_the_encoding(choose, tenths, seconds, wanted, gold):
    choice = choose(Fast(6), Thorough(tenths, seconds=seconds), gold=gold)
    assert choice.name == wanted
    judge = "gold" if gold else "noisy labels"
    assert f"On held-out {judge}, thorough scored 0.{tenths}00 and fast 0.600" in choice.reason


def test_the_trial_is_bounded_and_has_whole_documents(choose, caplog):
    thorough = Thorough(9)
    choose(Fast(6), thorough, noisy=20 * TRIAL, gold=20 * TRIAL)
    downloaded, trained_on = thorough.events
    assert downloaded == "downloaded"
    assert len(trained_on) == TRIAL + TRIAL / 2
    assert set(np.bincount(trained_on.groups)) == {10}
    assert "download a-model (5 MB) and encode the inputs for about 10 s" in caplog.messages[0]


@pytest.mark.parametrize(("tenths", "seconds"), [(10, 10), (6, 3600)], ids=["no room", "cannot pay"])
def test_nothing_is_downloaded_where_it_could_not_pay(choose, tenths, seconds):
    thorough = Thorough(10, seconds=seconds)
    assert choose(Fast(tenths), thorough).name == "fast"
    assert thorough.events == []


@pytest.mark.parametrize(("noisy", "gold"), [(TRIAL, 100), (1, 0)])
def test_a_small_set_gets_the_thorough_one_untried(choose, noisy, gold):
    thorough = Thorough(0)
    assert choose(Fast(6), thorough, noisy, gold).name == "thorough"
    assert thorough.events == ["downloaded"]


@pytest.mark.parametrize(
    ("aside", "shown"), [(" (timed out)", " (timed out)"), (f" ({'a library says (so) ' * 9})", "")]
)
def test_a_model_that_cannot_be_had_costs_one_short_line(choose, caplog, aside, shown):
    assert choose(Fast(6), Thorough(9, why_missing=f"there is\nno network{aside}")).name == "fast"
    warnings = [record.message for record in caplog.records if record.levelno > logging.INFO]
    assert warnings == [f"using fast, since thorough cannot be used: there is no network{shown}"]


def test_each_backbone_has_its_own_time(choose, caplog, monkeypatch):
    monkeypatch.setattr(TaggingReview, "fit_seconds", lambda _, samples, on_encoded: 40 if on_encoded else 240)
    choose(Fast(6), Thorough(9))
    assert "very roughly 4 min with fast, or 40 s with thorough;" in caplog.messages[0]


def test_progress_is_shown_while_a_step_goes_on(monkeypatch):
    shown, lines = threading.Event(), []

    def info(message, *values):
        lines.append(message % values)
        if "2 fits done, still thinking" in lines[-1]:
            shown.set()

    monkeypatch.setattr(progress_module, "SECONDS_BETWEEN_LINES", 0.01)
    monkeypatch.setattr(progress_module, "log", SimpleNamespace(info=info))
    with showing_progress() as progress:
        progress.begin("thinking")
        trainer = progress.trainer(Fast(1), seed=0)
        trainer.fit(sentences(10))
        trainer.reseeded(1).fit(sentences(10))
        assert shown.wait(60), lines
