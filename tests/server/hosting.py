"""Real servers on loopback, and callers of their API."""

import asyncio
import contextlib
import functools
import io
import itertools
import os
import re
import secrets
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import httpx

from chalklm.files.checkpoint import Checkpoint, write_checkpoint
from chalklm.training.run import Run
from tests.small import TOKENISER, small_model

ROOT = Path(__file__).parents[2]
PUBLIC = "http://school.test/"  # never looked up: it only makes a loopback server ask for logins
PATIENCE = 120


class Server:
    """`python server.py`. What it prints is in `log`."""

    def __init__(self, folder, *options, wrapper=(), environment=None):
        folder.mkdir(exist_ok=True)
        self._log = folder / f"{secrets.token_hex(4)}.log"
        command = [*wrapper, sys.executable, ROOT / "server.py", "--no-browser", "--port", "0", *options]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("CHALKLM_")}
        environment = inherited | {"PYTHONPATH": str(ROOT / "app" / "py")} | (environment or {})
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(list(map(str, command)), stderr=log, env=environment)

    def __enter__(self):
        return self

    def __exit__(self, *problem):
        self.process.terminate()
        self.process.wait()
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return self._log.read_text("utf-8")

    @functools.cached_property
    def address(self):
        until(lambda: "ChalkLM is at" in self.log or self.process.poll() is not None)
        found = re.search(r"is at (\S+)/ ", self.log)
        assert found, self.log
        return httpx.URL(found[1])

    @property
    def secret(self):
        return self.address and re.search(r"secret=(\w+)", self.log)[1]


class InTurn(httpx.HTTPTransport):
    """Sends each request to the next server, as a proxy would."""

    def __init__(self, servers):
        super().__init__(verify=False)
        self._ports = itertools.cycle([server.address.port for server in servers])

    def handle_request(self, request):
        request.url = request.url.copy_with(port=next(self._ports))
        return super().handle_request(request)


class Caller(httpx.Client):
    def __init__(self, servers, token=None):
        # Each has an address of its own, so that one test's wrong codes do not count against another.
        headers = {"x-forwarded-for": "10.{}.{}.{}".format(*secrets.token_bytes(3))}
        headers |= {"authorization": f"Bearer {token}"} if token else {}
        address = servers[0].address.join("/api")
        super().__init__(base_url=address, transport=InTurn(servers), headers=headers, timeout=PATIENCE)
        self.servers, self.token = servers, token

    def ask(self, method, path, json=None, **options):
        """The JSON of an answer that must be a success."""
        answer = self.request(method, path, json=json, **options)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def upload(self, content, name="model.zip", to="/checkpoints", **parameters):
        return self.ask("POST", to, files={"file": (name, content)}, params=parameters)

    def begin_upload(self, length, start=b"", to="/checkpoints"):
        """An open connection on which only the start of an upload has been sent."""
        address = self.servers[0].address
        lines = [f"POST /api{to} HTTP/1.1", f"Host: {address.host}", f"Authorization: Bearer {self.token}"]
        lines += ["Content-Type: multipart/form-data; boundary=edge", f"Content-Length: {length}", "", "--edge"]
        lines += ['Content-Disposition: form-data; name="file"; filename="model.zip"', "", ""]
        connection = socket.create_connection((address.host, address.port), PATIENCE)
        connection.sendall("\r\n".join(lines).encode() + start)
        return connection


class Room:
    """A class with joining open."""

    def __init__(self, teacher, name="7B"):
        self.teacher = teacher
        self.id = teacher.ask("POST", "/classes", {"name": name})["id"]
        self.path = f"/classes/{self.id}"
        self.code = teacher.ask("POST", f"{self.path}/invitation", {})["code"]

    def join(self, nickname):
        welcome = Caller(self.teacher.servers).ask("POST", "/join", {"code": self.code, "nickname": nickname})
        pupil = Caller(self.teacher.servers, welcome["token"])
        pupil.id, pupil.code = welcome["membership"]["pupil_id"], welcome["personal_code"]
        return pupil

    def board(self, **parameters):
        return {seat["nickname"]: seat for seat in self.teacher.ask("GET", f"{self.path}/board", params=parameters)}


@functools.cache
def _small_checkpoint():
    stream = io.BytesIO()
    write_checkpoint(stream, asyncio.run(Checkpoint.of(Run(small_model(), TOKENISER, "rhyme"))))
    return stream.getvalue()


def checkpoint(padding=16, content=None):
    """A valid one unlike any other, with `padding` random bytes in it."""
    stream = io.BytesIO(_small_checkpoint())
    with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED if content else zipfile.ZIP_STORED) as archive:
        archive.writestr("padding", content or os.urandom(padding))
    return stream.getvalue()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while True:
        with contextlib.suppress(httpx.ConnectError):
            if result := condition():
                return result
        assert time.monotonic() < deadline
        time.sleep(0.05)
