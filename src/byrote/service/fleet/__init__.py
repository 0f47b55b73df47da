"""Durable runs, on one process or many: the queues, the workers that take from them, and their watchdog."""
