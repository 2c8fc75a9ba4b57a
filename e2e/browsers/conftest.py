"""WebKitGTK and stock Firefox. Playwright drives only its own builds of them, so these go through WebDriver."""

import contextlib
import os
import shutil
import subprocess
import sys

import pytest
from selenium import webdriver

from e2e.browser import TIMEOUT_MS

FIREFOX_PREFERENCES = {
    "dom.webgpu.enabled": True,
    "gfx.webgpu.ignore-blocklist": True,
    "webgl.force-enabled": True,
    "network.dns.disabled": True,  # so that its own services are not called
    "network.proxy.type": 0,
}


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"This test needs {names[0]} on PATH. `.ci/run` shows what to install."
    return found


def firefox(environment):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"), env=environment))


def webkit(environment):
    """Its language is `C`, which is no language tag, as on a Linux machine with no locale."""
    options = webdriver.WebKitGTKOptions()
    options.add_argument("--automation")
    options.add_argument("--features=+AllowWebGLInWorkers")  # which Safari has on
    service = webdriver.WebKitGTKService(program("WebKitWebDriver"), env=environment | {"LC_ALL": "C.UTF-8"})
    return webdriver.WebKitGTK(options, service)


@contextlib.contextmanager
def screen():
    """Neither has WebGL without a display, so on Linux Xvfb gives them one."""
    if sys.platform != "linux":
        yield {}
        return
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x1024x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as xvfb:
        try:
            yield {"DISPLAY": f":{xvfb.stdout.readline().strip()}"}
        finally:
            xvfb.terminate()


@pytest.fixture(scope="module", params=[webkit, firefox])
def driver(request):
    with screen() as display, request.param(os.environ | display) as started:
        started.set_script_timeout(TIMEOUT_MS / 1000)
        started.set_window_size(1200, 1000)
        yield started
