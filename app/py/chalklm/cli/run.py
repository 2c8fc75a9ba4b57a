"""chalklm run"""

import asyncio
import runpy
import sys
import traceback
from pathlib import Path
from typing import Annotated

from typer import Argument

import chalklm
from chalklm.backends import Backend
from chalklm.cli._shared import BackendName, open_session
from chalklm.errors import ChalkError

# What follows the file is the program's own.
CONTEXT = {"allow_interspersed_args": False}


def run(
    file: Annotated[Path, Argument(help="A .py or .ipynb file. There is no sandbox here.", metavar="FILE")],
    arguments: Annotated[list[str] | None, Argument(help="The program's own.", metavar="[ARG...]")] = None,
    backend: BackendName = "auto",
) -> None:
    """Run a program that is written for PyTorch, with ChalkLM doing its arithmetic."""
    from chalklm.torch.installing import installed

    if not file.is_file():
        raise ChalkError(f"There is no file {file}. Name a Python program.")
    before = sys.argv, sys.path
    with installed(asyncio.run(_open(backend))):
        sys.argv, sys.path = [str(file), *(arguments or [])], [str(file.resolve().parent), *sys.path]
        try:
            run_file(file)
        except Exception as error:
            sys.exit(_at_the_users_line(error))
        finally:
            sys.argv, sys.path = before


async def _open(name: str) -> Backend:
    return await (await open_session(name)).backend()


def run_file(file: Path) -> None:
    from chalklm.notebook import ipynb, stand_ins

    stand_ins.install()
    if file.suffix.lower() == ".ipynb":
        ipynb.run_notebook(file)
    else:
        runpy.run_path(str(file), run_name="__main__")


def _at_the_users_line(error: Exception) -> str:
    report = traceback.TracebackException.from_exception(error)
    ours = str(Path(chalklm.__file__).parent), "<frozen "
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
    return "".join(report.format()).rstrip()
