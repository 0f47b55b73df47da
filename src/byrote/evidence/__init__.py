"""Append-only records of what each run did."""
