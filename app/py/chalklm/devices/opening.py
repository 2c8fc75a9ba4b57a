"""Opens the back end that was asked for, or the best there is, and describes it."""

from dataclasses import dataclass, field
from typing import Any

from chalklm.backends import NAMES, Backend, BackendError, open_backend
from chalklm.devices.choosing import Attempt, Chooser, Findings
from chalklm.devices.suggesting import Suggestion, suggest

OPENERS = {"webgpu": "openWebGPU", "webgl": "openWebGL", "wasm": "openWasm"}


@dataclass(frozen=True)
class Machine:
    """What the page knows and the worker cannot."""

    known: dict[str, Findings] = field(default_factory=dict)  # from earlier visits
    lost: list[str] = field(default_factory=list)  # back ends that keep losing their device
    memory: float | None = None  # bytes, where the browser tells


@dataclass(frozen=True)
class Device:
    name: str
    description: str
    software: bool
    flops: float
    memory: int  # bytes that a run may use
    facts: dict[str, Any]  # features and limits
    attempts: list[Attempt]
    suggestion: Suggestion
    known: dict[str, Findings]  # for the next visit


async def open_device(host: Any, name: str, machine: Machine, or_best: bool, quick: bool) -> tuple[Backend, Device]:
    """`host` is the page's bridge, or None outside the browser."""

    async def opener(name: str) -> Backend:
        bridge = await getattr(host, OPENERS[name])() if host and name in OPENERS else None
        return await open_backend(name, bridge or None)

    if name not in ("auto", *NAMES) and not or_best:
        raise BackendError(f"There is no back end called {name!r:.40}. Choose auto, {', '.join(NAMES)}.")
    chooser = Chooser(opener, machine.known, quick)
    chooser.attempts += [Attempt(lost, "lost") for lost in machine.lost]
    usable = [other for other in NAMES if other not in machine.lost]
    backend = await chooser.choose([name]) if name in usable else None
    if backend is None and (or_best or name == "auto"):
        backend = await chooser.choose([other for other in usable if other != name])
    if backend is None:
        raise BackendError(_refusal(chooser.attempts[-1]))
    if machine.memory:  # the browser and the system need the rest
        backend.memory_limit = min(backend.memory_limit, int(machine.memory / 4))
    flops, memory = chooser.known[backend.description].flops, backend.memory_limit
    return backend, Device(
        name=backend.name,
        description=backend.description,
        software=backend.software,
        flops=flops,
        memory=memory,
        facts=backend.facts(),
        attempts=chooser.attempts,
        suggestion=suggest(flops, memory),
        known=chooser.known,
    )


def _refusal(attempt: Attempt) -> str:
    if attempt.outcome == "wrong":
        return f"{attempt.description} gives wrong answers ({attempt.detail}). Choose another back end."
    return attempt.detail if attempt.outcome == "absent" else f"{attempt.name} could not be used. {attempt.detail}"
