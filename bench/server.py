"""A loopback server that hands pages their files and jobs, and takes their messages."""

import json
import mimetypes
import queue
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

MEDIA_TYPES = mimetypes.MimeTypes()  # Python's own table, not the system's


@dataclass
class Case:
    """A job for one page, and the messages that the page posts back."""

    job: dict[str, Any]
    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    messages: queue.Queue[dict[str, Any]] = field(default_factory=queue.Queue)


class Server(ThreadingHTTPServer):
    """Serves each folder under its prefix; the first prefix that fits wins."""

    request_queue_size = 64

    def __init__(self, folders: Mapping[str, Path]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folders = folders
        self.cases: dict[str, Case] = {}
        self.sent: list[tuple[str, int]] = []  # the path and the size of every body
        self.url = f"http://127.0.0.1:{self.server_port}"

    def find(self, path: str) -> Path | None:
        """The file that an address names, if there is one."""
        prefix = next(prefix for prefix in self.folders if path.startswith(prefix))
        folder = self.folders[prefix].resolve()
        file = (folder / (path.removeprefix(prefix) or "index.html")).resolve()
        return file if file.is_relative_to(folder) and file.is_file() else None


class Handler(BaseHTTPRequestHandler):
    """GET /case/NAME gives a job and POST takes a message; all else is a file."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_GET(self) -> None:
        path = unquote(urlsplit(self.path).path)
        if case := self.server.cases.get(path.removeprefix("/case/")):
            self.answer(HTTPStatus.OK, json.dumps(case.job).encode())
        elif file := self.server.find(path):
            self.send_file(path, file)
        else:
            self.answer(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.cases[self.path.removeprefix("/case/")].messages.put(message)
        self.answer(HTTPStatus.OK)

    def send_file(self, path: str, file: Path) -> None:
        """Sends a file as a static host would: revalidated by tag, and compressed if the build did that."""
        headers = {
            "Content-Type": MEDIA_TYPES.guess_type(file.name)[0] or "application/octet-stream",
            "Cache-Control": "no-cache",
            "ETag": f'"{file.stat().st_mtime_ns}"',
            "Cross-Origin-Embedder-Policy": "credentialless",
            "Cross-Origin-Opener-Policy": "same-origin",
        }
        if (policy := file.with_name("policy.txt")).is_file():  # the real page, which runs as under `chalklm serve`
            headers["Content-Security-Policy"] = policy.read_text("ascii")
        if self.headers["If-None-Match"] == headers["ETag"]:
            return self.answer(HTTPStatus.NOT_MODIFIED, b"", headers)
        if (compressed := file.with_name(f"{file.name}.br")).is_file():
            file, headers["Content-Encoding"] = compressed, "br"
        body = file.read_bytes()
        self.server.sent.append((path, len(body)))
        self.answer(HTTPStatus.OK, body, headers)

    def answer(self, status: HTTPStatus, body: bytes = b"", headers: Mapping[str, str] | None = None) -> None:
        self.send_response(status)
        self.send_header("Access-Control-Allow-Origin", "*")  # the sandboxed worker has a null origin
        self.send_header("Content-Length", str(len(body)))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):  # a browser is closed as soon as its result is in
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""


@contextmanager
def serving(folders: Mapping[str, Path]) -> Iterator[Server]:
    """Runs a server on a free port."""
    with Server(folders) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
