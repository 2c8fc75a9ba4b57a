"""The worker runs Python with a GPU, and owns nothing."""

import pytest
from playwright.sync_api import Error

from e2e.confinement import check_confinement


def test_numpy_runs_on_files_handed_in(harness):
    files = {"extra/numbers.py": "import numpy as np\nx = np.arange(4.0)", "raw.bin": bytes([0, 255])}
    source = "from extra.numbers import x\n[x @ x + argument, list(open('raw.bin', 'rb').read())]"
    assert harness.run(source, files, 1) == [15, [0, 255]]


def test_a_python_error_comes_back_with_its_traceback(harness):
    with pytest.raises(Error, match="ZeroDivisionError"):
        harness.run("1 / 0")


def test_each_worker_draws_its_own_random_numbers(harness):
    draw = "import random, numpy\n[random.random(), numpy.random.rand()]"
    fresh = """async (source) => {
        const other = new Harness();
        return other.run(source).finally(() => other.connection.close());
    }"""
    first, second = (harness.page.evaluate(fresh, draw) for _ in range(2))
    assert first[0] != second[0] and first[1] != second[1]


def test_what_the_snapshot_lacks_can_still_be_imported(harness):
    source = "import numpy.fft, tomllib\n[abs(numpy.fft.fft([1, 2])).tolist(), tomllib.loads('a = 1')]"
    assert harness.run(source) == [[3, 1], {"a": 1}]


def test_python_can_wait_for_a_promise_where_the_browser_switches_stacks(harness):
    assert harness.run("import asyncio, pyodide.ffi\npyodide.ffi.run_sync(asyncio.sleep(0.01, 3))") == 3


def test_the_worker_has_webgpu(harness):
    assert harness.run("import js\nbool(await js.navigator.gpu.requestAdapter())")


def test_the_worker_reaches_no_server_and_no_storage(harness):
    check_confinement(harness.page.evaluate)
