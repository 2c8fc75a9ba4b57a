"""Firefox, on each back end that it can offer without a GPU. It needs a display, so on Linux Xvfb gives it one."""

import contextlib
import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from e2e.conftest import TIMEOUT_MS
from e2e.machines import ENDLESS, press, show, step, stop, wait_past

PREFERENCES = {"dom.webgpu.enabled": True, "gfx.webgpu.ignore-blocklist": True, "webgl.force-enabled": True}


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"This test needs {names[0]} on PATH: `apt install firefox-esr xvfb mesa-vulkan-drivers`."
    return found


@contextlib.contextmanager
def display():
    if sys.platform != "linux":
        yield {}
        return
    with subprocess.Popen([program("Xvfb"), "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as screen:
        try:
            yield {"DISPLAY": f":{screen.stdout.readline().strip()}"}
        finally:
            screen.terminate()


@pytest.fixture(scope="module")
def page(playwright, server):
    """Stock Firefox, which Playwright drives through WebDriver BiDi."""
    path = program("firefox-esr", "firefox")
    options = {"channel": "moz-firefox", "executable_path": path, "firefox_user_prefs": PREFERENCES}
    with (
        display() as variables,
        playwright.firefox.launch(headless=False, env=os.environ | variables, **options) as fox,
    ):
        page = fox.new_page()
        page.set_default_timeout(TIMEOUT_MS)
        page.goto(f"{server}/?{ENDLESS}&backend=numpy&lang=en")
        yield page


@pytest.mark.parametrize(("name", "title"), [("numpy", "NumPy"), ("webgl", "WebGL2"), ("webgpu", "WebGPU")])
def test_firefox_trains_and_generates(page, name, title):
    show(page, "device")
    page.get_by_label("Back end").select_option(name)
    expect(page.get_by_test_id("backend")).to_have_text(title)
    show(page, "train")
    press(page, "Train")
    expect(page.get_by_text("Learning…")).to_be_visible()
    wait_past(page, step(page) + 1)
    expect(page.get_by_test_id("loss")).to_have_text(re.compile(r"^([12]\.|3\.[0-4])"))  # from about 4.1
    stop(page)
    show(page, "talk")
    page.get_by_label("Prompt", exact=True).fill("M")
    press(page, "Generate")
    expect(page.get_by_role("button", name="Generate", exact=True)).to_be_enabled()
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_test_id("completion").last).to_have_text(re.compile(r"\w"))
