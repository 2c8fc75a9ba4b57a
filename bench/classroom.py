"""A school's load on one real server, with SQLite and a folder. The server and this process share two cores."""

import asyncio
import contextlib
import hashlib
import io
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any

import aiohttp
import psutil

from bench.paths import ROOT, SITE, SOURCE

CURVE = [[step * 10, 4.2 / (1 + step / 20)] for step in range(64)]
REPORT = {"state": "training", "backend": "WebGL2", "step": 640, "curve": CURVE, "validation_curve": CURVE[:20]}
REPORT["sample"] = "To be, or not to be. " * 20
PIECE_BYTES = 1 << 17
BOUNDARY = "----ChalkLMFormBoundary7MA4YWxkTrZu0gW"
FORM_START = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="model.zip"\r\n\r\n'.encode()
FORM_END = f"\r\n--{BOUNDARY}--\r\n".encode()
QUIET_SECONDS = 5  # of reports alone, before the uploads and after them


class School:
    def __init__(self, session: aiohttp.ClientSession, secret: str) -> None:
        self.session, self.secret = session, secret
        self.errors: list[str] = []
        self.waits: list[tuple[float, float]] = []  # when each report was due, and how long after that it was answered

    async def fetch(self, method: str, path: str, token: str = "", **options: Any) -> bytes:
        headers = options.pop("headers", {"accept-encoding": "gzip"}) | (
            {"authorization": f"Bearer {token}"} if token else {}
        )
        try:
            async with self.session.request(method, path, headers=headers, raise_for_status=True, **options) as answer:
                return await answer.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            self.errors.append(f"{method} {path}: {error!r:.200}")
            return b"{}"

    async def ask(self, method: str, path: str, token: str = "", **options: Any) -> Any:
        return json.loads(await self.fetch(method, f"/api{path}", token, **options))

    async def load_page(self) -> int:
        """Every file that the page keeps for going offline, six at a time as a browser asks."""
        files = iter(json.loads((SITE / "sw.js").read_text("utf-8").split(" = ", 1)[1].split(";\n", 1)[0])["core"])

        async def lane() -> int:
            return sum([len(await self.fetch("GET", f"/{file}")) for file in files])

        return sum(await asyncio.gather(*(lane() for _ in range(6))))

    async def report(self, token: str, due: float) -> None:
        """A late answer makes the next report late too, and that counts."""
        body = json.dumps(REPORT).encode()
        while True:
            await asyncio.sleep(due - time.monotonic())
            await self.fetch(
                "POST", "/api/me/report", token, data=aiohttp.BytesPayload(body, content_type="application/json")
            )
            self.waits.append((due, time.monotonic() - due))
            due += 1

    async def watch(self, class_id: str) -> None:
        while True:
            await self.fetch("GET", f"/api/classes/{class_id}/board", self.secret)
            await asyncio.sleep(1)

    async def hand_in(self, token: str, model: bytes) -> Any:
        """In pieces, since copying thirty files whole would hold up this process's own reports."""

        async def pieces() -> AsyncIterator[bytes]:
            yield FORM_START
            for start in range(0, len(model), PIECE_BYTES):
                yield model[start : start + PIECE_BYTES]
                await asyncio.sleep(0)
            yield FORM_END

        length = len(FORM_START) + len(model) + len(FORM_END)
        headers = {"content-type": f"multipart/form-data; boundary={BOUNDARY}", "content-length": str(length)}
        return await self.ask("POST", "/checkpoints", token, headers=headers, data=pieces())


