"""Serve capabilities, profiles and automations from a git branch."""
