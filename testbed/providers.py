"""One loopback server that stands in for every model provider, for their real SDKs to call.

with provider_server() as server:
    server.answer = lambda request: quiet_answer(request) | {"salience": 0.9}
    server.fault = "429"
    subprocess.run(command, env=os.environ | server.environment)
    server.requests[0].images
"""

import json
import queue
import socket
import ssl
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from testbed.providers_live import LiveService, certificate
from testbed.providers_wire import PROTOCOLS, Json, Protocol, Request, quiet_answer, reply_text

__all__ = ["FAULTS", "KEY", "ProviderServer", "Request", "provider_server", "quiet_answer"]

KEY = "sk-loopback-secret"
FAULTS = (
    *("hang", "drip", "drop", "429", "429-date", "500", "bad-key", "unknown-model"),
    *("refusal", "cut-off", "empty", "no-body", "out-of-range", "not-the-protocol"),
)
TLS_HANDSHAKE = b"\x16"


class ProviderServer(ThreadingHTTPServer):
    """Plain HTTP and, for Gemini Live, TLS on one port: Gemini has one variable for both."""

    def __init__(self, folder: Path, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.requests: list[Request] = []
        self.violations: list[str] = []  # what was wrong with each request that was turned down
        self.answer: Callable[[Request], Json] = quiet_answer
        self.fault: str | None = None  # one of FAULTS, for every model call while it is set
        self.retry_after_s = 2
        # Ollama's account of any model; None for one that is not pulled.
        self.listing: Json | None = {"capabilities": ["completion", "vision"]}
        # Ollama's models in memory, with their windows; None for a server that lists none.
        self.loaded: dict[str, int] | None = {}
        self.loads: queue.Queue[Json] = queue.Queue()  # the requests that only load or renew
        self.on_load: Callable[[], object] = lambda: None  # it may take its time
        self.most_loadable_tokens = 1 << 30  # a larger window does not fit its memory
        self.prompt_tokens: Callable[[Request], int] = lambda request: 0
        self.reply_form = "{}"  # what surrounds the JSON of a reply
        self.closing = threading.Event()
        self.live = LiveService(self)
        self._tls, trusted = certificate(folder)
        self._sockets: set[socket.socket] = set()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "OLLAMA_HOST": self.url,
            "OPENAI_BASE_URL": f"{self.url}/openai/v1",
            "ANTHROPIC_BASE_URL": f"{self.url}/anthropic",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "SSL_CERT_FILE": str(trusted),
            "no_proxy": "127.0.0.1,localhost",
        } | {f"{name}_API_KEY": KEY for name in ("OLLAMA", "OPENAI", "ANTHROPIC", "GEMINI")}
        self.key = KEY

    def finish_request(self, request, client_address) -> None:
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(ConnectionError, ssl.SSLError):  # a client may leave at any time
            if request.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE:
                with self._tls.wrap_socket(request, server_side=True) as secure:
                    self._sockets.add(secure)
                    self.live.serve(secure, client_address[1])
            else:
                self._sockets.add(request)
                super().finish_request(request, client_address)

    def drop_connections(self) -> None:
        while self._sockets:
            with suppress(OSError):
                socket.socket.shutdown(self._sockets.pop(), socket.SHUT_RDWR)

    def rejection(self, fault: str | None, model: str) -> tuple[int, str, dict[str, str]] | None:
        """Status, message and headers. The messages vary and leak as real ones do."""
        later = formatdate(time.time() + self.retry_after_s + 1, usegmt=True)
        limited = f"Quota exceeded. Please try again in {time.monotonic() % 9:.3f}s."
        return {
            "429": (429, limited, {"Retry-After": str(self.retry_after_s)}),
            "429-date": (429, limited, {"Retry-After": later}),
            "500": (500, f"Internal error. Quote req_{uuid.uuid4().hex} to support.", {}),
            "bad-key": (401, f"API key not valid: {KEY}", {}),
            "unknown-model": (404, f"model '{model}' is not found", {}),
        }.get(fault or "")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: ProviderServer

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        loaded = self.server.loaded
        if self.path != "/api/ps" or loaded is None:
            return self._send(404, "404 page not found")
        models = [{"name": name, "context_length": size} for name, size in loaded.items()]
        return self._send(200, {"models": models})

    def do_POST(self) -> None:
        data = self.rfile.read(int(self.headers["content-length"]))
        arrived = time.monotonic()
        body, path = json.loads(data), self.path.partition("?")[0]
        if path == "/api/show":
            missing = {"error": f"model '{body['model']}' not found"}
            listing = self.server.listing
            return self._send(404, missing) if listing is None else self._send(200, listing)
        if path == "/api/chat" and not body["messages"]:
            self.server.loads.put(body)
            self.server.on_load()
            if _window_of(body) > self.server.most_loadable_tokens:
                return self._send(500, {"error": "model requires more system memory"})
            self.server.loaded[body["model"]] = _window_of(body)
            return self._send(200, {"model": body["model"], "done": True, "done_reason": "load"})
        by_grammar = path == "/v1/chat/completions"  # Ollama's and llama.cpp's form of that API
        if (protocol := PROTOCOLS.get(f"/openai{path}" if by_grammar else path)) is None:
            return self._send(404, "404 page not found")
        try:
            request = protocol.read(body)
            if not by_grammar:
                request.check()
        except (AssertionError, LookupError, TypeError, ValueError) as error:
            self.server.violations.append(f"{path}: {error!r}")
            return self._send(400, protocol.error(400, f"invalid request: {error!r}"))
        request.arrived, request.connection = arrived, self.client_address[1]
        fault = self.server.fault
        key = self.headers.get(protocol.key_header, "").removeprefix("Bearer ")
        if protocol.key_header and key != KEY:
            fault = "bad-key"
        self.server.requests.append(request)
        if body.get("truncate") is False and self.server.prompt_tokens(request) > _window_of(body):
            return self._send(400, {"error": "the input length exceeds the context length"})
        return self._reply(protocol, request, fault)

    def _reply(self, protocol: Protocol, request: Request, fault: str | None) -> None:
        assert fault is None or fault in FAULTS, f"no such fault: {fault}"
        if rejection := self.server.rejection(fault, request.model):
            status, message, headers = rejection
            status = protocol.bad_key_status if fault == "bad-key" else status
            self._send(status, protocol.error(status, message), headers)
        elif fault == "not-the-protocol":
            self._send(200, "<html>Sign in to this network</html>")
        elif fault == "no-body":
            self._begin(200, "application/json", 0, {})
        elif fault in ("hang", "drip", "drop"):
            self.close_connection = True
            self._stall(fault)
        else:
            text = reply_text(request, self.server.answer(request), fault)
            text = text and self.server.reply_form.format(text)
            self._send(200, protocol.write(request, text, fault or ""))

    def _stall(self, fault: str) -> None:
        if fault == "hang":
            self.rfile.read(1)  # until the client gives up
        elif fault == "drip":
            self._begin(200, "application/json", 1_000_000, {})
            while not self.server.closing.wait(0.05):
                self.wfile.write(b" ")

    def _send(self, status: int, body: Json | str, headers: dict[str, str] | None = None) -> None:
        kind = "text/html" if isinstance(body, str) else "application/json"
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self._begin(status, kind, len(data), headers or {})
        self.wfile.write(data)

    def _begin(self, status: int, kind: str, length: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": str(length), **headers}.items():
            self.send_header(name, value)
        self.end_headers()


def _window_of(body: Json) -> int:
    return body["options"].get("num_ctx", 4096)


@contextmanager
def provider_server(port: int = 0) -> Iterator[ProviderServer]:
    """Fails on leaving if a request broke its provider's protocol."""
    with tempfile.TemporaryDirectory() as folder, ProviderServer(Path(folder), port) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
            server.drop_connections()
        assert not server.violations, server.violations