async def lesson(address: str, secret: str, pupils: int, models: list[bytes]) -> dict[str, Any]:
    async with aiohttp.ClientSession(
        address, connector=aiohttp.TCPConnector(limit=0), auto_decompress=False
    ) as session:
        school, began = School(session, secret), time.monotonic()
        sizes = await asyncio.gather(*(school.load_page() for _ in models))
        result: dict[str, Any] = {"pages_s": time.monotonic() - began, "page_mb": sizes[0] / 1e6}

        class_id = (await school.ask("POST", "/classes", secret, json={"name": "Load"}))["id"]
        code = (await school.ask("POST", f"/classes/{class_id}/invitation", secret, json={}))["code"]
        joins = ({"code": code, "nickname": f"pupil {number}"} for number in range(pupils))
        tokens = [(await school.ask("POST", "/join", json=joining))["token"] for joining in joins]

        now = time.monotonic()
        tasks = [asyncio.create_task(school.report(token, now + n / pupils)) for n, token in enumerate(tokens)]
        tasks.append(asyncio.create_task(school.watch(class_id)))
        await asyncio.sleep(QUIET_SECONDS)
        began = time.monotonic()
        stored = await asyncio.gather(*map(school.hand_in, tokens, models))
        ended = time.monotonic()
        await asyncio.sleep(QUIET_SECONDS)
        board = await school.ask("GET", f"/classes/{class_id}/board", secret)
        for task in tasks:
            task.cancel()

    if [file.get("sha256") for file in stored] != [hashlib.sha256(model).hexdigest() for model in models]:
        school.errors.append("An upload was not stored whole.")
    if sum(seat["report"] is not None and seat["seen"] < 3 for seat in board) != pupils:
        school.errors.append("The board is behind.")
    during, before = ([w for due, w in school.waits if a <= due < b] for a, b in ((began, ended), (now + 1, began)))
    return result | {
        "upload_mb": len(models[0]) / 1e6,
        "uploads_s": ended - began,
        "reports": len(school.waits),
        "p95_quiet_ms": 1000 * statistics.quantiles(before, n=20)[-1],
        "p95_ms": 1000 * statistics.quantiles(during, n=20)[-1],
        "slowest_ms": 1000 * max(during),
        "errors": len(school.errors),
        "first_errors": school.errors[:5],
    }


def make_models(count: int) -> list[bytes]:
    """Real checkpoints of 20 MB, no two the same."""
    from chalklm.files.checkpoint import Checkpoint, write_checkpoint
    from chalklm.models import GPT, GPTConfig
    from chalklm.tokenisers import CharTokeniser

    config = GPTConfig(vocab_size=1536, context=64, layers=6, heads=4, width=256)
    weights = asyncio.run(GPT(config).initialise(0).read_weights())
    streams = [io.BytesIO() for _ in range(count)]
    for number, stream in enumerate(streams):
        write_checkpoint(stream, Checkpoint(config, CharTokeniser.train(["abc"]), weights, f"model {number}"))
    return [stream.getvalue() for stream in streams]


@contextlib.contextmanager
def serving() -> Iterator[tuple[str, str, psutil.Process]]:
    """A server that asks for logins: its address, the teacher's secret, and its process."""
    with tempfile.TemporaryDirectory(prefix="chalklm-bench-") as folder:
        options = ["--no-browser", "--port", "0", "--data-dir", folder, "--public-url", "http://localhost/"]
        command, environment = [sys.executable, str(ROOT / "server.py"), *options], {"PYTHONPATH": str(SOURCE)}
        with open(f"{folder}/log", "w+", encoding="utf-8") as log, open(log.name, encoding="utf-8") as reader:
            process, printed = subprocess.Popen(command, stderr=log, env=os.environ | environment), ""
            try:
                while not (found := re.search(r"(http\S+)#teach\?secret=(\w+)\n", printed := printed + reader.read())):
                    if process.poll() is not None:
                        sys.exit(printed)
                    time.sleep(0.1)
                yield found[1], found[2], psutil.Process(process.pid)
            finally:
                process.terminate()
                process.wait()


async def measure(
    address: str, secret: str, server: psutil.Process, pupils: int, models: list[bytes]
) -> dict[str, Any]:
    running, peak = asyncio.create_task(lesson(address, secret, pupils, models)), 0
    while not running.done():
        peak = max(peak, server.memory_info().rss)
        await asyncio.sleep(0.02)
    return running.result() | {"server_mb": peak / 1e6}


def main(pupils: int, uploads: int) -> dict[str, Any]:
    if sys.platform != "darwin":  # which cannot hold a process to its cores
        psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:2])
    sys.path.insert(0, str(SOURCE))
    models = make_models(uploads)
    with serving() as server:
        return asyncio.run(measure(*server, pupils, models))


if __name__ == "__main__":
    print(json.dumps(main(**json.loads(sys.argv[1]))))
