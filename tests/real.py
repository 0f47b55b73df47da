"""Runs a real application from tests/apps. Each launcher's header gives its sign-in and its data."""

import csv
import http.client
import io
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from platform import freedesktop_os_release

import pytest

LAUNCHERS = Path(__file__).parent / "apps"
START_PAGES = {"sql-ledger": "/login.pl", "adminer": "/", "redmine": "/login"}
SQLITE_FILES = {"adminer": "data/office.db", "redmine": "redmine.db"}
START_SECONDS = 900  # the first start installs Debian packages


@dataclass(frozen=True)
class RealApp:
    name: str
    url: str  # the sign-in page
    state: Path

    def sql(self, query):
        """Rows from the application's own database, as tuples of text. NULL is the empty string."""
        if self.name in SQLITE_FILES:
            command = [
                "sqlite3",
                "-csv",
                "-cmd",
                ".timeout 10000",
                self.state / SQLITE_FILES[self.name],
                query,
            ]
        else:
            command = [self.state / "sql", query, "--csv", "--quiet"]
        output = subprocess.check_output(command, encoding="utf-8")
        return [tuple(row or [""]) for row in csv.reader(io.StringIO(output))]


def free_port():
    """Below the range that the system hands out, so that no other test takes it before the app binds it."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := random.SystemRandom().randrange(20_000, 30_000)))
            return port


@contextmanager
def running(name):
    """A private, freshly seeded copy of the application."""
    if os.environ.get("CI") != "true" and not is_root_on_debian_12():
        pytest.skip(f"{name} is installed from Debian 12's packages, which needs root on Debian 12")
    port = free_port()
    with tempfile.TemporaryDirectory(prefix=f"{name}-") as folder:
        state, log = Path(folder, "state"), Path(folder, "launcher.log")
        with log.open("wb") as output:
            launcher = subprocess.Popen(
                [LAUNCHERS / name, str(port), state], stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        try:
            deadline = time.monotonic() + START_SECONDS
            while (status := _status(port, START_PAGES[name])) is None:
                if launcher.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"{name} did not start:\n{log.read_text(errors='replace')[-3000:]}")
                time.sleep(0.1)
            assert status == 200, f"{name} answered {status}:\n{(state / 'log').read_text()[-3000:]}"
            yield RealApp(name, f"http://127.0.0.1:{port}{START_PAGES[name]}", state)
        finally:
            launcher.terminate()  # it stops its own servers
            launcher.wait()


def is_root_on_debian_12():
    if sys.platform != "linux" or os.geteuid() != 0:
        return False
    release = freedesktop_os_release()
    return (release["ID"], release.get("VERSION_ID")) == ("debian", "12")


def _status(port, path):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        try:
            connection.request("GET", path, headers={"User-Agent": "Mozilla/5.0"})  # SQL-Ledger needs one
            return connection.getresponse().status
        except (OSError, http.client.HTTPException):
            return None
