"""Made-up hosts and programs, and Debian's packages."""

import asyncio
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from threading import Thread

import pytest

from byrote.practice.tn3270 import Panel, Terminal
from tests.real import is_root_on_debian_12


def need(program, package=None):
    """The program's path, once its package is installed."""
    path = f"{os.environ['PATH']}:/usr/sbin"
    if not shutil.which(program, path=path):
        if os.environ.get("CI") != "true" and not is_root_on_debian_12():
            pytest.skip(f"{program} is installed from Debian 12's packages, which needs root on Debian 12")
        apt = "apt-get -qq -o DPkg::Lock::Timeout=900"
        install = f"{apt} install -y --no-install-recommends {package or program}"
        command = f"export DEBIAN_FRONTEND=noninteractive; {install} || {{ {apt} update && {install}; }}"
        subprocess.run(command, shell=True, check=True)
    return shutil.which(program, path=path)


def term(*command):
    return f"term:{shlex.join(map(str, command))}"


def python(folder, source):
    (folder / "program.py").write_text(source)
    return term(sys.executable, "-I", "-S", folder / "program.py")


def panel(title, *lines, keys=""):
    drawn = Panel()
    drawn.text(0, (80 - len(title)) // 2, title, bright=True)
    for row, line in enumerate(lines, 2):
        drawn.text(row, 2, line)
    drawn.text(23, 1, keys)
    return drawn


@contextmanager
def hosting(converse, tls=None):
    """The port of a host that runs `converse(terminal, writer)` for each connection."""

    async def serve(reader, writer):
        with closing(writer), suppress(OSError, EOFError, asyncio.CancelledError):
            terminal = Terminal(reader, writer)
            await terminal.negotiate()
            await converse(terminal, writer)

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        loop = runner.get_loop()
        thread = Thread(target=loop.run_forever)
        thread.start()
        starting = asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls)
        server = asyncio.run_coroutine_threadsafe(starting, loop).result()
        try:
            yield server.sockets[0].getsockname()[1]
        finally:
            loop.call_soon_threadsafe(server.close)
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            closer = Thread(target=runner.close)  # this thread may have a running loop of its own
            closer.start()
            closer.join()
