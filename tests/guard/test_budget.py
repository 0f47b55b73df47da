from decimal import Decimal

import pytest

from byrote.capability.budget import Budget
from byrote.errors import Stop, UsageError
from byrote.guard.budget import Meter


def test_overrides_change_only_the_named_limits():
    assert Budget(steps=5).overridden({"cost": "0.25"}) == Budget(steps=5, cost=Decimal("0.25"))


@pytest.mark.parametrize("limits", [{"step": "5"}, {"steps": "0"}, {"seconds": "inf"}, {"cost": "lots"}])
def test_bad_overrides_are_usage_errors(limits):
    with pytest.raises(UsageError, match=next(iter(limits))):
        Budget().overridden(limits)


@pytest.mark.parametrize("name", ["steps", "tokens", "cost"])
def test_a_limit_may_be_reached_but_not_passed(name):
    meter = Meter(Budget(**{name: 2}))
    meter.spend(**{name: 2})
    with pytest.raises(Stop, match=f"--budget {name}=N"):
        meter.spend(**{name: 1})


def test_time_runs_out():
    meter = Meter(Budget(seconds=1e-9))
    with pytest.raises(Stop, match="--budget seconds=N"):
        meter.spend()
    assert meter.seconds_left == 0
