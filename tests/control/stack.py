"""A service, its workers and the practice app, with a home, keys and ports of their own."""

import base64
import json
import os
import secrets
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

import sqlalchemy

from byrote.guard.private import private_dir, write_private
from byrote.practice import PASSWORD
from byrote.service.callers.keys import Keys, Rights
from byrote.store.database import Database
from byrote.surfaces.browser import find_browser
from tests.control import lessons
from tests.control.client import Client
from tests.control.processes import ROOT, Process, Unreachable
from tests.control.results import source_hash
from tests.control.stand import Stand
from tests.real import free_port

SERVER = "server"
_READY = {"serve": "Serving http", "worker": "Taking runs."}


@dataclass
class Stack:
    """All that it knows is in its home, so another process can `open` it."""

    home: Path
    port: int
    app_port: int
    env: dict[str, str]
    options: list[str]  # of `byrote serve`
    processes: dict[str, Process] = field(default_factory=dict)
    code: str = ""  # that its server was started on
    tls = False  # or the context that trusts its certificate

    @classmethod
    def prepare(cls, home, database_url="", env=None, options=()):
        """Only the practice app is running yet."""
        home, app_port = private_dir(Path(home).absolute()), free_port()
        own = {
            "HOME": str(home),
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(ROOT / "src"),
            "BYROTE_BROWSER": str(find_browser() or ""),
            "BYROTE_NO_SANDBOX": os.environ.get("BYROTE_NO_SANDBOX", ""),
            "BYROTE_DATABASE_URL": database_url,
            "BYROTE_API_KEY": secrets.token_hex(24),
            "BYROTE_ENCRYPTION_KEY": secrets.token_hex(32),
            "BYROTE_SECRET_PASSWORD": PASSWORD,
            "BYROTE_SECRET_HOOK": _webhook_secret(),
            "BYROTE_CALLBACK_SECRET": _webhook_secret(),
            "BYROTE_CALLBACK_HOSTS": f"127.0.0.1:{app_port}",
        }
        stack = cls(home, free_port(), app_port, own | (env or {}), list(map(str, options)))
        stack.save()
        lessons.furnish(stack.workspace, {tenant: stack.app.url(tenant) for tenant in Stand.tenants})
        line = [sys.executable, "-u", "-m", "tests.control.stand", app_port]
        stack._spawn("app", line, cwd=ROOT).await_log("Running on")
        return stack

    @classmethod
    def open(cls, home):
        try:
            saved = json.loads(Path(home, "stack.json").read_text())
        except FileNotFoundError:
            raise Unreachable(f"Nothing was launched in {home}. Run `tools/control launch`.") from None
        processes = {name: Process(**each) for name, each in saved["processes"].items()}
        return cls(**saved | {"home": Path(home).absolute(), "processes": processes})

    # Processes

    def start(self, workers=0):
        """With workers, the server takes no runs itself."""
        if workers:
            self.options.append("--no-worker")
        self._await([self._serve(), *(self._work() for _ in range(workers))])
        return self

    def add_worker(self, **env):
        return self._await([self._work(**env)])

    def restart(self, hard=False, **env):
        """The server alone. `env` is for this start only."""
        self.server.kill() if hard else self.server.end()
        return self._await([self._serve(**env)])

    def rotate_encryption_key(self, hard=False):
        """The server is given the new key and the old. Later starts get only the new."""
        old, self.env["BYROTE_ENCRYPTION_KEY"] = self.env["BYROTE_ENCRYPTION_KEY"], secrets.token_hex(32)
        self.restart(hard, BYROTE_ENCRYPTION_KEY=f"{self.env['BYROTE_ENCRYPTION_KEY']},{old}")

    def stop(self, hard=True):
        """Returns the names of those that were still running."""
        self._held.close()
        running = [name for name, process in self.processes.items() if process.is_alive]
        for name in reversed(running):
            self.processes[name].kill() if hard else self.processes[name].end()
        return running

    @property
    def server(self):
        return self.processes[SERVER]

    @property
    def workers(self):
        """The separate ones that are alive."""
        return [each for name, each in self.processes.items() if name.startswith("worker") and each.is_alive]

    # Talking to them

    @property
    def url(self):
        return f"http{'s' * ('--certificate' in self.options)}://127.0.0.1:{self.port}"

    @cached_property
    def app(self):
        return self._held.enter_context(closing(Stand(self.app_port)))

    @cached_property
    def api(self):
        """With the default key, whose scopes are call, approve and operate."""
        return self.client(self.env["BYROTE_API_KEY"])

    def client(self, key=None, tls=None):
        return self._held.enter_context(closing(Client(self.url, key, tls or self.tls)))

    def caller(self, *scopes, **limits):
        """A client with a new key, and that key's `name`. The limits are `capabilities` and `tenants`."""
        name = f"key-{secrets.token_hex(4)}"
        client = self.client(Keys(self.database).add(name, Rights(scopes=scopes or ["call"], **limits)))
        client.name = name
        return client

    def command(self, *arguments, **env):
        """`byrote ARGUMENTS --json` in the served workspace: its exit code, and what it printed."""
        line = [sys.executable, "-m", "byrote", *map(str, arguments), "--json"]
        how = {"cwd": self.workspace, "env": self.env | env, "stdin": subprocess.DEVNULL, "timeout": 120}
        done = subprocess.run(line, stdout=subprocess.PIPE, **how)
        return done.returncode, json.loads(done.stdout)

    # Their state

    @property
    def is_on_postgresql(self):
        return bool(self.env["BYROTE_DATABASE_URL"])

    @property
    def workspace(self):
        return self.home / "workspace"

    def write(self, files):
        lessons.write_files(self.workspace, files)

    def change_profile(self, **fields):
        lessons.change_profile(self.workspace, **fields)

    @cached_property
    def database(self):
        with patch.dict(os.environ, {"BYROTE_ENCRYPTION_KEY": self.env["BYROTE_ENCRYPTION_KEY"]}):
            opened = Database(self.workspace / ".byrote", self.env["BYROTE_DATABASE_URL"])
        return self._held.enter_context(closing(opened))

    def rows(self, query, **values):
        """The database itself refuses any change."""
        if url := self.env["BYROTE_DATABASE_URL"]:
            url = url.replace("postgresql:", "postgresql+psycopg:", 1)
            prepared = {"prepare_threshold": 0}  # so that it is one statement, with no COMMIT before it
            engine = sqlalchemy.create_engine(
                url, connect_args=prepared, execution_options={"postgresql_readonly": True}
            )
        else:
            engine = sqlalchemy.create_engine(
                f"sqlite:///file:{self.workspace}/.byrote/byrote.db?mode=ro&uri=1"
            )
        try:
            with engine.connect() as connection:
                return [dict(row) for row in connection.execute(sqlalchemy.text(query), values).mappings()]
        finally:
            engine.dispose()

    def places_holding(self, *texts):
        """The files and tables in which any of these bytes are stored. The stack's own notes aside."""
        self.database.close()  # it reconnects; reading SQLite's files would drop its locks on them
        places = {}
        for path in set(self.home.rglob("*")) - {self.home / "stack.json"}:
            with suppress(OSError):  # a folder, or gone by now
                places[str(path)] = path.read_bytes()
        if self.is_on_postgresql:
            tables = (
                "schemaname || '.' || tablename AS name FROM pg_tables WHERE schemaname IN ('public', 'dbos')"
            )
            for table in self.rows(f"SELECT {tables}"):
                places[table["name"]] = repr(self.rows(f"SELECT * FROM {table['name']}")).encode()
        return [place for place, content in places.items() if any(text in content for text in texts)]

    def save(self):
        write_private(self.home / "stack.json", json.dumps(asdict(self), default=str).encode())

    @cached_property
    def _held(self):
        return ExitStack()

    def _serve(self, **env):
        self.code = source_hash()
        return self._byrote(SERVER, self.workspace, ["serve", "--port", self.port, *self.options], env)

    def _work(self, **env):
        name = f"worker-{sum(name.startswith('worker') for name in self.processes) + 1}"
        return self._byrote(name, private_dir(self.home / name), ["worker"], env)

    def _byrote(self, name, folder, arguments, env):
        process = self._spawn(
            name, [sys.executable, "-m", "byrote", *arguments], cwd=folder, env=self.env | env
        )
        return process, _READY[arguments[0]]

    def _spawn(self, name, line, **how):
        logs = private_dir(self.home / "logs")
        log = logs / f"{len(list(logs.glob('*.log'))) + 1:02}-{name}.log"
        self.processes[name] = Process.start(line, log, **how)
        self.save()
        return self.processes[name]

    def _await(self, starting):
        for process, ready in starting:
            process.await_log(ready)
        return process


def _webhook_secret():
    return f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}"
