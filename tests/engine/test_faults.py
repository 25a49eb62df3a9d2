"""Whatever goes wrong, no finished result is lost, no wrong one appears, and the next run does the rest."""

import errno
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import noisybench as nb
from helpers import fits_logged
from noisybench.engine.store import Store

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")
STORE = Store(Path("leaderboards"), "tiny")


def scores(store=STORE):
    return {key: record.scores for key, record in store.read().items() if record.status == "ok"}


@pytest.fixture
def expected(tiny, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("NOISYBENCH_CACHE", "reference-cache")
        nb.run(**tiny, out="reference")
    Path("fits.log").unlink()
    return scores(Store(Path("reference"), "tiny"))


@pytest.fixture
def start(tiny):
    started = []

    def launch(fit_seconds, **options):
        command = [sys.executable, "-m", "noisybench", "run", "tiny.toml", "--plugin", "tiny.py", "--jobs", "2"]
        environment = {**os.environ, "TINY_FIT_SECONDS": str(fit_seconds)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(psutil.Popen(command, env=environment, start_new_session=True, **pipes, **options))
        return started[-1]

    yield launch
    for run in started:
        if run.poll() is None:
            run.kill()
        run.communicate()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_killed_at_random_moments(tiny, expected, start):
    rng, kept = random.Random(0), {}
    for _ in range(3):
        goal = fits_logged() + rng.randint(1, 3)
        run = start(0.1)
        wait_until(lambda: fits_logged() >= goal)  # noqa: B023
        workers = run.children(recursive=True)
        time.sleep(rng.uniform(0, 0.15))
        run.kill()
        wait_until(lambda: all(map(has_ended, workers)))  # noqa: B023
        assert kept.items() <= (kept := scores()).items() <= expected.items()
    assert nb.run(**tiny).reused == len(kept)
    assert scores() == expected


def test_a_killed_worker_costs_nothing(expected, start):
    run = start(0.2)
    wait_until(fits_logged)
    os.kill(int(Path("fits.log").read_text().split()[0]), signal.SIGKILL)
    assert (run.wait(60), scores()) == (0, expected)


def test_a_cell_that_kills_its_worker_fails_alone(tiny):
    Path("tiny_method.py").write_text(
        Path("tiny_method.py").read_text().replace("return problem", "__import__('os')._exit(9), problem")
    )
    summary = nb.run(**tiny, seeds=1, rows="missing")
    assert ([record.method for record in summary.failed], len(scores())) == (["mine"], 3)


def test_ctrl_c_does_not_wait_for_a_fit_and_leaves_no_process(start):
    run = start(600, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(fits_logged)
    workers = run.children(recursive=True)
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(30) == 130
    wait_until(lambda: all(map(has_ended, workers)))
    assert "Traceback" not in run.stderr.read()


def test_a_full_disk(tiny, expected, start):
    import resource

    # Writes fail past this size, as on a full disk: those of every fit, and of the records after a few cells.
    run = start(0, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)))
    errors = run.communicate(timeout=60)[1]
    assert run.returncode == 1
    assert os.strerror(errno.EFBIG) in errors.splitlines()[-1]
    assert "Traceback" not in errors
    assert {} != (kept := scores()) != expected
    assert nb.run(**tiny).reused == len(kept)
    assert scores() == expected
    assert not list(Path().rglob("*.part*"))


def test_damaged_cache_files_are_trained_again(tiny, expected):
    nb.run(**tiny, out="first")
    for number, file in enumerate(sorted((nb.cache_folder() / "fits").glob("*.npz"))):
        content = file.read_bytes()
        middle = len(content) // 2
        file.write_bytes([b"", content[:middle], content[:middle] + b"wrong" + content[middle + 5 :]][number % 3])
    nb.run(**tiny)
    assert (scores(), fits_logged()) == (expected, 24)


def test_two_runs_in_one_folder(expected, start):
    runs = [start(0.05), start(0.05)]
    assert [run.wait(60) for run in runs] == [0, 0]
    assert (scores(), fits_logged(), nb.leaderboard(check=True)) == (expected, 12, [])


def test_a_dask_cluster_gives_the_scores_of_a_local_run(tiny, expected, workdir):
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster:
        # Out of the workers' current folder, so that they cannot import the helpers from there.
        (workdir / "private").mkdir()
        for file in workdir.glob("tiny*.py"):
            file.rename(workdir / "private" / file.name)
        moved = {**tiny, "plugins": "private/tiny.py", "scheduler": cluster.scheduler_address}
        nb.run(**moved)
        assert scores() == expected
        trained_in = set(map(int, Path("fits.log").read_text().split()))
        assert set() < trained_in <= {worker.pid for worker in cluster.workers.values()}
        Path("private/tiny_helper.py").write_text("COPIES = 30\n")
        assert (nb.run(**moved).failed, scores() == expected) == ([], False)
