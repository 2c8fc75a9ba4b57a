"""The worker runs Python with a GPU, and owns nothing."""

import pytest
from playwright.sync_api import Error


def test_numpy_runs_on_files_handed_in(harness):
    files = {"extra/numbers.py": "import numpy as np\nx = np.arange(4.0)", "raw.bin": bytes([0, 255])}
    source = "from extra.numbers import x\n[x @ x + argument, list(open('raw.bin', 'rb').read())]"
    assert harness.run(source, files, 1) == [15, [0, 255]]


def test_a_python_error_comes_back_with_its_traceback(harness):
    with pytest.raises(Error, match="ZeroDivisionError"):
        harness.run("1 / 0")


def test_the_worker_has_webgpu(harness):
    assert harness.run("import js\nbool(await js.navigator.gpu.requestAdapter())")


def test_the_worker_has_no_origin_or_storage(harness):
    assert harness.run("import js\njs.origin") == "null"
    with pytest.raises(Error, match="SecurityError"):
        harness.run("import js\njs.indexedDB.open('chalklm')")


def test_the_worker_cannot_reach_a_server_that_the_page_can(harness, listener):
    address, heard = listener
    with pytest.raises(Error, match="Failed to fetch"):
        harness.run("import js\nawait js.fetch(argument)", argument=f"{address}/worker")
    harness.page.evaluate("address => fetch(address)", f"{address}/page")
    assert heard == ["/page"]
