"""The same lookup on the practice app's green screen: four exchanges with the host, on a warm connection."""

import asyncio
import os
import subprocess
import sys
from contextlib import contextmanager

from benchmarks.baselines import green_screen as script
from benchmarks.speed.timing import interleaved, replaying, summary
from byrote.practice import PASSWORD, PracticeApp
from tests.terminal.teaching import teach_balance

HOST_MS = (0, 5, 20)  # how long the host and the network take over each screen
_SERVE = """
import sys, time
from byrote.practice import PracticeApp, tn3270

def show(terminal, panel, show=tn3270.Terminal.show):
    time.sleep(int(sys.argv[1]) / 1000)
    show(terminal, panel)

tn3270.Terminal.show = show
with PracticeApp() as app:
    print(app.terminal_port, flush=True)
    input()
"""


@contextmanager
def _host(delay):
    """Its port. It has a process of its own."""
    command = [sys.executable, "-c", _SERVE, str(delay)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as app:
        try:
            yield int(app.stdout.readline())
        finally:
            app.communicate(b"\n")


def green_screen(workspace, runs):
    os.environ["BYROTE_SECRET_PASSWORD"] = PASSWORD
    asyncio.set_event_loop(asyncio.new_event_loop())  # tnz takes the thread's
    with PracticeApp() as twin:  # the same seed, so the same data
        teach_balance(workspace, twin.terminal_url())
        bank = twin.bank()
    cases = [(number, str(bank.balance(number))) for number, m in bank.members.items() if not m.restricted]
    report = {}
    for delay in HOST_MS:
        with _host(delay) as port:
            terminal = script.sign_in("127.0.0.1", port)
            ways = {
                "script": lambda member, terminal=terminal: script.savings_balance(terminal, member),
                "byrote": replaying(workspace, "savings_balance", "auto", f"tn3270://127.0.0.1:{port}"),
            }
            rows = summary(interleaved(ways, cases, runs))
            report |= {f"{name}, {delay} ms host": row for name, row in rows.items()}
            terminal.close()
    return report
