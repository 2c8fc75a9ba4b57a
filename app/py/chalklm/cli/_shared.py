"""What several commands take or do."""

import sys
from typing import Annotated

from typer import Argument, Option

from chalklm.commands import checkpoint, device, library
from chalklm.commands.session import Session

BackendName = Annotated[str, Option("--backend", help="auto, webgpu or numpy.")]
ModelFile = Annotated[str, Argument(help="A zip, a folder, a URL or a Hugging Face repository.", metavar="M.zip")]
FollowReference = Annotated[bool, Option("--follow-reference", help="Download the base model that a file names.")]
RunCode = Annotated[bool, Option("--run-code", help="Run the Python in a checkpoint. There is no sandbox here.")]


async def open_session(
    backend: str, model: str | None = None, follow_reference: bool = False, run_code: bool = False
) -> Session:
    session = Session()
    session.listeners.append(_warn)
    if model:
        await checkpoint.open_file(session, model, follow_reference, run_code)
    await device.open(session, backend)
    return session


def _warn(event: object) -> None:
    if isinstance(event, library.Caution):
        print(f"Warning: {event.text}", file=sys.stderr)
