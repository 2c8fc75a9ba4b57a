"""Gets the programs that the tests need beside Python's packages, and prints Chromium's path. It runs in .venv."""

import os
import subprocess
import sys

import wgpu
from playwright.sync_api import sync_playwright

from bench.chromium import find_chromium
from bench.errors import BenchError

NO_CHROMIUM = """Chromium could not be downloaded, or lacks system libraries. Install it or Chrome yourself.
On Debian: sudo apt install chromium-headless-shell"""
NO_ADAPTER = """The tests need a GPU, or a Vulkan driver that does without one.
On Debian and Ubuntu: sudo apt install mesa-vulkan-drivers"""


def chromium() -> str:
    """The one that is installed, or else Playwright's."""
    try:
        return find_chromium(None)
    except BenchError:
        if chosen := os.environ.get("CHALKLM_CHROMIUM"):
            sys.exit(f"CHALKLM_CHROMIUM names {chosen}, which is not a program. Correct it, or unset it.")
    download = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    if subprocess.run(download, stdout=sys.stderr).returncode:
        sys.exit(NO_CHROMIUM)
    with sync_playwright() as playwright:
        path = playwright.chromium.executable_path
    if sys.platform == "linux" and subprocess.run([path, "--version"], stdout=sys.stderr).returncode:
        sys.exit(NO_CHROMIUM)
    return path


if __name__ == "__main__":
    if not wgpu.gpu.enumerate_adapters_sync():
        sys.exit(NO_ADAPTER)
    print(chromium())
