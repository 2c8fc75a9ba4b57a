"""Runs the page's requests as commands, and sends back their results and events."""

import asyncio
import json
import traceback
from collections.abc import Callable
from typing import Any

from pyodide.ffi import to_js

from chalklm.backends.base import DeviceLostError
from chalklm.browser.blobs import read_blob
from chalklm.browser.wheels import Wheels
from chalklm.commands.registry import EVENTS, find_command, parameters_of
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.records import MismatchError, from_fields, to_json


class Worker:
    """Commands run side by side, so that one can stop or look at what another is doing."""

    def __init__(self, host: Any) -> None:
        self._host = host
        self._wheels = Wheels(host)
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._session = Session(host)
        self._session.listeners.append(lambda event: self._post(event=EVENTS[type(event)], data=event))

    def receive(self, text: str, blobs: Any) -> None:
        request = json.loads(text)
        if "cancel" not in request:
            contents = [blob.to_bytes() if hasattr(blob, "byteLength") else read_blob(blob) for blob in blobs]
            self._tasks[request["id"]] = asyncio.create_task(self._answer(request, contents))
        elif task := self._tasks.get(request["cancel"]):
            asyncio.get_event_loop().call_soon(task.cancel)  # after the task has begun, so that it answers

    async def _answer(self, request: dict[str, Any], blobs: list[Any]) -> None:
        number = request["id"]
        try:
            self._post(id=number, data=await self._wheels.run(lambda: self._run(request, blobs)))
        except asyncio.CancelledError:
            self._post(id=number, cancelled=True)
        except DeviceLostError as error:
            self._post(lost=str(error))
        except ChalkError as error:
            self._post(id=number, error=str(error))
        except MemoryError:
            self._post(id=number, error="The browser ran out of memory. Choose a smaller model or a shorter text.")
        except (Exception, SystemExit) as error:
            self._post(id=number, error=f"{type(error).__name__}: {error}", detail=traceback.format_exc())
        finally:
            del self._tasks[number]

    async def _run(self, request: dict[str, Any], blobs: list[Any]) -> Any:
        function = find_command(request["name"])
        try:
            arguments = from_fields(parameters_of(function), request["arguments"], request["name"], blobs)
        except MismatchError as error:
            where, _, fault = str(error).partition(" ")  # such as "tune.start.request.tuning.rank"
            raise ChalkError(f"The setting “{where.rpartition('.')[2].replace('_', ' ')}” {fault}.") from error
        return await function(self._session, **arguments)

    def _post(self, **message: Any) -> None:
        blobs: list[Any] = []
        self._host.post(json.dumps(to_json(message, blobs)), to_js(blobs, create_pyproxies=False))


def start(host: Any) -> Callable[[str, Any], None]:
    """`host` holds the GPU bridges' openers, `install(project)` and `post(json, blobs)`."""
    return Worker(host).receive
