"""Chromium, static servers and the Python harness, for tests and benchmarks."""

import base64
import contextlib
import functools
import http.server
import os
import shutil
import threading
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SITE = ROOT / "app" / "py" / "chalklm" / "site"
HARNESS = ROOT / "build" / "harness"
SOFTWARE_GPU = ["--enable-unsafe-webgpu", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
NO_CHROMIUM = (
    "The browser tests need Chromium or Chrome. Install one (`apt install chromium`, or "
    "`.venv/bin/playwright install chromium`), or set CHALKLM_CHROMIUM to its path."
)


def launch_chromium(playwright, flags=SOFTWARE_GPU):
    """Chromium from CHALKLM_CHROMIUM, PATH or Playwright's own download, in that order."""
    names = ["chromium", "chromium-browser", "google-chrome", "chrome", playwright.chromium.executable_path]
    setting = os.environ.get("CHALKLM_CHROMIUM")
    path = next(filter(None, map(shutil.which, [setting] if setting else names)), None)
    if path is None:
        raise RuntimeError(NO_CHROMIUM)
    return playwright.chromium.launch(executable_path=path, args=flags)


class _Files(http.server.SimpleHTTPRequestHandler):
    extensions_map = {".js": "text/javascript", ".mjs": "text/javascript"}  # noqa: RUF012

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serve_folder(folder):
    """Serves a folder on loopback as any static host would, and gives its address."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Files, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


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
