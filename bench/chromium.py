"""Starts and stops a headless Chromium."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bench.errors import BenchError

NAMES = (
    "chromium-headless-shell",  # first, since it opens a page for seconds less
    "chromium",
    "chromium-browser",
    "google-chrome",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "C:/Program Files/Google/Chrome/Application/chrome.exe",
)
COMMON_FLAGS = ("--headless", "--no-first-run", "--disable-background-networking")
SOFTWARE_FLAGS = (
    "--enable-unsafe-webgpu",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
)
NO_GPU_FLAGS = ("--disable-gpu", "--disable-software-rasterizer")
GPU_FLAGS = ("--enable-unsafe-webgpu", "--ignore-gpu-blocklist", "--enable-gpu")
LINUX_GPU_FLAGS = (
    "--enable-features=Vulkan",
    "--use-angle=vulkan",
    "--disable-vulkan-surface",
    "--enable-dawn-features=vulkan_enable_f16_on_nvidia",
)


def find_chromium(given: str | None) -> str:
    """The program given, else the one in CHALKLM_CHROMIUM, else the first that is installed."""
    chosen = given or os.environ.get("CHALKLM_CHROMIUM")
    for name in [chosen] if chosen else NAMES:
        if found := shutil.which(name):
            return found
    raise BenchError("Chromium was not found. Install it or Chrome, or set CHALKLM_CHROMIUM to its path.")


def adapter_flags(software: bool) -> list[str]:
    """The flags that give pages SwiftShader, or the real GPU."""
    if software:
        return list(SOFTWARE_FLAGS)
    return [*GPU_FLAGS, *(LINUX_GPU_FLAGS if sys.platform == "linux" else ())]


@contextmanager
def open_page(program: str, flags: Sequence[str], url: str, profile: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Keeps a browser open on one address. Its own messages go to `browser.log` in the profile."""
    command = [program, *COMMON_FLAGS, *flags, f"--user-data-dir={profile}"]
    if sys.platform == "linux" and os.geteuid() == 0:
        command.append("--no-sandbox")  # Chromium refuses to start as root with its sandbox
    with (profile / "browser.log").open("wb") as log:
        command += ["--enable-logging=stderr", url]
        # The driver's own cache of shaders goes in the profile too, so that a first visit really is one.
        caches = dict.fromkeys(("__GL_SHADER_DISK_CACHE_PATH", "MESA_SHADER_CACHE_DIR"), str(profile))
        browser = subprocess.Popen(command, env=os.environ | caches, stdout=log, stderr=log, start_new_session=True)
        try:
            yield browser
        finally:
            _end(browser)


def _end(browser: subprocess.Popen[bytes]) -> None:
    """Ends the browser's whole process group, since the program may be a script and its GPU process may hang."""
    if sys.platform == "win32":
        browser.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(browser.pid, signal.SIGKILL)
    browser.wait()


def last_words(profile: Path) -> str:
    """The end of the browser's log, which holds its pages' console messages too."""
    lines = (profile / "browser.log").read_text(encoding="utf-8", errors="replace").splitlines()
    return "\n".join([line[:300] for line in lines if "dbus" not in line][-6:])
