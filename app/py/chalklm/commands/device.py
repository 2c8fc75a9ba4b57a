"""Chooses the back end."""

import asyncio
from dataclasses import dataclass

from chalklm.backends import Backend, open_backend
from chalklm.commands.registry import command
from chalklm.commands.session import Session


@dataclass(frozen=True)
class Device:
    name: str
    description: str


@command
async def open(session: Session, name: str = "auto") -> Device:
    """Other commands wait for this one. If it fails, they give its error."""
    session.opening = asyncio.ensure_future(_open(session, name))
    backend = await session.backend()
    return Device(backend.name, backend.description)


async def _open(session: Session, name: str) -> Backend:
    bridge = await session.host.openWebGPU() if session.host and name in ("auto", "webgpu") else None
    return await open_backend(name, bridge or None)
