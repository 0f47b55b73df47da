import pytest

from tests.console.people import Attended, browser_page


@pytest.fixture
def attended():
    return Attended()


@pytest.fixture
def page():
    with browser_page() as opened:
        errors = []
        opened.on("pageerror", lambda error: errors.append(error))
        yield opened
        assert errors == []
