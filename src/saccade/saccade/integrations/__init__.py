"""What a lab's other tools read: metrics for Prometheus, and an MCP server for assistants."""
