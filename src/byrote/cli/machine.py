"""Commands for trying byrote out on this machine."""

import json
import signal
from threading import Event
from typing import Annotated

from typer import Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply, columns, mode

commands = Typer()
PRACTICE_PORT = 8765


@commands.command()
def demo(
    headed: o.Headed = False,
    handoff: Annotated[
        bool, Option("--handoff", help="Take over a stuck run yourself, in the console.")
    ] = False,
) -> Reply:
    """Watch a task being learned and replayed, on the practice app. Needs no key."""
    from byrote.cli.demo import run_demo

    return run_demo(headed, PRACTICE_PORT, handoff)


@commands.command()
def doctor() -> Reply:
    """Say what this machine lacks, and how to get it."""
    from byrote.cli.doctor import examine

    return examine()


@commands.command()
def practice(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = PRACTICE_PORT,
    terminal_port: Annotated[
        int | None, Option(min=0, max=65535, help="The green screen's. It is 3270, unless --port is given.")
    ] = None,
    seed: Annotated[int, Option(help="The same seed gives the same records.")] = 0,
    members: Annotated[int, Option(min=1, max=100_000, help="How many members each tenant has.")] = 200,
    fault: Annotated[o.Many, Option(metavar="NAME", help="A fault that is to strike once.")] = None,
) -> int:
    """Serve the practice app, a made-up credit union, until Ctrl-C."""
    from byrote import practice as made_up

    if terminal_port is None:
        terminal_port = 3270 if port == PRACTICE_PORT else 0
    app = made_up.PracticeApp(port, seed, members, terminal_port=terminal_port)
    for name in fault or ():
        app.fault(name)
    stopped = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    with app:
        urls = {tenant: app.url(tenant) for tenant in made_up.SKINS}
        ordinary = [number for number, member in app.bank().members.items() if not member.restricted][:3]
        control = app.url().replace("/north/", "/_control/faults")
        data = {
            "status": "success",
            "url": app.url(),
            "tenants": urls,
            "terminal_url": app.terminal_url(),
            "user": made_up.USER,
            "password": made_up.PASSWORD,
            "members": ordinary,
            "unknown_member": made_up.UNKNOWN_MEMBER,
            "restricted_member": made_up.RESTRICTED_MEMBER,
            "faults": made_up.FAULTS,
            "pending_faults": app.pending_faults(),
            "control_url": control,
        }
        facts = [
            *([f"Tenant {tenant}", url] for tenant, url in urls.items()),
            ["Green screen", app.terminal_url()],
            ["Sign-in", f"{made_up.USER} / {made_up.PASSWORD}"],
            ["Members", ", ".join(ordinary)],
            ["Unknown member", made_up.UNKNOWN_MEMBER],
            ["Restricted member", made_up.RESTRICTED_MEMBER],
        ]
        faults = [
            [f"  {name}{' (on)' * (name in app.pending_faults())}", does]
            for name, does in made_up.FAULTS.items()
        ]
        lines = [
            "The practice app is a made-up credit union's back office.\n",
            columns(facts),
            f'\nFaults, by --fault NAME or by posting {{"name": "NAME"}} to {control}',
            columns(faults),
            "\nCtrl-C stops it.",
        ]
        print(json.dumps(data) if mode.json else "\n".join(lines), flush=True)
        stopped.wait()
    return 0
