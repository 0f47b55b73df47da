"""The commands that launch a stack, talk to it and stop it."""

import json
import os
import re
import secrets
import shutil
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import yaml
from typer import Argument, BadParameter, Context, Option, Typer

from tests.control import events, results
from tests.control.client import OPEN, lookup
from tests.control.processes import ROOT, Process, Unreachable
from tests.control.stack import Stack
from tests.postgres import Server

commands, run, event = Typer(), Typer(help="Runs."), Typer(help="Webhook deliveries.")
commands.add_typer(run, name="run")
commands.add_typer(event, name="event")
Pairs = Annotated[list[str] | None, Option(metavar="NAME=VALUE")]
_AGED_SECONDS = 2 * 86_400  # past any max_age_seconds


def _home():
    return Path(os.environ.get("BYROTE_CONTROL_HOME") or ROOT / ".byrote/control").absolute()


def _opened(context):
    return _noted(context, Stack.open(_home()))


def _noted(context, stack):
    context.obj.update(value for name, value in stack.env.items() if re.search("SECRET|KEY|TOKEN", name))
    return stack


def _summary(stack):
    processes = {name: {"pid": each.pid, "alive": each.is_alive} for name, each in stack.processes.items()}
    return {"url": stack.url, "app": stack.app.url(), "home": stack.home, "processes": processes}


def _answer(reply):
    is_json = "json" in reply.headers.get("content-type", "")
    return {
        "ok": reply.is_success,
        "status": reply.status_code,
        "body": reply.json() if is_json else reply.text,
    }


def _pairs(given):
    return dict(each.partition("=")[::2] for each in given or ())


@commands.command()
def launch(
    context: Context,
    database: Literal["sqlite", "postgresql"] = "sqlite",
    workers: Annotated[int, Option(min=0, help="Separate ones, which need PostgreSQL.")] = 0,
    env: Pairs = None,
):
    """Start the practice app and the service, in BYROTE_CONTROL_HOME or .byrote/control."""
    if workers and database == "sqlite":
        raise BadParameter("Separate workers need --database postgresql.")
    if (home := _home()).exists() and any(home.iterdir()):
        assert (home / "stack.json").exists(), f"{home} holds other files. Choose an empty folder."
        running = any(process.is_alive for process in Stack.open(home).processes.values())
        assert not running, f"A stack is running in {home}. Stop it first."
        _stop_postgres()
        shutil.rmtree(home)
    with ExitStack() as on_failure:
        if server := database == "postgresql" and Server.start():
            on_failure.callback(server.stop)
        stack = _noted(context, Stack.prepare(home, server.add_database() if server else "", _pairs(env)))
        on_failure.callback(stack.stop)
        if server:
            (home / "postgres.json").write_text(json.dumps(asdict(server) | {"url": ""}))
        stack.write({f"automations/{scheme}.yaml": _webhook(scheme) for scheme in events.SCHEMES})
        stack.start(workers)
        on_failure.pop_all()
    return {"ok": True, "database": database} | _summary(stack)


def _webhook(scheme):
    hook = {"scheme": scheme, "secret": "hook"} | ({"sent_at": "event.sent"} if scheme == "hmac" else {})
    call = {"capability": "savings_balance", "inputs": {"member_id": "{event.member_id}"}}
    return yaml.safe_dump({"format": 1, "webhook": hook} | call)


@commands.command()
def doctor(context: Context):
    """Whether it is up, runs the code as it now is, and gives the practice app's true answer."""
    stack = _opened(context)
    checks = {
        "processes": lambda: all(process.is_alive for process in stack.processes.values()),
        "current_code": lambda: stack.code == results.source_hash(),
        "ready": lambda: stack.api.get("/readyz").is_success,
        "closed": lambda: stack.client().get("/v1/me").status_code == 401,
        "lookup": lambda: (
            [*stack.api.start(*lookup(), wait=20)["outputs"].values()] == [stack.app.balance("1009")]
        ),
    }
    found = dict.fromkeys(checks, "blocked")
    for name, check in checks.items():
        with suppress(Unreachable):
            try:
                found[name] = "pass" if check() else "fail"
            except AssertionError:
                found[name] = "fail"
    return {"ok": set(found.values()) == {"pass"}, "checks": found} | _summary(stack)


@commands.command()
def api(
    context: Context,
    method: str,
    path: str,
    body: Annotated[str | None, Argument(help="JSON.")] = None,
    scope: Annotated[
        list[str] | None, Option(help="Use a new key with this scope. `none` sends no key.")
    ] = None,
    header: Pairs = None,
):
    """Send one request, with the default key."""
    if not re.match("/(?!/)", path):
        raise BadParameter("The path starts with one slash. The key is sent to no other address.")
    stack = _opened(context)
    caller = stack.client() if scope == ["none"] else stack.caller(*scope) if scope else stack.api
    headers = {"content-type": "application/json"} | _pairs(header)
    return _answer(caller.request(method.upper(), path, content=body, headers=headers))


