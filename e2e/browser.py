"""Chromium, and the harness that runs any Python in it."""

import base64
import os

from bench.chromium import SOFTWARE_FLAGS, find_chromium
from bench.paths import ROOT

TIMEOUT_MS = int(os.environ.get("CHALKLM_TEST_SECONDS", 120)) * 1000  # a software GPU on a busy machine
HARNESS = ROOT / "build" / "harness"
# These change what a page costs, not what it does.
THRIFT = [
    # Left to itself, Chromium draws the page through SwiftShader too.
    "--disable-gpu-compositing",
    "--disable-gpu-rasterization",
    "--disable-accelerated-2d-canvas",
    # Optimising Pyodide at length does not pay in a worker that lives for seconds.
    "--js-flags=--no-wasm-inlining --no-wasm-loop-unrolling --no-wasm-loop-peeling",
    # Dawn then clears workgroup memory in a loop. SwiftShader would compile a store for every number in it.
    "--disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension",
]


def launch_chromium(playwright, flags=SOFTWARE_FLAGS):
    return playwright.chromium.launch(executable_path=find_chromium(None), args=[*flags, *THRIFT])


class Harness:
    """Python in the product's sandboxed worker. e2e/harness/harness.py says what the source can use."""

    def __init__(self, page, address):
        self.page = page
        page.on("console", lambda message: print(message.text))
        page.goto(address)
        page.evaluate("harness.connection.ready")

    def run(self, source, files=None, argument=None):
        """The source's last expression, as JSON values. `files` maps names to text or bytes."""
        encoded = {
            name: base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
            for name, content in (files or {}).items()
        }
        script = """([source, files, argument]) => {
            for (const name in files) files[name] = Uint8Array.from(atob(files[name]), (c) => c.charCodeAt(0));
            return harness.run(source, files, argument);
        }"""
        return self.page.evaluate(script, [source, encoded, argument])
