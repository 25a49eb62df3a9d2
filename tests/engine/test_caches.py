"""The cache of fits, and that of encoded inputs."""

import os
from dataclasses import dataclass

import numpy as np
import pytest
import torch

import noisybench as nb
from helpers import classified
from noisybench.engine.cached_trainer import CachedTrainer
from noisybench.engine.fit_cache import FitCache

SAMPLES = classified([0, 1], side=1)
FITS = []


@dataclass(eq=False)
class Stored(nb.Model):
    content: dict

    def probabilities(self, samples):
        raise NotImplementedError

    def state(self):
        return self.content


@dataclass(frozen=True)
class Recorder(nb.Backbone):
    """Its model remembers what the loss made of 1. The state's keys are also arguments of numpy's `savez`."""

    name = "recorder"
    supports = frozenset({"loss"})

    def fit(self, samples, training):
        FITS.append(training.seed)
        value = float(training.loss(1, None)) if training.loss else 0
        return Stored({"file": value, "names": "é", "allow_pickle": np.zeros(1000), "seconds": True})

    def restore(self, state):
        return Stored(state)


class Ordinary(nb.Loss):
    def __init__(self, q):
        self.q = q

    def __call__(self, logits, labels):
        return logits * self.q


class Slotted(Ordinary):
    __slots__ = ("q",)


class Calling(Ordinary):
    def __call__(self, logits, labels):
        return self.q()


@dataclass(frozen=True)
class Declared(nb.Loss):
    q: float
    __call__ = Ordinary.__call__


def local_class(q):
    class Local(nb.Loss):
        def __call__(self, logits, labels):
            return logits * q

    return Local()


@pytest.fixture(autouse=True)
def no_fits_yet():
    FITS.clear()


@pytest.mark.parametrize(
    ("make", "fits"),
    [
        pytest.param(Declared, 2, id="dataclass"),
        pytest.param(Ordinary, 2, id="__init__"),
        pytest.param(Slotted, 2, id="slots"),
        pytest.param(lambda q: Ordinary(np.array(q)), 2, id="array"),
        pytest.param(lambda q: Ordinary(torch.tensor(q)), 3, id="tensor"),
        pytest.param(lambda q: Calling(lambda: q), 3, id="closure"),
        pytest.param(local_class, 3, id="local class"),
    ],
)
def test_two_losses_never_share_a_fit_and_one_that_cannot_be_read_is_not_cached(make, fits):
    models = [CachedTrainer(Recorder()).fit(SAMPLES, loss=make(q)) for q in (1, 2, 1)]
    assert ([model.content["file"] for model in models], len(FITS)) == ([1, 2, 1], fits)


def test_a_cached_state_is_the_same_as_a_fresh_one_whatever_its_keys():
    fresh, cached = (CachedTrainer(Recorder()).fit(SAMPLES) for _ in range(2))
    assert (repr(cached.content), cached.origin, FITS) == (repr(fresh.content), nb.Origin(Recorder()), [0])


def test_the_least_recently_used_fit_goes_once_the_cache_is_full(monkeypatch):
    def fit(*seeds):
        for seed in seeds:
            CachedTrainer(Recorder(), seed).fit(SAMPLES)

    fit(0, 1, 2)
    files = list(FitCache().folder.glob("*.npz"))
    for file in files:
        os.utime(file, (1000, 1000))
    limit = 3.5 * files[0].stat().st_size
    monkeypatch.setenv("NOISYBENCH_CACHE_GB", str(limit / 1e9))
    fit(0, 2, 3)
    assert sum(file.stat().st_size for file in FitCache().folder.iterdir()) <= limit
    fit(0, 2, 3, 1)
    assert FITS == [0, 1, 2, 3, 1]


def test_a_bound_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv("NOISYBENCH_CACHE_GB", "10GB")
    with pytest.raises(nb.UsageError, match="NOISYBENCH_CACHE_GB must be a number of gigabytes, not '10GB'"):
        CachedTrainer(Recorder()).fit(SAMPLES)


@pytest.fixture
def unusable(tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("NOISYBENCH_CACHE", str(tmp_path / "a file"))


def test_an_unusable_cache_costs_one_warning_and_no_result(unusable, monkeypatch):
    warnings = []
    monkeypatch.setattr("noisybench.engine.fit_cache.log.warning", lambda *parts: warnings.append(parts))
    assert [CachedTrainer(Recorder()).fit(SAMPLES).content["names"] for _ in range(2)] == ["é", "é"]
    assert (len(FITS), len(warnings)) == (2, 1)


def encoded(keys, encoder="one", **options):
    """Each key is a number, which also sets its array's shape. Returns the keys that had to be encoded."""
    done = []

    def encode(places):
        done.extend(keys[place] for place in places)
        return [np.full((int(keys[place]), 3), int(keys[place]), dtype=np.float16) for place in places]

    arrays = nb.EncodedCache(encoder).arrays(keys, encode, **options)
    assert [array.tolist() for array in arrays] == [[[int(key)] * 3] * int(key) for key in keys]
    assert all(array.dtype == np.float16 and not array.flags.writeable for array in arrays)
    return "".join(sorted(done))


def test_each_input_is_encoded_once_for_each_encoder(monkeypatch):
    monkeypatch.setattr("noisybench.engine.encoded_cache.SHARD_BYTES", 20)
    assert encoded("31302") == "0123"
    assert nb.EncodedCache("one").missing("153") == [1]
    assert encoded("51734", batching=lambda places: [places[::-1]]) == "457"
    assert (encoded("7012"), encoded("7012", "other"), encoded("")) == ("", "0127", "")


@pytest.mark.parametrize("suffix", [".bin", ".json"])
def test_a_shard_that_was_cut_short_is_encoded_again(suffix):
    from noisybench.engine.encoded_cache import _read_shard

    encoded("89")
    _read_shard.cache_clear()
    (file,) = nb.cache_folder().glob(f"encoded/*/*{suffix}")
    file.write_bytes(file.read_bytes()[:20])
    assert encoded("89") == "89"


def test_an_encoder_that_fails_leaves_nothing_wrong_behind():
    with pytest.raises(ZeroDivisionError):
        nb.EncodedCache("one").arrays("12", lambda places: 1 / 0)
    assert encoded("12") == "12"


def test_old_encoded_inputs_make_room_for_new_ones(monkeypatch):
    encoded("12", "old")
    monkeypatch.setenv("NOISYBENCH_CACHE_GB", "0")
    assert (encoded("3"), nb.EncodedCache("old").missing("12")) == ("3", [0, 1])


def test_without_a_usable_cache_inputs_are_still_encoded_once(unusable):
    assert (encoded("12", "homeless"), encoded("123", "homeless")) == ("12", "3")


def test_inputs_that_are_encoded_in_passing_are_held_only_until_the_block_ends():
    from noisybench.engine.encoded_cache import encoding_in_passing

    with encoding_in_passing():
        assert (encoded("121"), encoded("23"), encoded("1", "other")) == ("12", "3", "1")
    assert not list(nb.cache_folder().glob("encoded/*/*"))
    assert encoded("12") == "12"
