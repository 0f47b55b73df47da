"""These tests run real GTK programs, which are installed from Debian 12's packages if they are missing."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from byrote.surfaces.desktop import DesktopSurface
from byrote.surfaces.seam import Connection
from tests import real
from tests.site import Site
from tests.surfaces.tab import Tab, elements, text_of

PACKAGES = "xvfb dbus at-spi2-core fonts-dejavu-core homebank python3-gi gir1.2-gtk-3.0".split()
APT = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=900"]
HERE = Path(__file__).parent


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent == HERE:
            item.add_marker(pytest.mark.real_app)
            item.add_marker(pytest.mark.xdist_group("desktop"))
            item.add_marker(pytest.mark.timeout(real.START_SECONDS))


@pytest.fixture(scope="session", autouse=True)
def packages():
    if os.environ.get("CI") != "true" and not real.is_root_on_debian_12():
        pytest.skip("the programs are installed from Debian 12's packages, which needs root on Debian 12")
    listed = subprocess.run(["dpkg-query", "-Wf", "${db:Status-Status} ", *PACKAGES], capture_output=True)
    if listed.stdout.split() != [b"installed"] * len(PACKAGES):
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        install = [*APT, "install", "-y", "--no-install-recommends", *PACKAGES]
        if subprocess.run(install, env=environment).returncode:
            subprocess.run([*APT, "update"])
            subprocess.run(install, env=environment, check=True)


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def client(site, tmp_path):
    """The command of a program that shows `site`."""
    return "env", f"HOME={tmp_path}", "/usr/bin/python3", str(HERE / "client.py"), site.url()


@pytest.fixture
def client_url(client):
    return f"desktop:{shlex.join(client)}"


class Window(Tab):
    def _find(self, id_):
        """A button has no id here, so it goes by its wording."""
        (document,) = self.seen.documents
        worded = (
            e for e in elements(document.root) if text_of(e).casefold() == id_ and e[0] in ("button", "td")
        )
        return super()._find(id_) or (document, [*worded][-1])


@pytest.fixture
async def surface(site, client):
    window = Window(site)
    window.surface = DesktopSurface(Connection(("desktop://client",), window.gate, command=client))
    yield window
    await window.surface.close()
