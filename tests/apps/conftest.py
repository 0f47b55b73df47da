"""Each real application is started once. Its tests share a worker, so they take turns with it."""

import pytest

from tests import real


def _shared(name):
    @pytest.fixture(scope="session")
    def application():
        with real.running(name) as running:
            yield running

    return application


sql_ledger, adminer, redmine = map(_shared, ("sql-ledger", "adminer", "redmine"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for name in {"sql_ledger", "adminer", "redmine"} & set(item.fixturenames):
            item.add_marker(pytest.mark.real_app)
            item.add_marker(pytest.mark.xdist_group(name))
            item.add_marker(pytest.mark.timeout(real.START_SECONDS))
