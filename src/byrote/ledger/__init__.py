"""Writes and their approvals, recorded durably so that each happens at most once."""
