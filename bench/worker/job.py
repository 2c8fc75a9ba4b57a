"""What a function in the worker is handed, and the call that the page makes to reach it."""

import asyncio
import importlib
import io
import json
import sys
import time
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from pyodide.code import eval_code_async
from pyodide.ffi import to_js

from bench.contenders import CONTENDERS, Contender
from bench.report import Result
from bench.sizes import SIZES
from chalklm.backends import Backend, open_backend
from chalklm.backends.webgpu import WebGPUBackend
from chalklm.backends.webgpu.choices import Choices
from chalklm.data import Text, build_corpus, read_files, texts_of
from chalklm.devices.choosing import Chooser
from chalklm.models import GPT
from chalklm.tokenisers import CharTokeniser
from chalklm.training.presets import PRESETS, plan_run
from chalklm.training.run import Run

PRECISIONS = {None: "auto", False: "f32", True: "mixed"}
KERNEL_CHOICES = set(asdict(Choices()))


@dataclass
class Job:
    """`host` holds the bridges' openers. `changes` come from the command line, and beat a suite's own."""

    host: Any
    contender: Contender
    changes: Mapping[str, Any]
    tuned: Mapping[str, Any] = field(default_factory=dict)  # what an earlier case's tuner chose, and then this one's
    began: float = field(default_factory=time.perf_counter)
    _backend: Backend | None = None

    async def backend(self, first_visit: bool = False) -> Backend:
        """The contender's back end, opened on first use. It is tuned, or else checked and guessed as the page does."""
        if self._backend is None:
            api = self.contender.api
            bridge = await self.host.openWebGPU(self.contender.plain) if api == "webgpu" else None
            bridge = await self.host.openWebGL() if api == "webgl" else bridge
            bridge = await self.host.openWasm(self.contender.threads) if api == "wasm" else bridge
            self._backend = backend = await open_backend(api, bridge)
            if isinstance(backend, WebGPUBackend) and not self.contender.matrices:  # as in a browser with no flag
                backend.device.adapter = replace(backend.device.adapter, matrix_threads=0)
            if not first_visit:
                backend.restore_choices(self.tuned)
                await backend.tune()
                self.tuned = backend.choices()
            elif not await (chooser := Chooser(lambda _: asyncio.sleep(0, backend), {}, quick=True)).choose([api]):
                raise RuntimeError(chooser.attempts)
            if isinstance(backend, WebGPUBackend):
                forced = {name: self.changes[name] for name in KERNEL_CHOICES & self.changes.keys()}
                backend.chosen = replace(backend.chosen, **forced)
        return self._backend

    async def run(self, size: str, recipe: str = "default", text: str = "shakespeare", **changes: Any) -> Run:
        """A new run as the page would set it up, but for `changes` to fields of the configuration or the settings."""
        dataset = read_files([(f"{text}.txt", Path(f"{text}.txt").read_bytes())])
        documents = dataset.documents
        tokeniser = CharTokeniser.train(texts_of(documents))
        shape = {name: value for name, value in asdict(SIZES[size]).items() if name != "vocab_size"}
        wanted = {**shape, "precision": PRECISIONS[self.contender.mixed], **changes, **self.changes}
        vocabulary = wanted.pop("vocab_size", tokeniser.size)
        wanted = {name: wanted[name] for name in wanted.keys() - KERNEL_CHOICES}
        config, settings = plan_run(size if size in PRESETS else "tiny", recipe, vocabulary, wanted, dataset.characters)
        corpus = build_corpus(documents, tokeniser, context=config.context)
        run = Run(GPT(config), tokeniser, backend=await self.backend())
        return run.begin(Text(text, documents), corpus, settings).initialise()


class Printer(io.StringIO):
    """Sends each finished line to the page at once."""

    def __init__(self, host: Any) -> None:
        super().__init__()
        self.host, self.pending = host, ""

    def write(self, text: str) -> int:
        lines, newline, self.pending = (self.pending + text).rpartition("\n")
        if newline:
            self.host.post(json.dumps({"event": "print", "data": lines + newline}), to_js([]))
        return len(text)


async def call(host: Any, function: str, contender: str, changes: list[Any], tuned: Result, arguments: Result) -> Any:
    """Awaits "module:function". A number in its result that is not finite becomes None."""
    module, name = function.split(":")
    job = Job(host, CONTENDERS[contender], dict(changes), tuned)
    with redirect_stdout(printer := Printer(host)), redirect_stderr(printer):
        result = await getattr(importlib.import_module(module), name)(job, **arguments)
    return json.loads(json.dumps({**result, "tuned": job.tuned}, default=float), parse_constant=lambda _: None)


async def run_script(job: Job, source: str, argv: list[str]) -> Result:
    """Runs a user's file, which sees `job`, `host` and `backend`. Whatever it puts in `result` is recorded."""
    sys.argv = argv
    Path(argv[0]).write_text(source, encoding="utf-8")  # so that a traceback can quote it
    result: Result = {}
    names = {"__name__": "__main__", "job": job, "host": job.host, "backend": await job.backend(), "result": result}
    await eval_code_async(source, names, filename=argv[0], return_mode="none")
    return dict(names["result"])
