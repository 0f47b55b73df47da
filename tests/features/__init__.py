"""Recipes: one for each outward behaviour of the service. See docs/proving.md."""
