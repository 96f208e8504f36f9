"""The providers' loopback server, with Ollama's list of models."""

import json
from contextlib import contextmanager

from testbed.providers import provider_server

SEES, READS = {"capabilities": ["completion", "vision"]}, {"capabilities": ["completion"]}


@contextmanager
def stocked_server(models):
    """`models` has Ollama's account of each model, by its name."""
    with provider_server() as server:

        class Handler(server.RequestHandlerClass):
            def do_GET(self):
                if self.path != "/api/tags":
                    return super().do_GET()
                return self._send(200, {"models": [{"name": it, "model": it} for it in models]})

            def do_POST(self):
                if self.path != "/api/show":
                    return super().do_POST()
                name = json.loads(self.rfile.read(int(self.headers["content-length"])))["model"]
                if name not in models:
                    return self._send(404, {"error": f"model '{name}' not found"})
                return self._send(200, models[name])

        server.RequestHandlerClass = Handler
        yield server
