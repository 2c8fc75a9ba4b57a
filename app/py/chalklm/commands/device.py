"""Chooses the back end, says why, and moves the model in hand to another."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass

from chalklm.backends import Backend, BackendError
from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.devices.choosing import Findings, tuned_findings
from chalklm.devices.kernels import KernelResult, check_kernels
from chalklm.devices.opening import Device, Machine, open_device
from chalklm.devices.profiling import Profile, profile_step
from chalklm.models import GPTConfig
from chalklm.training import TrainSettings


@event
@dataclass(frozen=True)
class Checked:
    result: KernelResult


@command
async def open(
    session: Session, name: str = "auto", machine: Machine | None = None, or_best: bool = False, quick: bool = False
) -> Device:
    """Other commands wait for this one. If it fails, the back end that was open stays.

    With `or_best`, a named back end that cannot be used gives way to the best that can. A `quick` caller will
    `tune` later, so a new adapter's kernels are guessed.
    """
    if session.opening:
        session.need_rest()
    found = asyncio.ensure_future(open_device(session.host, name, machine or Machine(), or_best, quick))
    session.opening = opening = asyncio.ensure_future(_switch(session, found, session.opening))
    await opening
    return (await found)[1]


@command
async def tune(session: Session) -> Findings | None:
    """Times the kernel variants. None if that finds nothing to use."""
    session.need_rest()
    return await tuned_findings(await session.backend())


@command
async def check(session: Session) -> None:
    """Tells each kernel's result as it comes."""
    session.need_rest()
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
    if session.run:  # its numbers follow when a plan next uses them
        session.run.close()
    return backend


@command
async def profile(session: Session, config: GPTConfig, settings: TrainSettings) -> Profile:
    """Times the kernels of a training step."""
    session.need_rest()
    return await profile_step(await session.backend(), config, settings)
