"""Counts what a run uses, and stops it at its budget."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from byrote.capability.budget import Budget
from byrote.errors import Stop


class Meter:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.steps = 0
        self.tokens = 0
        self.cost = Decimal(0)
        self._deadline = time.monotonic() + budget.seconds

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Time spent waiting for a person is not counted."""
        left = self.seconds_left
        try:
            yield
        finally:
            self._deadline = time.monotonic() + left

    def spend(self, steps: int = 0, tokens: int = 0, cost: Decimal | int = 0) -> None:
        """Add to the totals. Stops once any is over its limit, or the time is up."""
        self.steps += steps
        self.tokens += tokens
        self.cost += cost
        for name, over in (
            ("steps", self.steps > self.budget.steps),
            ("tokens", self.tokens > self.budget.tokens),
            ("cost", self.cost > self.budget.cost),
            ("seconds", self.seconds_left == 0),
        ):
            if over:
                limit = f"{name}={getattr(self.budget, name)}"
                raise Stop(
                    "BUDGET",
                    f"The run used up its budget ({limit}). "
                    f"Raise it in the app profile, or with --budget {name}=N.",
                )
