"""The page's HTTP server, on a thread of its own.

A page asks, and asks again once it has its answer. So a page that is closed, hidden or stalled
costs nothing, and no queue can grow behind it. The one thing that is pushed is the run's end.
"""

import asyncio
import contextlib
import json
import logging
import socket
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from aiohttp import web
from aiohttp.http import HttpProcessingError
from pydantic import ValidationError

from saccade.web import (
    assets,
    change_routes,
    correction_routes,
    history_routes,
    live_routes,
    moment_routes,
    rule_routes,
    search_routes,
    teach_routes,
    watch_routes,
)
from saccade.web.auth import HEADERS, NO_TOKEN
from saccade.web.routing import Download, Route, Threads
from saccade.web.site import Site
from saccade_core.errors import BadInput

PARTS = (
    *(live_routes, history_routes, correction_routes, moment_routes, search_routes),
    *(rule_routes, watch_routes, teach_routes, change_routes),
)
# Apart, so that a locked file, a slow OCR or a long search holds up only its like.
THREADS: dict[Threads, int] = {"state": 1, "edit": 1, "measure": 1, "search": 1}
THREADS |= {"read": 3, "picture": 2, "bag": 2, "slow": 2}
MAX_REQUEST_BYTES = 256_000
IDLE_CONNECTION_S = 30.0
CLOSE_WITHIN_S = 0.3
ENDED = 4000  # the code with which a WebSocket is closed, as live.js has it
VISITED = "saccade-visited"  # a cookie with no secret in it

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Server:
    """No handler blocks the loop, so Stop waits for nothing that another is doing."""

    def __init__(self, site: Site, stop: Callable[[], Awaitable[str]]) -> None:
        self._site, self._stop, self._auth = site, stop, site.auth
        self._threads = {name: ThreadPoolExecutor(count, name) for name, count in THREADS.items()}
        self._waiting_tabs: set[web.WebSocketResponse] = set()
        self._loop = asyncio.new_event_loop()
        self._runner: web.AppRunner | None = None
        # Its complaint about a malformed request quotes the address, and with it the token.
        logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
        threading.Thread(target=self._loop.run_forever, name="page", daemon=True).start()

    @property
    def token(self) -> str:
        return self._auth.token

    def open(self, listener: socket.socket) -> None:
        asyncio.run_coroutine_threadsafe(self._open(listener), self._loop).result()

    def close(self, *, run_ended: bool = False) -> None:
        """It may be opened again."""
        closing = asyncio.run_coroutine_threadsafe(self._close(run_ended), self._loop)
        with contextlib.suppress(TimeoutError):
            closing.result(3 * CLOSE_WITHIN_S)

    async def _open(self, listener: socket.socket) -> None:
        self._runner = web.AppRunner(
            self._application(),
            access_log=None,  # the first visit's address has the token
            keepalive_timeout=IDLE_CONNECTION_S,
            shutdown_timeout=CLOSE_WITHIN_S,
        )
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    async def _close(self, run_ended: bool) -> None:
        runner, self._runner = self._runner, None
        if not runner:
            return
        for site in runner.sites:
            await site.stop()
        told = (it.close(code=ENDED if run_ended else 1001) for it in self._waiting_tabs)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*told), CLOSE_WITHIN_S)
        await runner.cleanup()

    def _application(self) -> web.Application:
        app = web.Application(middlewares=[self._admit], client_max_size=MAX_REQUEST_BYTES)
        app.on_response_prepare.append(self._add_headers)
        for route in (route for part in PARTS for route in part.routes):
            app.router.add_route(route.method, route.path, partial(self._answer, route))
        app.router.add_post("/api/stop", self._halt)
        app.router.add_get("/ending", self._await_end)
        app.router.add_get("/static/{name:.+}", self._static)
        app.router.add_get("/{screen:(?!api/|pictures/|static/).*}", self._index)
        return app

    @web.middleware
    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if refusal := self._auth.refusal(request.headers):
            return web.Response(status=403, text=refusal + "\n")
        if not self._is_allowed(request):
            return web.json_response({"error": NO_TOKEN, "locked": True}, status=403)
        try:
            return await handler(request)
        except BadInput as error:
            return web.json_response({"error": str(error)}, status=400)
        except ValidationError as error:
            problem = error.errors()[0]
            field = " ".join(map(str, problem["loc"])) or "the request"
            return web.json_response({"error": f"{field}: {problem['msg']}"}, status=400)

    def _is_allowed(self, request: web.Request) -> bool:
        """The scripts and the empty page are the same for everyone, and tell nothing."""
        handler = request.match_info.handler
        if handler in (self._static, self._index):
            return True
        if handler == self._await_end or request.path.startswith("/pictures/"):
            return self._auth.is_key(request.query.get("key", ""))
        return self._auth.is_token(request.headers.get("Authorization", "").removeprefix("Bearer "))

    async def _add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)

    async def _index(self, request: web.Request) -> web.Response:
        """Only its script can tell whether the browser has the token, and say what to do if not."""
        has_token = self._auth.is_token(request.query.get("token", ""))
        status = 200 if has_token or VISITED in request.cookies else 403
        response = web.Response(text=assets.index(), status=status, content_type="text/html")
        if has_token:
            response.set_cookie(VISITED, "1", max_age=400 * 86_400, samesite="Lax", httponly=True)
        return response

    async def _static(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if not (kind := assets.type_of(name)):
            raise web.HTTPNotFound
        return web.Response(body=assets.files()[name], content_type=kind)

    async def _halt(self, request: web.Request) -> web.Response:
        try:
            return web.json_response({"told": await self._stop()})
        except TimeoutError as error:
            return web.json_response({"error": str(error)}, status=504)

    async def _await_end(self, request: web.Request) -> web.WebSocketResponse:
        """A request that is held open would use up one of a browser's six, which Stop may need."""
        tab = web.WebSocketResponse(timeout=CLOSE_WITHIN_S, max_msg_size=1)
        await tab.prepare(request)
        self._waiting_tabs.add(tab)
        try:
            await tab.receive()
        finally:
            self._waiting_tabs.discard(tab)
        return tab

    async def _answer(self, route: Route, request: web.Request) -> web.Response:
        body = await request.read()

        def respond() -> web.Response:
            if route.method == "GET" and not request.transport:  # it gave up while it was queued
                return web.Response(status=408)
            if not route.model:
                return _response(route.handler(self._site))
            if route.method == "GET":
                query = {name: it for name, it in request.query.items() if name != "key"}
                return _response(route.handler(self._site, route.model.model_validate(query)))
            return _response(route.handler(self._site, route.model.model_validate_json(body)))

        return await self._loop.run_in_executor(self._threads[route.threads], respond)


def _response(answer: object) -> web.Response:
    if isinstance(answer, bytes):
        return web.Response(body=answer, content_type="image/jpeg")
    if isinstance(answer, Download):
        headers = {"Content-Disposition": f'attachment; filename="{answer.name}"'}
        return web.Response(body=answer.file, headers=headers)
    return web.Response(text=json.dumps(answer, allow_nan=False), content_type="application/json")


def _is_our_fault(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | ConnectionError)
