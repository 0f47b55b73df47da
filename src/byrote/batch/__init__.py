"""Run a capability over the rows of a file."""
