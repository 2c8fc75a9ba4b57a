"""The product's worker with one more command, which runs any source."""

import importlib
from pathlib import Path
from typing import Any

from pyodide.code import eval_code_async

from chalklm.browser.worker import start
from chalklm.commands.registry import command
from chalklm.commands.session import Session

__all__ = ["start"]

namespace: dict[str, Any] = {"__name__": "__main__"}


@command
async def run(session: Session, source: str, files: dict[str, str | bytes], argument: Any) -> Any:
    """Writes the files into the working folder, which is on the path, and runs the source.

    It may `await` at its top level, and sees `argument`, `session` and `host` (`await host.openWebGPU()` is a
    bridge). Its names last from one run to the next.
    """
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    importlib.invalidate_caches()
    namespace.update(session=session, host=session.host, argument=argument)
    return await eval_code_async(source, namespace)
