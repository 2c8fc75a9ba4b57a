"""What several commands take or do."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from chalklm.commands import device, library
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.sizes import format_bytes

BackendName = Annotated[str, Option("--backend", help="auto, webgpu, wasm or numpy.")]
ModelFile = Annotated[str, Argument(help="A zip, a folder, a URL or a Hugging Face repository.", metavar="M.zip")]
FollowReference = Annotated[bool, Option("--follow-reference", help="Download the base model that a file names.")]
WeightBits = Annotated[
    int | None, Option("--bits", help="Keep the model's matrices in 8, 16 or 32 bits, and not as its files have them.")
]
RunCode = Annotated[bool, Option("--run-code", help="Run the Python in a checkpoint. There is no sandbox here.")]


async def open_session(
    backend: str, model: str | None = None, follow_reference: bool = False, run_code: bool = False, bits: Any = None
) -> Session:
    session = Session()
    session.listeners.append(_warn)
    if model:
        await library.open_file(session, model, follow_reference, run_code, bits)
    await device.open(session, backend)
    return session


def check_apart(out: Path, *read: Path | str | None) -> None:
    if os.path.isfile(out) and any(each and os.path.isfile(each) and out.samefile(each) for each in read):
        raise ChalkError(f"{out} is one of the files to read, and saving there would destroy it. Choose another name.")


def _warn(event: object) -> None:
    if isinstance(event, library.Caution):
        print(f"Warning: {event.text}", file=sys.stderr)
    elif isinstance(event, library.Fetching):
        size, memory = format_bytes(event.size), format_bytes(event.memory)
        print(f"Downloading {event.name}: {size}. It will take about {memory} of memory.", file=sys.stderr)
