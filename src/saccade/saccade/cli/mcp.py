"""`saccade mcp`."""

import sys
from pathlib import Path

from saccade.cli import options
from saccade_drivers import extras


def mcp(config: options.Config = None, home: options.Home = None) -> None:
    """Serve a home to an assistant, by MCP on standard input and output. It can stop, never arm.

    saccade mcp --home ~/saccade
    """
    extras.provide("mcp")
    from saccade.integrations.mcp.server import server_of
    from saccade.settings import layers

    server = server_of(Path(layers.load({"home": home}, config).home), config)
    if sys.stdin.isatty():
        print(
            "saccade: an assistant starts this command: see docs/guides/integrations.md",
            file=sys.stderr,
        )
    server.run("stdio")
