"""Run a capability with no model."""
