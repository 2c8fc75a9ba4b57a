"""Chooses the back end, says why, and moves the model in hand to another."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import Any

from chalklm.backends import NAMES, Backend, BackendError, open_backend
from chalklm.commands.activity import need_rest
from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.devices.choosing import Attempt, Chooser, Findings
from chalklm.devices.kernels import KernelResult, check_kernels
from chalklm.devices.suggesting import Suggestion, suggest

OPENERS = {"webgpu": "openWebGPU", "webgl": "openWebGL"}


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


@event
@dataclass(frozen=True)
class Checked:
    result: KernelResult


@command
async def open(session: Session, name: str = "auto", machine: Machine | None = None, or_best: bool = False) -> Device:
    """Other commands wait for this one. If it fails, the back end that was open stays.

    With `or_best`, a named back end that cannot be used gives way to the best that can.
    """
    if session.opening:
        need_rest(session)
    found = asyncio.ensure_future(_open(session, name, machine or Machine(), or_best))
    session.opening = opening = asyncio.ensure_future(_switch(session, found, session.opening))
    await opening
    return (await found)[1]


@command
async def check(session: Session) -> None:
    """Tells each kernel's result as it comes."""
    need_rest(session)
    async for result in check_kernels(await session.backend()):
        session.emit(Checked(result))


async def _switch(
    session: Session, found: Awaitable[tuple[Backend, Device]], before: Awaitable[Backend] | None
) -> Backend:
    try:
        backend, _ = await found
    except BackendError:
        if before is None:
            raise
        return await before
    if held := session.held:  # its numbers follow when a plan next uses them
        held.close()
        if held.trainer:
            held.trainer.backend = backend
    return backend


async def _open(session: Session, name: str, machine: Machine, or_best: bool) -> tuple[Backend, Device]:
    async def opener(name: str) -> Backend:
        bridge = await getattr(session.host, OPENERS[name])() if session.host and name in OPENERS else None
        return await open_backend(name, bridge or None)

    if name not in ("auto", *NAMES) and not or_best:
        raise BackendError(f"There is no back end called {name!r:.40}. Choose auto, {', '.join(NAMES)}.")
    chooser = Chooser(opener, machine.known)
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
