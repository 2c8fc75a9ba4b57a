"""Servers on loopback: ChalkLM's own, a static host, and one that only listens."""

import contextlib
import functools
import http.server
import os
import socket
import subprocess
import sys
import threading
import time

import httpx

from bench.paths import ROOT, SOURCE
from e2e.browser import TIMEOUT_MS


@contextlib.contextmanager
def running_server(*options, command=(sys.executable, ROOT / "server.py"), env=None, cwd=None):
    """Gives its address, once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = env or os.environ | {"PYTHONPATH": str(SOURCE)}
    with subprocess.Popen([*command, "--no-browser", "--port", str(port), *options], env=env, cwd=cwd) as process:
        try:
            yield wait_until_healthy(f"http://127.0.0.1:{port}", process)
        finally:
            process.terminate()


def wait_until_healthy(address, process):
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while process.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(f"{address}/api/health", trust_env=False).raise_for_status()
            return address
        except httpx.TransportError:
            time.sleep(0.1)
    raise RuntimeError("The server did not start.")


class _Files(http.server.SimpleHTTPRequestHandler):
    extensions_map = {".js": "text/javascript", ".mjs": "text/javascript"}  # noqa: RUF012

    def log_message(self, *_):
        pass


def serve_folder(folder):
    """Serves a folder as any static host would, and gives its address."""
    return serving(functools.partial(_Files, directory=folder))


def listening(heard):
    """Notes each path that it is asked for, and tells any origin that there is no such thing."""

    class Listener(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.path)
            self.send_response(404)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()

    return serving(Listener)


@contextlib.contextmanager
def serving(handler):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
