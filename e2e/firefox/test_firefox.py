"""Stock Firefox, on each back end that it can offer without a GPU. Playwright cannot drive it, so visit.js does."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from bench.paths import SITE
from bench.server import Case, serving
from e2e.driving import ENDLESS

TITLES = {"numpy": "NumPy", "webgl": "WebGL2", "webgpu": "WebGPU"}
PATIENCE_SECONDS = 300
PREFERENCES = {
    "dom.webgpu.enabled": True,
    "gfx.webgpu.ignore-blocklist": True,
    "webgl.force-enabled": True,
    "dom.disable_open_during_load": False,  # the visit opens a tab, to hide its own
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "datareporting.policy.dataSubmissionEnabled": False,
    "network.dns.disabled": True,  # so that its own services are not called
    "network.proxy.type": 0,
}


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"This test needs {names[0]} on PATH: `apt install firefox-esr xvfb mesa-vulkan-drivers`."
    return found


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def firefox(address, profile):
    """It has no WebGL without a display, so on Linux Xvfb gives it one."""
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    with contextlib.ExitStack() as stack:
        variables = dict(os.environ)
        if sys.platform == "linux":
            screen = stack.enter_context(running(program("Xvfb"), "-displayfd", "1", stdout=subprocess.PIPE, text=True))
            variables["DISPLAY"] = f":{screen.stdout.readline().strip()}"
        with running(program("firefox-esr", "firefox"), "--no-remote", "--profile", profile, address, env=variables):
            yield


def test_firefox_trains_and_generates_on_each_back_end(built, tmp_path):
    case = Case({"address": f"/?{ENDLESS}&backend=numpy&lang=en", "titles": TITLES})
    with serving({"/test/": Path(__file__).parent, "/": SITE}) as server:
        server.cases[case.name] = case
        with firefox(f"{server.url}/test/visit.html?{case.name}", tmp_path):
            for name, title in TITLES.items():
                seen = case.messages.get(timeout=PATIENCE_SECONDS)
                print(seen, flush=True)
                assert "error" not in seen
                assert seen["device"].startswith(title)
                assert seen["last"] < seen["first"]
                assert seen["text"]
                assert name != "numpy" or seen["hidden"] > 100
