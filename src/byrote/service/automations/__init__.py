"""Triggers bound to capabilities or prompts: schedules, signed webhooks and dispatch by hand."""
