"""A real PostgreSQL. `with fresh_database() as url` gives an empty database on this process's one server."""

import atexit
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psycopg
from filelock import FileLock

from tests.control.processes import ROOT, Missing, Process, Unreachable
from tests.real import free_port

_SETTINGS = {"max_connections": 300, "shared_buffers": "32MB", "unix_socket_directories": ""}


@dataclass(frozen=True)
class Server:
    folder: str
    url: str  # without a database's name
    process: Process

    @classmethod
    def start(cls, durable=False):
        """Unless it is `durable`, commits do not wait for the disk."""
        programs, port, password = _programs(), free_port(), secrets.token_hex(16)
        # It refuses to run as root, and its own user may be unable to reach root's TMPDIR.
        user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        folder = Path(tempfile.mkdtemp(prefix="byrote-postgres-", dir="/tmp"))
        (folder / "password").write_text(password)
        for path in (folder, folder / "password") if user else ():
            shutil.chown(path, user["user"])
        make = "-D data -U byrote -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync".split()
        made = subprocess.run(
            [programs / "initdb", *make], cwd=folder, capture_output=True, text=True, **user
        )
        if made.returncode:
            shutil.rmtree(folder)
            raise Unreachable(f"initdb failed: {made.stderr}")
        line = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port]
        line += [f"--{name}={value}" for name, value in (_SETTINGS | {"fsync": durable}).items()]
        process = Process.start(line, folder / "log", "ready to accept", cwd=folder, **user)
        return cls(str(folder), f"postgresql://byrote:{password}@127.0.0.1:{port}", process)

    def execute(self, statement):
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(statement)

    def add_database(self):
        self.execute(f"CREATE DATABASE {(name := f'test_{secrets.token_hex(6)}')}")
        return f"{self.url}/{name}"

    def stop(self):
        self.process.end(signal.SIGINT)  # TERM would wait for its clients
        shutil.rmtree(self.folder, ignore_errors=True)


@cache
def shared_server():
    """Under pytest, the test is skipped if PostgreSQL cannot be installed."""
    atexit.register((server := Server.start()).stop)
    return server


@contextmanager
def fresh_database():
    url = shared_server().add_database()
    try:
        yield url
    finally:
        shared_server().execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


def _programs():
    with FileLock(Path(tempfile.gettempdir(), f"byrote-postgres-{os.geteuid()}.lock")):
        if not (initdb := _initdb()):
            setup = subprocess.run(
                [ROOT / "tools/setup.sh", "postgres"], capture_output=True, text=True, start_new_session=True
            )  # so sudo cannot prompt
            if not (initdb := _initdb()):
                raise (Unreachable if os.environ.get("CI") == "true" else Missing)(setup.stderr.strip())
    return Path(initdb).resolve().parent


def _initdb():
    return max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
