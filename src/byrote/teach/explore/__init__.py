"""Teach a read with no model: search the app for the text that the answer is known to show."""

from byrote.teach.explore.search import Explorer

__all__ = ["Explorer"]
