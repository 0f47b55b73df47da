"""Capabilities, and the tools that teach them, over MCP."""
