"""Primitives for each kind of user interface."""
