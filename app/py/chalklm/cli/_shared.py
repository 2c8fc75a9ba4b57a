"""What several commands take or do."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from chalklm.commands import checkpoint, device
from chalklm.commands.session import Session

BackendName = Annotated[str, Option("--backend", help="auto, webgpu or numpy.")]
ModelFile = Annotated[Path, Argument(help="A checkpoint.", metavar="M.zip")]


async def open_session(backend: str, model: Path | None = None) -> Session:
    session = Session()
    if model:
        await checkpoint.open_file(session, model)
    await device.open(session, backend)
    return session
