"""Starts the server, and tells the teacher where it is."""

import contextlib
import os
import socket
import sys
import threading
import webbrowser
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from pydantic import TypeAdapter

from chalklm.errors import ChalkError
from chalklm.server.app import HANDOVER, create_app
from chalklm.server.codes import hash_token
from chalklm.server.network import EVERYWHERE, is_private, page_address, pupil_addresses
from chalklm.server.settings import Settings
from chalklm.server.store.database import Database
from chalklm.server.store.teachers import HOST, printed_secret, teacher_names


def serve(settings: Settings, port: int, cert: Path | None, key: Path | None, workers: int, browser: bool) -> None:
    secret = _secret_to_print(settings)
    settings = replace(settings, printed_secret=secret and hash_token(secret))
    app, listener = create_app(settings), _listen(settings.host, port)
    port = listener.getsockname()[1]
    page = _announce(settings, "https" if cert else "http", port, secret)
    if browser:
        threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
    options: dict[str, Any] = {"ssl_certfile": cert, "ssl_keyfile": key, "log_level": "warning", "ws": "none"}
    # An idle pupil reports every five seconds, which is just when uvicorn would close the connection.
    options |= {"timeout_keep_alive": 65, "timeout_graceful_shutdown": 3}
    with contextlib.suppress(KeyboardInterrupt):
        if workers == 1:
            return uvicorn.Server(uvicorn.Config(app, **options)).run([listener])
        listener.close()
        os.environ[HANDOVER] = TypeAdapter(Settings).dump_json(settings).decode()
        worker = "chalklm.server.app:create_worker"
        uvicorn.run(worker, factory=True, host=settings.host, port=port, workers=workers, **options)


def checked_public_url(url: str) -> str:
    """Spelt as a browser will spell it in Origin."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and not (parts.query or parts.fragment or parts.username)
        ):
            usual = 443 if parts.scheme == "https" else 80
            origin = page_address(parts.scheme, parts.hostname.encode("idna").decode(), parts.port or usual)
            return f"{origin.removesuffix('/').removesuffix(f':{usual}')}{parts.path.rstrip('/')}/"
    raise ChalkError("--public-url must be the address that pupils type, such as https://chalk.example.org/.")


def _secret_to_print(settings: Settings) -> str | None:
    """A school's server gets none, since its output ends up in a log."""
    if is_private(settings) or settings.database:
        return None
    database = Database(settings)
    try:
        return None if HOST in teacher_names(database) else printed_secret(settings.data_dir)
    finally:
        database.engine.dispose()


def _listen(host: str, port: int) -> socket.socket:
    try:
        if ":" in host:
            return socket.create_server((host, port), family=socket.AF_INET6, dualstack_ipv6=host == "::")
        return socket.create_server((host, port))
    except OSError as error:
        raise ChalkError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Try another --port or --host."
        ) from error


def _announce(settings: Settings, scheme: str, port: int, secret: str | None) -> str:
    """Gives the address for the teacher's own browser."""
    page = page_address(scheme, "localhost" if settings.host in EVERYWHERE else settings.host, port)
    lines = [f"ChalkLM is at {page} (Ctrl+C stops it)"]
    if not is_private(settings):
        addresses = pupil_addresses(settings, scheme, port)
        lines += [f"Pupils type {' or '.join(addresses)}" if addresses else "Pupils cannot come: there is no network."]
        page += f"#teach?secret={secret}" if secret else "#teach"
        lines += [f"The teacher's page is {page}"]
        lines += ["Keep that link off the projector." if secret else "`chalklm teacher NAME` makes a secret for it."]
    print("\n".join(lines), file=sys.stderr, flush=True)
    return page
