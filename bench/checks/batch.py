"""Runs several cases on one back end, and carries their results out of a browser."""

import asyncio
import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from bench.checks.op_case import Arrays
from bench.checks.ours import run_case
from bench.checks.variants import ALL_VARIANTS, MIXED
from chalklm.backends import Backend
from chalklm.backends.webgpu import WebGPUBackend

AT_ONCE = 8  # cases, so that their shaders compile side by side


async def run_cases(
    backend: Backend, names: Sequence[str], variant: str | None = None, seed: int = 0, defined: bool = False
) -> dict[str, dict[str, str]]:
    """For each case, its "arrays" as text, or its "error". With no variant, the back end is used as it was opened."""
    if variant is None or variant == MIXED:
        return await _run_cases(backend, names, seed, variant == MIXED, defined)
    assert isinstance(backend, WebGPUBackend)
    real = backend.device.adapter
    try:
        return await _run_cases(
            ALL_VARIANTS[variant].on(backend, real), names, seed, ALL_VARIANTS[variant].half, defined
        )
    finally:
        backend.device.adapter = real


async def _run_cases(backend: Backend, names: Sequence[str], *how: Any) -> dict[str, dict[str, str]]:
    turns = asyncio.Semaphore(AT_ONCE)

    async def attempt(name: str) -> dict[str, str]:
        async with turns:
            try:
                np.savez(packed := io.BytesIO(), allow_pickle=False, **await run_case(backend, name, *how))
            except Exception as error:
                return {"error": f"{type(error).__name__}: {error}"}
        return {"arrays": base64.b64encode(packed.getvalue()).decode()}

    return dict(zip(names, await asyncio.gather(*map(attempt, names)), strict=True))


def unpack(outcome: dict[str, str]) -> Arrays:
    return dict(np.load(io.BytesIO(base64.b64decode(outcome["arrays"]))))
