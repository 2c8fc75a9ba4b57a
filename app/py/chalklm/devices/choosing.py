"""Chooses a back end: the first real GPU that computes rightly, or else whatever is fastest on the processor."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from chalklm.backends import Backend, BackendError
from chalklm.devices.kernels import measure_speed, wrong_kernels

PATIENCE_SECONDS = 60  # for a GPU's driver to answer
Outcome = Literal["chosen", "absent", "wrong", "failed", "slower", "lost"]
Opener = Callable[[str], Awaitable[Backend]]


@dataclass(frozen=True)
class Findings:
    """What is worth remembering about one adapter. Only a check that passed is remembered."""

    flops: float
    kernels: dict[str, Any] = field(default_factory=dict)
    checked: bool = False


@dataclass
class Attempt:
    name: str
    outcome: Outcome
    description: str = ""
    detail: str = ""  # the kernels that were wrong, or the error
    flops: float | None = None


class Chooser:
    """`known` holds findings by the back end's description: those of earlier visits, and then of this one."""

    def __init__(self, opener: Opener, known: Mapping[str, Findings]) -> None:
        self.opener, self.known = opener, dict(known)
        self.attempts: list[Attempt] = []

    async def choose(self, names: Sequence[str]) -> Backend | None:
        """The best of these, which are in order of preference. `attempts` tells what became of each."""
        waiting: list[tuple[Backend, Attempt]] = []
        for name in names:
            self.attempts.append(attempt := Attempt(name, "slower"))
            backend = await self._open(attempt)
            if backend is None or not await self._survives(attempt, self._measure(backend, attempt)):
                continue
            if backend.software:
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
        findings = self.known.get(backend.description)
        if findings is None or (findings.kernels and not backend.restore_choices(findings.kernels)):
            await backend.tune()
            findings = self.known[backend.description] = Findings(await measure_speed(backend), backend.choices())
        attempt.flops = findings.flops

    async def _passes(self, backend: Backend, attempt: Attempt) -> bool:
        findings = self.known[backend.description]

        async def check() -> None:
            if backend.name != "numpy" and not findings.checked and (wrong := await wrong_kernels(backend)):
                attempt.outcome, attempt.detail = "wrong", ", ".join(wrong)
            else:
                attempt.outcome = "chosen"
                self.known[backend.description] = Findings(findings.flops, findings.kernels, checked=True)

        return await self._survives(attempt, check()) and attempt.outcome == "chosen"

    async def _survives(self, attempt: Attempt, work: Awaitable[None]) -> bool:
        try:
            await asyncio.wait_for(work, PATIENCE_SECONDS)
        except Exception as error:  # whatever a driver does, the next back end gets its turn
            attempt.outcome, attempt.detail = "failed", _cause(error)
            return False
        return True


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"It gave no answer in {PATIENCE_SECONDS} seconds."
    return " ".join(str(error).split())[:400]
