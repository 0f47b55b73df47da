"""Named points in a write at which a test can kill the process."""

import os
import signal

FAULT_POINTS = ("claimed", "intent_recorded", "request_leaving", "answered", "settled", "finished")


def fault_point(name: str) -> None:
    if os.environ.get("BYROTE_CRASH_AT") == name:
        os.kill(os.getpid(), signal.SIGKILL)
