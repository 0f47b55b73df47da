"""Runs each recipe on each of its databases, and puts the result in the ledger."""

import secrets
import shutil
from contextlib import ExitStack, contextmanager

import pytest

from tests.control import client, lessons, results
from tests.control.features import matches
from tests.control.processes import Unreachable
from tests.control.stack import Stack
from tests.postgres import fresh_database

_OUTCOME = pytest.StashKey[tuple[str, str]]()


@contextmanager
def _prepared(home, database, **how):
    with ExitStack() as cleanup:
        url = cleanup.enter_context(fresh_database()) if database == "postgresql" else ""
        cleanup.callback((stack := Stack.prepare(home, url, **how)).stop)
        yield stack


@pytest.fixture(scope="package")
def _kept():
    with ExitStack() as cleanup:
        yield {}, cleanup


@pytest.fixture
def share(_kept, tmp_path_factory, database):
    """Gives the stack that `start` has started, which it does once for all the recipes that ask."""
    stacks, at_the_end = _kept
    with ExitStack() as cleanup:

        def shared(start, **how):
            if (start, database) not in stacks:
                home = tmp_path_factory.mktemp(database)
                start(stack := at_the_end.enter_context(_prepared(home, database, **how)))
                stacks[start, database] = stack
            cleanup.callback(stacks[start, database].app.reset)
            return cleanup.enter_context(_logs_shown(stacks[start, database]))

        yield shared


def _as_usual(stack):
    stack.start(workers=2 if stack.is_on_postgresql else 0)


@pytest.fixture
def service(share):
    """Shared with other recipes, so leave it as it was. On PostgreSQL it has two separate workers."""
    return share(_as_usual)


@pytest.fixture
def variant(service):
    """Adds the lookup again, in an app of its own, with some fields replaced. Gives a way to start it."""
    name = f"variant_{secrets.token_hex(3)}"

    def add(**changes):
        lessons.copy_lookup(service.workspace, name, **changes)
        return lambda member, tenant=None: service.api.start(
            name, {"member_id": member}, tenant=tenant, engine="direct"
        )

    yield add
    shutil.rmtree(service.workspace / "capabilities" / name, ignore_errors=True)
    service.write({f"apps/{name}.yaml": None})


@pytest.fixture
def prepare(tmp_path, database):
    """Gives a stack of the recipe's own, which it then starts."""
    with ExitStack() as cleanup:

        def prepared(**how):
            stack = cleanup.enter_context(_prepared(tmp_path / "home", database, **how))
            return cleanup.enter_context(_logs_shown(stack))

        yield prepared


@contextmanager
def _logs_shown(stack):
    """pytest shows what is printed if the recipe fails. A traceback in a log fails it."""
    before = {log: log.stat().st_size for log in stack.home.glob("logs/*.log")}
    yield stack
    added = {
        log.name: log.read_bytes()[before.get(log, 0) :] for log in sorted(stack.home.glob("logs/*.log"))
    }
    text = "".join(f"{name}:\n{lines.decode(errors='replace')}" for name, lines in added.items() if lines)
    print(text)
    assert "Traceback (most recent call last)" not in text, text[-4000:]


def _feature(node):
    mark = node.get_closest_marker("feature")
    return mark and mark.args[0]


def pytest_generate_tests(metafunc):
    if not (feature := _feature(metafunc.definition)):
        return
    # A group stays on one of pytest's workers, so each shared service is started once.
    kind = "shared" if "service" in metafunc.fixturenames else "own"
    known_bug = [pytest.mark.xfail(reason=feature.bug, raises=AssertionError, strict=True)] * bool(
        feature.bug
    )
    metafunc.parametrize(
        "database",
        [
            pytest.param(d, marks=[pytest.mark.xdist_group(name=f"{kind}-{d}"), *known_bug])
            for d in feature.databases
        ],
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    client.driven.clear()
    result = yield
    for route in feature.routes if (feature := _feature(item)) else ():
        assert any(matches(route, each) for each in client.driven), f"The recipe never drove {route}."
    return result


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if feature := _feature(item):
        if not report.passed and _OUTCOME not in item.stash:
            item.stash[_OUTCOME] = _setback(report, call.excinfo)
        if call.when == "teardown":
            result, reason = item.stash.get(_OUTCOME, ("pass", ""))
            results.record(feature.id, item.callspec.params["database"], result, item.callspec.id, reason)
    return report


def _setback(report, raised):
    if hasattr(report, "wasxfail"):
        return "expected_failure", report.wasxfail
    blocked = report.skipped or (raised and raised.errisinstance(Unreachable))
    reason = raised.exconly() if raised else report.longreprtext
    return "blocked" if blocked else "fail", reason.partition("\n")[0][:300]
