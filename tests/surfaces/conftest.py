import pytest

from byrote.surfaces.browser import Browser
from byrote.surfaces.direct import DirectSurface
from byrote.surfaces.seam import Connection
from tests.site import Site
from tests.surfaces.tab import Tab


@pytest.fixture(scope="session")
async def browser():
    browser = Browser()
    yield browser
    await browser.close()


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def other():
    """A second origin."""
    with Site() as site:
        yield site


@pytest.fixture
async def connect(browser, site):
    """Opens a `Tab` on `site` with the given engine and `Connection` settings."""
    tabs = []

    async def connect(engine="browser", site=site, also=(), **settings):
        tab = Tab(site)
        connection = Connection((site.origin, *also), tab.gate, **settings)
        tab.surface = DirectSurface(connection) if engine == "direct" else await browser.surface(connection)
        tabs.append(tab)
        return tab

    yield connect
    for tab in tabs:
        await tab.surface.close()


@pytest.fixture(params=["browser", "direct"])
def engine(request):
    return request.param


@pytest.fixture
async def surface(connect, engine):
    """Each surface in turn."""
    return await connect(engine)


@pytest.fixture
async def tab(connect):
    """The browser surface."""
    return await connect()
