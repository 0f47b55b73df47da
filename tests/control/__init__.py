"""Runs this checkout's service for real. `tools/control` and the recipes in tests/features share it."""
