import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from bench.paths import ROOT
from e2e.browser import HARNESS, TIMEOUT_MS, Harness, launch_chromium
from e2e.servers import listening, running_server, serve_folder

expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="session")
def built():
    """Builds the page and the harness, unless CHALKLM_BUILT says that they are current."""
    if not os.environ.get("CHALKLM_BUILT"):
        subprocess.run([sys.executable, ROOT / "scripts" / "build.py", "--harness"], check=True)


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def browser(playwright):
    with launch_chromium(playwright) as chromium:
        yield chromium


@pytest.fixture(scope="module")
def new_page(browser):
    """Makes pages, each with its own storage, that last until the module ends. An uncaught error fails it."""
    contexts, errors = [], []

    def make(**options):
        contexts.append(browser.new_context(**{"locale": "en-GB", "service_workers": "block"} | options))
        contexts[-1].set_default_timeout(TIMEOUT_MS)
        contexts[-1].on("weberror", lambda problem: errors.append(problem.error))
        return contexts[-1].new_page()

    yield make
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture(scope="session")
def harness_address(built):
    with serve_folder(HARNESS) as address:
        yield address


@pytest.fixture(scope="session")
def harness(browser, harness_address):
    """One worker for the whole run: `harness.run(source, files, argument)`."""
    with browser.new_context() as context:
        yield Harness(context.new_page(), harness_address)


@pytest.fixture(scope="session")
def datasets(tmp_path_factory):
    """The server's dataset folder. It holds `rhyme`, which a very small model learns in a few steps."""
    folder = tmp_path_factory.mktemp("datasets")
    (folder / "rhyme.txt").write_text("the cat sat on the mat. a rat ran at the cat.\n" * 60)
    return folder


@pytest.fixture(scope="session")
def server(built, datasets, tmp_path_factory):
    """The address of a real `python server.py`."""
    options = ["--data-dir", tmp_path_factory.mktemp("data"), "--datasets", datasets]
    with running_server(*options) as address:
        yield address


@pytest.fixture
def listener():
    """The address of another server, and the paths that it has been asked for."""
    with listening(heard := []) as address:
        yield address, heard
