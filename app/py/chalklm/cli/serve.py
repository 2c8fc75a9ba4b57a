"""chalklm serve"""

import socket
import sys
import threading
import webbrowser
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from chalklm.errors import ChalkError


def run(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    data_dir: Annotated[Path | None, Option(help="Where uploads are kept.", show_default="your data folder")] = None,
    datasets: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="A folder whose files become datasets.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
) -> None:
    """Serve the page, datasets and checkpoints."""
    import uvicorn

    from chalklm.server import Settings, create_app

    settings = Settings(datasets=datasets)
    app = create_app(replace(settings, data_dir=data_dir or settings.data_dir))
    family, spelt = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ChalkError(
            f"Cannot listen on {spelt}:{port} ({error.strerror}). Try another --port or --host."
        ) from error
    address = f"http://{'localhost' if host in ('0.0.0.0', '::') else spelt}:{listener.getsockname()[1]}/"
    print(f"ChalkLM is at {address} (Ctrl+C stops it)", file=sys.stderr)
    if browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
