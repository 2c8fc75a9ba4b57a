"""chalklm profile"""

import asyncio
import json
from typing import Annotated

from rich import box
from rich.console import Console
from rich.table import Column, Table
from typer import Option

from chalklm.cli._shared import BackendName, open_session
from chalklm.commands import device
from chalklm.devices.profiling import Profile
from chalklm.records import to_json
from chalklm.training.presets import plan_run


def run(
    preset: Annotated[str, Option(help="mini, tiny, small, base or baby.")] = "small",
    recipe: Annotated[str, Option(help="default, llama, v1 or v2.")] = "default",
    vocabulary: Annotated[int, Option(min=1, help="The number of different tokens.")] = 128,
    backend: BackendName = "auto",
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Time one training step and each of its kernels."""
    config, settings = plan_run(preset, recipe, vocabulary)

    async def work() -> Profile:
        return await device.profile(await open_session(backend), config, settings)

    found = asyncio.run(work())
    if as_json:
        print(json.dumps(to_json(found)))
        return
    figures = (Column(heading, justify="right") for heading in ("calls", "ms", "GFLOP/s", "GB/s"))
    table = Table(Column("kernel", overflow="fold"), *figures, box=box.SIMPLE_HEAD)
    for row in (found.step, *found.kernels):
        rates = (
            f"{total / row.seconds / 1e9:,.2f}" if row.seconds and total else "" for total in (row.flops, row.bytes)
        )
        table.add_row(row.name, str(row.calls), f"{row.seconds * 1e3:,.3f}", *rates)
    console = Console(markup=False, highlight=False)
    console.print(f"{found.device}, {'mixed precision' if found.mixed else 'f32'}", table, found.problem, sep="\n")
