"""Runs a Jupyter notebook outside the page, as a script."""

import asyncio
import json
import os
import sys
from pathlib import Path

from chalklm.errors import ChalkError
from chalklm.notebook.kernel import Kernel
from chalklm.notebook.tracebacks import failure_of


def code_cells(path: Path) -> list[str]:
    try:
        cells = json.loads(path.read_bytes())["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ChalkError(f"{path} is not a notebook that can be read. Save it again from Jupyter.") from None


def run_notebook(path: Path) -> None:
    """It ends at the first cell that fails, with that cell's traceback."""
    os.environ.setdefault("MPLBACKEND", "agg")  # no window holds the next cell up
    kernel = Kernel()
    for source in code_cells(path):
        error = asyncio.run(kernel.run(source))
        if isinstance(error, SystemExit | KeyboardInterrupt):
            raise error
        if error:
            failure = failure_of(error, kernel.file)
            sys.exit(f"{failure.trace}\n{failure.name}: {failure.message}")
