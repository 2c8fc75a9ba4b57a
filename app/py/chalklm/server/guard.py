"""What every request passes first: other sites are turned away, bodies are capped, and answers get their headers."""

import asyncio
import re
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chalklm.server.network import ip_address, is_loopback, is_private, own_names
from chalklm.server.settings import Settings
from chalklm.sizes import MB, format_bytes

MAX_JSON_BYTES = 2 * MB
FORM_BYTES = 4096  # of an upload's body, what may be wrapping and not the file
PATIENCE_SECONDS = 60  # for the next piece of a body
UPLOADS = ("/api/checkpoints", "/api/datasets", "/api/notebooks")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:/@\[\]]+))(?::\d+)?")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings, self._private = app, settings, is_private(settings)
        public = urlsplit(settings.public_url or "")
        self._names = {settings.host.lower(), public.hostname, *own_names()}
        self._public_origin = f"{public.scheme}://{public.netloc}"
        self._headers = {
            "content-security-policy": (settings.site / "policy.txt").read_text("ascii"),
            # These two let workers share memory. Under "require-corp", WebKit lets the sandbox import nothing.
            "cross-origin-embedder-policy": "credentialless",
            "cross-origin-opener-policy": "same-origin",
            "cross-origin-resource-policy": "same-origin",
            "referrer-policy": "same-origin",
            "x-content-type-options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_api = scope["path"].startswith("/api/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers | ({"cache-control": "no-store"} if is_api else {}))
            await send(message)

        if reason := self._objection(Headers(scope=scope), is_api):
            return await JSONResponse({"detail": reason}, 403)(scope, receive, send_with_headers)
        limit = self._settings.max_upload_bytes if scope["path"] in UPLOADS else MAX_JSON_BYTES
        await self._app(scope, _capped(receive, limit), send_with_headers)

    def _objection(self, headers: Headers, is_api: bool) -> str | None:
        host = headers.get("host", "").lower()
        match = _HOST.fullmatch(host)
        name = (match[1] or match[2]) if match else ""
        # Another site can point its own name at this machine, but it cannot be served from one of its addresses.
        if not (is_loopback(name) or (not self._private and (name in self._names or ip_address(name)))):
            return "This server does not go by that name. Whoever runs it can give the name with --public-url."
        own_origins = (None, f"http://{host}", f"https://{host}", self._public_origin)
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_api and (headers.get("origin") not in own_origins or from_elsewhere):
            return "This server answers its own page only. Open ChalkLM at the server's address."
        return None


def _capped(receive: Receive, limit: int) -> Receive:
    taken, ended = 0, False

    async def capped() -> Message:
        nonlocal taken, ended
        try:
            async with asyncio.timeout(None if ended else PATIENCE_SECONDS):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "The request stopped arriving. Send it again.") from None
        taken, ended = taken + len(message.get("body", b"")), not message.get("more_body")
        if taken > limit + FORM_BYTES:
            raise HTTPException(413, f"This may be at most {format_bytes(limit)}.")
        return message

    return capped
