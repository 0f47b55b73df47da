"""The HTTP face of the service: REST, MCP and the console."""
