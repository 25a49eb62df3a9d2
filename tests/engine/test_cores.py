import logging
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import loky
import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info

import noisybench as nb
from noisybench.engine import helpers
from noisybench.engine.cores import sharing_work, using_cores


@dataclass(frozen=True)
class InProcesses(nb.Backbone):
    name = "in-processes"
    memory: int = 1

    def fit(self, samples, training):
        raise NotImplementedError

    def needs(self):
        return nb.Needs(self.memory)


class InThreads(InProcesses):
    supports = frozenset({"threads"})


@pytest.fixture(autouse=True)
def eager_helpers(workdir, monkeypatch):
    monkeypatch.setattr(helpers, "PATIENCE_SECONDS", 0)


@pytest.fixture(params=[InProcesses, InThreads])
def backbone(request):
    import cloudpickle

    # A helper process cannot import this file.
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    yield request.param()
    cloudpickle.unregister_pickle_by_value(sys.modules[__name__])


def who():
    return os.getpid(), threading.get_ident()


def with_a_helper(function):
    """The caller holds on to the first item until a helper has begun another."""
    caller, begun = who(), Path("begun").resolve()

    def call(item):
        if who() != caller:
            begun.touch()
        for _ in range(6000):
            if begun.exists():
                return function(item)
            time.sleep(0.01)
        raise TimeoutError

    return call


def test_without_a_command_it_is_a_plain_loop():
    assert list(nb.side_by_side(lambda item: (item, who()), range(3))) == [(item, who()) for item in range(3)]


def test_helpers_share_the_work_and_their_messages_and_leave_nothing_behind(backbone, caplog):
    def square(item):
        logging.getLogger("noisybench").warning("item %d", item[0])
        return item**2, who()

    with using_cores(2), sharing_work([backbone]):
        squares, makers = zip(*nb.side_by_side(with_a_helper(square), np.arange(20)[:, None]), strict=True)
    assert np.concatenate(squares).tolist() == [item**2 for item in range(20)]
    assert sorted(caplog.messages) == sorted(f"item {item}" for item in range(20))
    (helper,) = set(makers) - {who()}
    assert psutil.pid_exists(helper[0]) == isinstance(backbone, InThreads)


def test_the_first_error_in_order_is_raised(backbone):
    def fail(item):
        if item:
            raise nb.Unsupported(f"item {item}")

    with using_cores(2), sharing_work([backbone]), pytest.raises(nb.Unsupported, match="item 1"):
        list(nb.side_by_side(with_a_helper(fail), range(4)))


@pytest.mark.parametrize("backbone", [InProcesses], indirect=True)
@pytest.mark.parametrize("fault", ["dies", "cannot pickle the outcome"])
def test_the_caller_makes_up_for_a_helper_that_fails(backbone, fault):
    caller = os.getpid()

    def work(item):
        if fault == "dies" and os.getpid() != caller:
            os._exit(1)
        return item, threading.Lock()

    with using_cores(2), sharing_work([backbone]):
        assert [item for item, _ in nb.side_by_side(with_a_helper(work), range(5))] == list(range(5))


def test_what_is_too_large_or_cannot_be_pickled_is_not_packed():
    processes = helpers.Processes([], [])
    assert processes.pack(np.broadcast_to(np.uint8(0), helpers.LARGEST_PARCEL + 1)) is None
    assert processes.pack(threading.Lock()) is None
    assert processes.pack(np.arange(3)).opened().tolist() == [0, 1, 2]


def test_only_a_few_items_are_taken_ahead():
    items = iter(range(1000))
    with using_cores(2), sharing_work([InThreads()]):
        assert next(nb.side_by_side(abs, items)) == 0
    assert next(items) == 4


def test_a_short_job_starts_no_process(monkeypatch):
    monkeypatch.setattr(helpers, "PATIENCE_SECONDS", 3600)
    started = []
    monkeypatch.setattr(helpers, "new_worker", lambda: started.append(True))
    with using_cores(4), sharing_work([InProcesses()]):
        assert list(nb.side_by_side(lambda item: time.sleep(0.02) or item, range(5))) == list(range(5))
    assert not started


def test_no_helper_is_taken_that_memory_has_no_room_for():
    with sharing_work([InThreads(memory=psutil.virtual_memory().total)]):
        assert set(nb.side_by_side(lambda _: time.sleep(0.02) or who(), range(4))) == {who()}


def test_jobs_also_limit_the_encoders_and_sums_have_one_order():
    before = loky.cpu_count()
    with using_cores(1), sharing_work([InThreads()]):
        assert loky.cpu_count() == 1
        assert {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"} <= {1}
    assert loky.cpu_count() == before


ENDLESS = """
import os, signal, time
import noisybench as nb
from noisybench.engine import cores, helpers

class Plain(nb.Backbone):
    fit = None

def work(item):
    if item:
        print(os.getpid(), flush=True)
    time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.
helpers.PATIENCE_SECONDS = 0
try:
    with cores.using_cores(2), cores.sharing_work([Plain()]):
        list(nb.side_by_side(work, range(2)))
except KeyboardInterrupt:
    raise SystemExit(130)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no process groups")
def test_ctrl_c_ends_the_helpers_quietly():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stderr=subprocess.PIPE, start_new_session=True) as command:
        helper = int(command.stderr.readline())
        os.killpg(command.pid, signal.SIGINT)
        assert (command.wait(60), command.stderr.read()) == (130, b"")
    assert not psutil.pid_exists(helper)
