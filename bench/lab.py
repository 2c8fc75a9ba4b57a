"""What a suite works with: it runs cases, each in a fresh browser or process with a time limit."""

import json
import queue
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

from bench import chromium
from bench.contenders import CONTENDERS
from bench.errors import BenchError
from bench.options import Options
from bench.paths import ROOT, SITE, worker_files
from bench.report import Report, Result
from bench.server import Case, Server
from bench.sizes import SIZES

SOFTWARE_PATIENCE = 10  # how many times longer a case may take on a software adapter


@contextmanager
def new_profile() -> Iterator[Path]:
    """A browser profile with nothing cached."""
    with tempfile.TemporaryDirectory(prefix="chalklm-bench-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


class Lab:
    """A failed case gives a result that holds "error", and the suite carries on."""

    tuned: ClassVar[dict[object, Result]] = {}  # each kind of device is tuned once in a run, as the page does it

    def __init__(self, options: Options, server: Server, report: Report) -> None:
        self.options, self.server, self.report = options, server, report
        self.chromium = chromium.find_chromium(options.chromium)
        self.unfit: dict[str, str] = {}  # graphics APIs with no usable adapter, and why

    def sizes(self, *usual: str) -> list[str]:
        """The sizes on the command line, or else the suite's own."""
        return self.options.sizes or list(usual)

    def contenders(self, *usual: str) -> list[str]:
        """The contenders on the command line that are of a library which the suite measures, or else its own."""
        libraries = {CONTENDERS[name].library for name in usual}
        return [name for name in self.options.contenders or usual if CONTENDERS[name].library in libraries]

    def steps(self, usual: int) -> int:
        """The length of a run on the command line, or else the suite's own."""
        return int(dict(self.options.changes).get("steps", usual))

    def texts(self) -> dict[str, Path]:
        """The files in the folder of texts by their stems, and the page's starter texts as starter-NAME."""
        starters = json.loads((SITE / "datasets.json").read_bytes())
        given = {path.stem: path for path in self.options.texts.glob("*.txt")}
        return given | {f"starter-{starter['name']}": SITE / starter["url"] for starter in starters}

    def text(self, name: str) -> Path:
        if name not in (texts := self.texts()):
            raise BenchError(f"{name}.txt is not in {self.options.texts}: name its folder with --texts.")
        return texts[name].resolve()

    def measure(self, measure: str, contender: str, size: str, *, timeout: float, **arguments: Any) -> Result:
        """One of the measures that several libraries offer under one name, on Tiny Shakespeare."""
        label, mode = f"{size} {contender}", CONTENDERS[contender]
        arguments = {"size": size, "seconds": self.options.seconds, **arguments}
        if mode.library == "ours":
            return self.ours(label, f"bench.worker.measures:{measure}", contender, timeout=timeout, **arguments)
        job = {**arguments, "size": asdict(SIZES[size]), "text": str(self.text("shakespeare"))}
        if mode.library == "pytorch":
            job |= {"device": "cpu" if self.options.software else mode.api, "threads": mode.threads}
            job |= {"products": mode.products, "compiled": mode.compiled}
            return self.case(label, lambda: self.python(f"bench.pytorch.{measure}", job, timeout))
        job |= {"measure": measure, "mixed": mode.mixed, "text": "/texts/shakespeare.txt"}
        job |= {"software": True} if mode.no_gpu else {}
        return self.case(label, lambda: self.page("peer", mode.api, job, timeout))

    def ours(
        self,
        label: str,
        function: str,
        contender: str = "ours-default",
        *,
        timeout: float,
        texts: Sequence[str] = ("shakespeare",),
        flags: Sequence[str] = (),
        digest: Callable[[Result], Result] = dict,
        **arguments: Any,
    ) -> Result:
        """Awaits "module:function" in the page's worker, with a `bench.worker.job.Job` and the arguments.

        Any module of bench/ will do, the suite's own too. `digest` turns its result into the one to report.
        """
        files = worker_files() | {f"{name}.txt": self.text(name).read_text(encoding="utf-8") for name in texts}
        call = {"function": function, "contender": contender, "changes": self.options.changes, "arguments": arguments}
        mode = CONTENDERS[contender]
        device = mode.api, mode.plain, mode.matrices
        job = {"files": files, "call": call | {"tuned": self.tuned.get(device, {})}}

        def work() -> Result:
            result = self.page("ours", mode.api, job, timeout, flags=flags)
            self.tuned[device] = result.pop("tuned", self.tuned.get(device, {}))
            return result if "error" in result else digest(result)

        return self.case(label, work)

    def case(self, label: str, work: Callable[[], Result]) -> Result:
        """Does and reports a piece of work, unless --only leaves it out, which gives an empty result."""
        if self.options.only and not any(part in label for part in self.options.only):
            return {}
        began = time.monotonic()
        result = work()
        self.report.case(label, result, time.monotonic() - began)
        return result

    def page(
        self, name: str, api: str, job: Result, timeout: float, flags: Sequence[str] = (), profile: Path | None = None
    ) -> Result:
        """Opens bench/web/NAME.html on a job, passes on what it prints, and gives what it posts back."""
        if api in self.unfit:
            return {"error": self.unfit[api]}
        case = Case({"api": api, "software": self.options.software, **job})
        self.server.cases[case.name] = case
        url = f"{self.server.url}/bench/{name}.html?case={case.name}"
        graphics = chromium.adapter_flags(case.job["software"]) if api.startswith("web") else chromium.NO_GPU_FLAGS
        flags = [*graphics, *flags]
        deadline = time.monotonic() + (limit := self._limit(timeout))
        with new_profile() as fresh, chromium.open_page(self.chromium, flags, url, profile or fresh) as browser:
            while browser.poll() is None and time.monotonic() < deadline:
                try:
                    message = case.messages.get(timeout=0.2)
                except queue.Empty:
                    continue
                if "unfit" in message:  # no later case on this API would fare better
                    self.unfit[api] = message["unfit"]
                    return {"error": message["unfit"]}
                if "result" in message:
                    return dict(message["result"])
                print(message["print"], end="")
            cause = f"no result within {limit:g} s" if browser.poll() is None else "the browser ended"
            return {"error": f"{cause}. The browser's last words:\n{chromium.last_words(profile or fresh)}"}

    def python(self, module: str, job: Result, timeout: float) -> Result:
        """Runs a module in a process of its own, with the job as its argument."""
        command = [sys.executable, "-m", module, json.dumps(job)]
        try:
            done = subprocess.run(command, cwd=ROOT, capture_output=True, timeout=self._limit(timeout))
        except subprocess.TimeoutExpired as expired:
            return {"error": f"no result within {expired.timeout:g} s"}
        if done.returncode:
            return {"error": done.stderr.decode(errors="replace")[-1500:]}
        return dict(json.loads(done.stdout.splitlines()[-1]))

    def _limit(self, timeout: float) -> float:
        return self.options.timeout or timeout * (SOFTWARE_PATIENCE if self.options.software else 1)
