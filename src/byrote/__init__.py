"""Teach a task in a legacy back-office UI once, then call it as a typed function."""
