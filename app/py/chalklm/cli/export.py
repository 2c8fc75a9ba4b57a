"""chalklm export"""

import asyncio
import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from chalklm.cli._reading import PRIVATE
from chalklm.cli._shared import FollowReference, ModelFile, RunCode, check_apart, open_session
from chalklm.commands.export import export_to, modelfile_beside
from chalklm.files.exporting import Format


def run(
    model: ModelFile,
    out: Annotated[Path, Argument(help="A file for gguf, a zip for genai, and else a folder.", metavar="OUT")],
    format: Annotated[
        Format, Option(help="gguf is for Ollama, peft is the adapter alone, genai is @genai-fi/nanogpt.")
    ],
    half: Annotated[bool, Option("--f16", help="Store the weights in half the space.")] = False,
    follow_reference: FollowReference = False,
    run_code: RunCode = False,
) -> None:
    """Write a model for another tool. An attached adapter is merged in, except for peft."""
    check_apart(out, model)

    async def work() -> None:
        session = await open_session("numpy", model, follow_reference, run_code)
        await export_to(session, out, format, half)
        if format == "gguf":
            print(f"To run it: ollama create my-model -f {shlex.quote(str(modelfile_beside(out)))}")
        if session.need_run().private:
            print(PRIVATE, file=sys.stderr)

    asyncio.run(work())
