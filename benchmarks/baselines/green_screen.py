"""The practice app's green screen: plain tnz baseline.

Usage: python green_screen.py HOST PORT MEMBER
"""

import os
import sys

os.environ["TNZ_LOGGING"] = ""  # or it would write tnz.log

from tnz import tnz


def wait_for(terminal, text):
    while terminal.system_lock_wait or text not in terminal.scrstr():
        assert terminal.wait(10) and not terminal.seslost


def sign_in(host, port):
    terminal = tnz.connect(host, port, secure=False)
    wait_for(terminal, "TELLER SIGN IN")
    terminal.key_data("teller")
    terminal.key_tab()
    terminal.enter(os.environ["BYROTE_SECRET_PASSWORD"])
    wait_for(terminal, "MAIN MENU")
    return terminal


def savings_balance(terminal, member):
    terminal.enter("1")
    wait_for(terminal, "MEMBER INQUIRY")
    terminal.enter(member)
    wait_for(terminal, "S=Select")
    row = next(n for n, line in enumerate(terminal.scrstr().splitlines(), 1) if line[7:18].strip() == member)
    terminal.set_cursor_position(row, 4)
    terminal.enter("S")
    wait_for(terminal, "MEMBER DETAIL")
    text = next(line for line in terminal.scrstr().splitlines() if line.startswith("  Savings")).split()[2]
    terminal.pf3()
    wait_for(terminal, "MAIN MENU")
    return "-" * text.endswith("-") + text.strip("-").replace(",", "")


if __name__ == "__main__":
    host, port, member = sys.argv[1:]
    print(savings_balance(sign_in(host, int(port)), member))
