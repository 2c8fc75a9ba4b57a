"""Waiting for the answers of the page's bridges. Only the browser can import this."""

from collections.abc import Awaitable
from typing import Any

from pyodide.ffi import JsException

from chalklm.backends.base import explain, in_background


async def settled(promise: Any) -> Any:
    try:
        return await promise
    except JsException as error:
        raise explain(error.name, error.message) from None


def promised_bytes(promise: Any) -> Awaitable[bytes]:
    async def wait() -> bytes:
        return bytes((await settled(promise)).to_bytes())

    return in_background(wait())
