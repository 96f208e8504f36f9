"""`saccade mcp`. `server.py` declares the tools, and each call runs in a `worker.py` of its own."""

BY = "an assistant"
