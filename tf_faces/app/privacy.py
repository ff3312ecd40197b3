"""Keeping a visitor's photos to that visitor, and the page to this computer."""

import secrets
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

COOKIE = "tf-faces-visitor"
_LOCAL_NAMES = ("127.0.0.1", "localhost")  # Any other would be a site that has pointed its name at this computer.
_FILES = ("/gradio_api/file=", "/gradio_api/file/")
_NO_OUTSIDE_REQUESTS = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
_visitors: dict[str, str] = {}  # By the name of each folder that may be served.


def entrust(folder: Path, visitor: str) -> None:
    """Let this visitor, and no other, fetch the files below a folder."""
    _visitors[str(folder.resolve())] = visitor


def _may_fetch(file: str, visitor: str | None) -> bool:
    return bool(visitor) and any(_visitors.get(str(folder)) == visitor for folder in Path(file).resolve().parents)


class Guard:
    """Names each visitor with a cookie, and refuses every file but that visitor's results."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        visitor, path = request.cookies.get(COOKIE), scope["path"]
        asks_for_a_file = path.startswith(_FILES)
        if request.url.hostname not in _LOCAL_NAMES or (
            asks_for_a_file and not _may_fetch(path[len(_FILES[0]) :], visitor)
        ):
            return await PlainTextResponse("Not yours.", 403)(scope, receive, send)

        async def send_guarded(message: MutableMapping[str, Any]) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _NO_OUTSIDE_REQUESTS
                if asks_for_a_file:
                    headers["Cache-Control"] = "no-store"  # Or the browser would keep a copy on disk.
                if path == "/" and not visitor:
                    headers.append("Set-Cookie", f"{COOKIE}={secrets.token_hex()}; HttpOnly; SameSite=Strict; Path=/")
            await send(message)

        return await self.app(scope, receive, send_guarded)