@run.command()
def wait(context: Context, run_id: str, seconds: Annotated[float, Option(min=0, max=90)] = 60):
    """Wait for a run to end. It is ok if it gave an answer: a success or an outcome."""
    api = _opened(context).api
    found = api.look({"run_id": run_id}, seconds)
    return {
        "ok": found["status"] in ("success", "outcome"),
        "ended": found["status"] not in OPEN,
        "run": found,
    }


@event.command()
def send(
    context: Context,
    automation: Annotated[str, Argument(help="hmac, standard, slack, or one that you have added.")],
    body: Annotated[str, Argument(help="A JSON object.")] = '{"member_id": "1009"}',
    how: Literal["signed", "tampered", "aged", "unsigned"] = "signed",
    id: Annotated[str | None, Option(help="For standard. Give it again to send a duplicate.")] = None,
):
    """Deliver an event. It is ok if a signed one is taken, or if any other is refused as such."""
    stack = _opened(context)
    hook = yaml.safe_load((stack.workspace / f"automations/{automation}.yaml").read_text()).get("webhook")
    assert hook, f"{automation} has no webhook."
    secret = stack.env.get(f"BYROTE_SECRET_{hook['secret'].upper()}")
    assert secret, f"Launch with --env BYROTE_SECRET_{hook['secret'].upper()}=..."
    age = _AGED_SECONDS * (how == "aged")
    headers, content = events.delivery(hook, secret, _object(body), id, age, how == "tampered")
    headers = {} if how == "unsigned" else headers
    answer = _answer(reply := stack.client().post(f"/hooks/{automation}", content=content, headers=headers))
    refusal = f'"code":"{"STALE" if how == "aged" else "BAD_SIGNATURE"}"'
    return answer | {"ok": reply.is_success if how == "signed" else refusal in reply.text, "sent": how}


def _object(text):
    with suppress(ValueError):
        if isinstance(value := json.loads(text), dict):
            return value
    raise BadParameter("The event is a JSON object.")


@commands.command()
def state(context: Context, query: Annotated[str | None, Argument(help="SQL, which can only read.")] = None):
    """Runs by status and the app's own record of writes, or else the rows of a query."""
    stack = _opened(context)
    if query:
        rows = stack.rows(query.replace(":", r"\:"))
        return {"ok": True, "rows": [{name: _shown(value) for name, value in row.items()} for row in rows]}
    runs = stack.rows("SELECT status, count(*) AS runs FROM runs GROUP BY status")
    transfers = {tenant: stack.app.bank(tenant)["transfers"] for tenant in stack.app.tenants}
    return {"ok": True, "runs": {row["status"]: row["runs"] for row in runs}, "transfers": transfers}


def _shown(value):
    return f"{len(value)} sealed bytes" if isinstance(value, bytes) else value


@commands.command()
def logs(context: Context, lines: Annotated[int, Option(min=1)] = 40):
    """The end of each process's log, earlier starts included."""
    paths = sorted(_opened(context).home.glob("logs/*.log"))
    return {"ok": True, "logs": {p.stem: p.read_text(errors="replace").splitlines()[-lines:] for p in paths}}


@commands.command()
def restart(
    context: Context,
    hard: Annotated[bool, Option("--hard", help="With SIGKILL.")] = False,
    rotate: Annotated[Literal["encryption", "api"] | None, Option(help="The key to replace.")] = None,
):
    """Start the server and its workers again, on the code as it now is."""
    stack = _opened(context)
    workers = [name for name in stack.processes if name.startswith("worker")]
    for process in map(stack.processes.pop, workers):
        process.kill() if hard else process.end()
    if rotate == "api":
        stack.env["BYROTE_API_KEY"] = secrets.token_hex(24)
    stack.rotate_encryption_key(hard) if rotate == "encryption" else stack.restart(hard)
    for _ in workers:
        stack.add_worker()
    return {"ok": True} | _summary(_noted(context, stack))


@commands.command()
def stop(context: Context):
    """End what `launch` started, and nothing else. The logs stay until the next launch."""
    return {"ok": True, "ended": _opened(context).stop(hard=False) + _stop_postgres()}


def _stop_postgres():
    if not (path := _home() / "postgres.json").exists():
        return []
    saved = json.loads(path.read_text())
    server = Server(**saved | {"process": Process(**saved["process"])})
    ended = ["postgresql"] * server.process.is_alive
    server.stop()
    path.unlink()
    return ended
