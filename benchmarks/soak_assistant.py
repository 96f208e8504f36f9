"""An assistant that keeps one `saccade mcp` open, through the SDK's client."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

import psutil
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters

from benchmarks.processes import SACCADE, environment

PATIENCE_S = 60.0
# Each tool, and what its answer holds only if it has reached the agent or its records.
TOOLS = {"status": "armed", "look": "", "history": "incidents"}


class Assistant:
    def __init__(self, portal: BlockingPortal, client: Client) -> None:
        self._portal, self._client, self._tools = portal, client, itertools.cycle(TOOLS)
        self.server = next(it for it in psutil.Process().children() if "mcp" in it.cmdline())
        self.answers = 0
        self.failures: list[str] = []

    def ask(self) -> None:
        """Calls the next tool, and waits for it."""
        tool = next(self._tools)
        try:
            result = self._portal.call(self._client.call_tool, tool, {}, PATIENCE_S)
        except MCPError as error:
            self.failures.append(f"{tool}: {error}")
            return
        has_picture = any(it.type == "image" for it in result.content)
        if has_picture or (result.structured_content or {}).get(TOOLS[tool]):
            self.answers += 1
        else:
            self.failures.append(f"{tool}: {str(result.content)[:300]}")


@contextlib.contextmanager
def assistant_of(home: Path) -> Iterator[Assistant]:
    program, *words = (*SACCADE, "mcp", "--home", str(home))
    client = Client(StdioServerParameters(command=program, args=words, env=environment()))
    with start_blocking_portal() as portal, contextlib.ExitStack() as stack:
        connection = portal.wrap_async_context_manager(client)
        connection.__enter__()
        # It is told of no error of ours, which its task group would wrap in a group.
        stack.callback(connection.__exit__, None, None, None)
        yield Assistant(portal, client)
