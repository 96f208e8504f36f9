"""The page's HTTP server, on a thread of its own.

Nothing is pushed: a page asks, and asks again once it has its answer. So a page that is closed,
hidden or stalled costs nothing, and no queue can grow behind it.
"""

import asyncio
import json
import socket
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from typing import Any

from aiohttp import web
from pydantic import ValidationError

from saccade.web.api import Api
from saccade.web.auth import HEADERS, Auth
from saccade.web.edits import Edits
from saccade_core.errors import BadInput

MAX_REQUEST_BYTES = 64_000
IDLE_CONNECTION_S = 30.0
TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Server:
    """No handler blocks the loop, so Stop waits for nothing that another is doing."""

    def __init__(
        self, api: Api, edits: Edits, auth: Auth, stop: Callable[[], Awaitable[str]]
    ) -> None:
        self._api, self._edits, self._auth, self._stop = api, edits, auth, stop
        files = resources.files("saccade.web.static").iterdir()
        self._files = {it.name: it.read_bytes() for it in files if it.is_file()}
        # Apart, so that a locked file or a slow OCR holds up only its like.
        self._reading = ThreadPoolExecutor(2, "read")
        self._measuring = ThreadPoolExecutor(1, "measure")
        self._editing = ThreadPoolExecutor(1, "edit")

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._admit], client_max_size=MAX_REQUEST_BYTES)
        app.on_response_prepare.append(self._add_headers)
        app.router.add_get("/", self._index)
        app.router.add_get("/{token}/static/{name}", self._static)
        app.router.add_get("/{token}/pictures/{digest}", self._picture)
        app.router.add_get("/{token}/state", self._state)
        app.router.add_get(r"/{token}/rows/{id:\d{1,15}}", self._row)
        app.router.add_post("/{token}/stop", self._halt)
        app.router.add_post("/{token}/preview", self._preview)
        app.router.add_post("/{token}/edits/{name}", self._edit)
        return app

    def serve(self, listener: socket.socket) -> None:
        """Until the process ends."""
        web.run_app(
            self.application(),
            sock=listener,
            handle_signals=False,
            print=None,
            access_log=None,  # each address holds the token
            keepalive_timeout=IDLE_CONNECTION_S,
        )

    @web.middleware
    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        token = request.match_info.get("token") or request.query.get("token", "")
        if refusal := self._auth.refusal(token, request.headers):
            return web.Response(status=403, text=refusal + "\n")
        try:
            return await handler(request)
        except BadInput as error:
            return web.json_response({"error": str(error)}, status=400)
        except ValidationError as error:
            problem = error.errors()[0]
            field = " ".join(map(str, problem["loc"])) or "the request"
            return web.json_response({"error": f"{field}: {problem['msg']}"}, status=400)

    async def _add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)

    async def _index(self, request: web.Request) -> web.Response:
        page = self._files["index.html"].replace(b"TOKEN", self._auth.token.encode())
        return web.Response(body=page, content_type="text/html", charset="utf-8")

    async def _static(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        kind = TYPES.get(name.rpartition(".")[2])
        if not (kind and name in self._files):
            raise web.HTTPNotFound
        return web.Response(body=self._files[name], content_type=kind, charset="utf-8")

    async def _picture(self, request: web.Request) -> web.Response:
        image = await self._on(self._reading, self._api.picture, request.match_info["digest"])
        if not image:
            raise web.HTTPNotFound
        return web.Response(body=image, content_type="image/jpeg")

    async def _state(self, request: web.Request) -> web.Response:
        since = request.query.get("since", "0")
        if not (since.isdecimal() and len(since) < 16):
            raise BadInput("since: should be the revision of an earlier answer")
        return await self._answer(self._reading, self._api.state, int(since))

    async def _row(self, request: web.Request) -> web.Response:
        return await self._answer(self._reading, self._api.row, int(request.match_info["id"]))

    async def _halt(self, request: web.Request) -> web.Response:
        try:
            return web.json_response({"told": await self._stop()})
        except TimeoutError as error:
            return web.json_response({"error": str(error)}, status=504)

    async def _preview(self, request: web.Request) -> web.Response:
        return await self._answer(self._measuring, self._api.preview, await request.read())

    async def _edit(self, request: web.Request) -> web.Response:
        if not (edit := self._edits.by_name.get(request.match_info["name"])):
            raise web.HTTPNotFound
        return await self._answer(self._editing, edit, await request.read())

    async def _answer(
        self, threads: ThreadPoolExecutor, call: Callable[[Any], object], argument: object
    ) -> web.Response:
        text = await self._on(threads, lambda it: json.dumps(call(it), allow_nan=False), argument)
        return web.Response(text=text, content_type="application/json")

    async def _on(
        self, threads: ThreadPoolExecutor, call: Callable[[Any], Any], argument: object
    ) -> Any:
        return await asyncio.get_running_loop().run_in_executor(threads, call, argument)
