"""Chooses a back end: the first fast GPU that computes rightly, or else whatever is fastest."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from chalklm.backends import Backend, BackendError
from chalklm.devices.kernels import measure_speed, wrong_kernels

PATIENCE_SECONDS = 60  # for a GPU's driver to answer
CLEAR_LEAD = 2e11  # FLOP/s. Few processors reach this, so a GPU that does is taken with no more timing
Outcome = Literal["chosen", "absent", "wrong", "failed", "slower", "lost"]
Opener = Callable[[str], Awaitable[Backend]]


@dataclass(frozen=True)
class Findings:
    """What is worth remembering about one adapter. Only a check that passed is remembered."""

    flops: float
    kernels: dict[str, Any] = field(default_factory=dict)
    checked: bool = False
    guessed: bool = False  # whether tuning may yet find better kernels


@dataclass
class Attempt:
    name: str
    outcome: Outcome
    description: str = ""
    detail: str = ""  # the kernels that were wrong, or the error
    flops: float | None = None


class Chooser:
    """`known` holds findings by the back end's description: those of earlier visits, and then of this one.

    A `quick` one guesses the kernels for a new adapter, and leaves the tuning to `tuned_findings`.
    """

    def __init__(self, opener: Opener, known: Mapping[str, Findings], quick: bool = False) -> None:
        self.opener, self.known, self.quick = opener, dict(known), quick
        self.attempts: list[Attempt] = []
        self._checks: dict[Backend, asyncio.Future[list[str]]] = {}

    async def choose(self, names: Sequence[str]) -> Backend | None:
        """The best of these, which are in order of preference. `attempts` tells what became of each."""
        waiting: list[tuple[Backend, Attempt]] = []
        for name in names:
            if name == "webgl" and any(not backend.software for backend, _ in waiting):
                continue  # it is a slower way to the same GPU
            self.attempts.append(attempt := Attempt(name, "slower"))
            backend = await self._open(attempt)
            if backend is None or not await self._survives(attempt, self._measure(backend, attempt)):
                continue
            if backend.software or self.known[backend.description].flops < CLEAR_LEAD:
                waiting.append((backend, attempt))
            elif await self._passes(backend, attempt):
                return backend
        for backend, attempt in sorted(waiting, key=lambda pair: -self.known[pair[0].description].flops):
            if await self._passes(backend, attempt):
                return backend
        return None

    async def _open(self, attempt: Attempt) -> Backend | None:
        try:
            backend = await asyncio.wait_for(self.opener(attempt.name), PATIENCE_SECONDS)
        except Exception as error:  # a browser may also throw, rather than say that it has none
            attempt.outcome, attempt.detail = "absent" if isinstance(error, BackendError) else "failed", _cause(error)
            return None
        attempt.description = backend.description
        return backend

    async def _measure(self, backend: Backend, attempt: Attempt) -> None:
        async def measure() -> float:
            """A real GPU is likely to be chosen, so its check is compiled alongside."""
            return await measure_speed(backend, None if backend.software else self._check(backend))

        findings = self.known.get(backend.description)
        if findings is None or (findings.kernels and not backend.restore_choices(findings.kernels)):
            if not self.quick:
                await backend.tune()
            flops = await (backend.guess(measure) if self.quick else measure())
            guessed = self.quick and backend.untuned_twin() is not None
            findings = self.known[backend.description] = Findings(flops, backend.choices(), guessed=guessed)
        attempt.flops = findings.flops

    def _check(self, backend: Backend) -> "asyncio.Future[list[str]]":
        if backend not in self._checks:
            self._checks[backend] = asyncio.ensure_future(wrong_kernels(backend))
        return self._checks[backend]

    async def _passes(self, backend: Backend, attempt: Attempt) -> bool:
        findings = self.known[backend.description]

        async def check() -> None:
            if backend.name != "numpy" and not findings.checked and (wrong := await self._check(backend)):
                attempt.outcome, attempt.detail = "wrong", ", ".join(wrong)
            else:
                attempt.outcome = "chosen"
                self.known[backend.description] = replace(findings, checked=True)

        return await self._survives(attempt, check()) and attempt.outcome == "chosen"

    async def _survives(self, attempt: Attempt, work: Awaitable[None]) -> bool:
        try:
            await asyncio.wait_for(work, PATIENCE_SECONDS)
        except Exception as error:  # whatever a driver does, the next back end gets its turn
            attempt.outcome, attempt.detail = "failed", _cause(error)
            return False
        return True


async def tuned_findings(backend: Backend) -> Findings | None:
    """For the next visit: this back end keeps its kernels, since a run that changed them would round differently."""
    if (twin := backend.untuned_twin()) is None:
        return None
    await twin.tune()
    return None if await wrong_kernels(twin) else Findings(await measure_speed(twin), twin.choices(), checked=True)


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"It gave no answer in {PATIENCE_SECONDS} seconds."
    return " ".join(str(error).split())[:400]
