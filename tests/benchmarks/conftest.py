"""Speed, against the usual way of doing the same work. Run with `pytest tests/benchmarks --benchmark-only`."""

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture
def once(benchmark):
    """Time a few calls on one thread."""

    def run(function, *arguments, rounds=1):
        with threadpool_limits(1):
            return benchmark.pedantic(function, arguments, rounds=rounds)

    return run
