import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_data") and not os.environ.get("NOISYBENCH_DATA"):
        pytest.skip("NOISYBENCH_DATA is not set")


@pytest.fixture(autouse=True)
def private_folders(request, tmp_path_factory, monkeypatch):
    """Each test has an empty cache, and sees the real corpora only if it is marked so."""
    monkeypatch.setenv("NOISYBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
    if not request.node.get_closest_marker("real_data"):
        monkeypatch.delenv("NOISYBENCH_DATA", raising=False)
    elif folder := os.environ.get("NOISYBENCH_DATA"):
        monkeypatch.setenv("NOISYBENCH_DATA", os.path.abspath(folder))  # noqa: PTH100
