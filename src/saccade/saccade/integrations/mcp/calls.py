"""Runs each call of a tool in a process of its own.

So a call can be cancelled at any point, no library can write to the client, the settings are read
afresh, and a server that waits for days holds neither a model nor a place in the ROS graph.
"""

import contextlib
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent

WORKER = (sys.executable, "-P", "-m", "saccade.integrations.mcp.worker")
LONGEST_LINE_BYTES = 8 << 20
LEAVE_WITHIN_S = 2.0


class ToolCalls:
    def __init__(self, home: Path, config: Path | None) -> None:
        self._place = {"home": str(home), "config": config and str(config.absolute())}

    async def make(
        self, tool: str, context: Context | None = None, **arguments: object
    ) -> CallToolResult:
        """`context` gets its progress. Raises `ToolError`."""
        request = json.dumps({**self._place, "tool": tool, "arguments": arguments})
        worker = await anyio.open_process(WORKER, stderr=None, start_new_session=True)
        try:
            reply = await _reply_of(worker, request, context)
        except (anyio.IncompleteRead, anyio.BrokenResourceError):
            raise ToolError("its process died, perhaps for lack of memory: ask for less") from None
        finally:
            with anyio.CancelScope(shield=True):
                await _end(worker)
        if "error" in reply:
            raise ToolError(reply["error"])
        text = json.dumps(reply["result"], ensure_ascii=False)
        content: list[ContentBlock] = [TextContent(type="text", text=text)]
        if reply["picture"]:
            content.append(
                ImageContent(type="image", data=reply["picture"], mime_type="image/jpeg")
            )
        return CallToolResult(content=content, structured_content=reply["result"])


async def _reply_of(worker: Process, request: str, context: Context | None) -> dict[str, Any]:
    assert worker.stdin and worker.stdout
    await worker.stdin.send(request.encode())
    await worker.stdin.aclose()
    lines = BufferedByteReceiveStream(worker.stdout)
    while True:
        reply: dict[str, Any] = json.loads(await lines.receive_until(b"\n", LONGEST_LINE_BYTES))
        if "share" not in reply:
            return reply
        if context:
            await context.report_progress(reply["share"], 1.0, reply["doing"])


async def _end(worker: Process) -> None:
    """With all that it has started. SIGTERM lets `find` remove what it has unpacked."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(worker.pid, number)
        with anyio.move_on_after(LEAVE_WITHIN_S):
            await worker.wait()
    await worker.aclose()
