"""Runs ChalkLM's server in a process of its own."""

import contextlib
import os
import socket
import subprocess
import sys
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
