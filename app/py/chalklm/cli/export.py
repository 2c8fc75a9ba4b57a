"""chalklm export"""

import asyncio
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from chalklm.cli._shared import FollowReference, ModelFile, RunCode, open_session
from chalklm.commands.export import Format, export_to


def run(
    model: ModelFile,
    out: Annotated[Path, Argument(help="A folder for transformers; a zip for genai.", metavar="OUT")],
    format: Annotated[Format, Option(help="The tool that will open it: genai is @genai-fi/nanogpt.")],
    half: Annotated[bool, Option("--f16", help="Store the weights in half the space.")] = False,
    follow_reference: FollowReference = False,
    run_code: RunCode = False,
) -> None:
    """Write a model for another tool. An attached adapter is merged in."""

    async def work() -> None:
        await export_to(await open_session("numpy", model, follow_reference, run_code), out, format, half)

    asyncio.run(work())
