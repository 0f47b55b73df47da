"""Processes that can outlive whoever started them, and are never mistaken for another with the same pid."""

import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import SkipTest

import psutil

ROOT = Path(__file__).parents[2]
PATIENCE = 90  # seconds, which only a failure ever takes
_children = {}


class Unreachable(Exception):
    """Something that a recipe needs did not start or does not answer."""


class Missing(Unreachable, SkipTest):
    """It is not installed, and cannot be."""


def until(look, what="it"):
    """The first true value that `look` gives."""
    deadline, pause = time.monotonic() + PATIENCE, 0.01
    while not (seen := look()):
        assert time.monotonic() < deadline, f"Waited {PATIENCE} seconds for {what}."
        time.sleep(pause := min(pause * 1.5, 0.2))
    return seen


@dataclass(frozen=True)
class Process:
    pid: int
    born: float
    log: str

    @classmethod
    def start(cls, line, log, ready=None, **how):
        with log.open("wb") as output:
            child = subprocess.Popen(
                [*_tied_to_pytest(), *map(str, line)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **how,
            )
        _children[process := cls(child.pid, _birth(psutil.Process(child.pid)), str(log))] = child
        return process.await_log(ready) if ready else process

    def await_log(self, text):
        with suppress(AssertionError):
            until(lambda: text in self.output or not self.is_alive)
        if text not in self.output:
            self.kill()
            raise Unreachable(f"{Path(self.log).stem} did not start: {self.output[-3000:]}")
        return self

    @property
    def output(self):
        return Path(self.log).read_text(errors="replace")

    @property
    def is_alive(self):
        try:
            found = psutil.Process(self.pid)
            return abs(_birth(found) - self.born) < 0.005 and found.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def send(self, number):
        if self.is_alive:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def freeze(self):
        self.send(signal.SIGSTOP)

    def thaw(self):
        self.send(signal.SIGCONT)

    def kill(self):
        return self.end(signal.SIGKILL)

    def end(self, number=signal.SIGTERM):
        self.send(number)
        self.thaw()
        try:
            return self.wait()
        finally:
            self.send(signal.SIGKILL)

    def wait(self):
        """Its exit code, if this process started it."""
        until(lambda: not self.is_alive, f"process {self.pid} to end")
        return _children[self].wait() if self in _children else None


def _tied_to_pytest():
    """On Linux, a test's processes end even if pytest is killed. The tie is to the starting thread."""
    in_test = "PYTEST_CURRENT_TEST" in os.environ and threading.current_thread() is threading.main_thread()
    return ["setpriv", "--pdeathsig", "KILL"] if in_test and shutil.which("setpriv") else []


def _birth(process):
    """Since boot, so that setting the clock does not change it."""
    return process.create_time() - psutil.boot_time()
