"""Capabilities as a model's tools, and the agent that works with them."""
