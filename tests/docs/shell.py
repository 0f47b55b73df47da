"""Run a page's commands as its reader would, and compare what they print with what it shows."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.docs.pages import examples


class Shell:
    def __init__(self, folder, swaps):
        """`swaps` gives, for an address or a placeholder on the page, what stands for it here."""
        self.folder, self.swaps = folder, swaps
        self.environment = {name: value for name, value in os.environ.items() if "BYROTE_" not in name}
        self.environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def swapped(self, text):
        for written, real in self.swaps.items():
            text = text.replace(written, str(real))
        return text

    def follow(self, code):
        """What the last command printed. One with no output shown must succeed."""
        for example in examples(self.swapped(code)):
            printed = self.run(example.command, may_fail=bool(example.shown))
            pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", example.shown)))
            assert re.match(pattern, printed, re.S), f"{example.command}\n{printed}\nis not\n{example.shown}"
        return printed

    def run(self, command, may_fail=False):
        if command.startswith("export "):
            listed = self._output(["bash", "-c", f"{command}\nenv -0"])
            self.environment = dict(entry.split("=", 1) for entry in listed.split("\0") if entry)
            return ""
        answered = re.sub(r"(byrote approve \w+)(?! --yes)\b", r"\1 --yes", command)  # nobody is here to ask
        return self._output(["bash", "-c", answered], may_fail)

    def python(self, code):
        """A comment after a `print` is what it prints."""
        printed = self._output([sys.executable, "-c", self.swapped(code)])
        assert printed.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)

    @contextmanager
    def serving(self, command):
        """From when it prints its first line."""
        line = ["bash", "-c", f"exec {self.swapped(command)}"]
        with subprocess.Popen(line, **self._manner) as server:
            try:
                assert "Serving" in (first := server.stdout.readline()), first
                yield
            finally:
                server.terminate()
                server.communicate()

    def _output(self, line, may_fail=False):
        done = subprocess.run(line, check=False, **self._manner)
        assert may_fail or done.returncode == 0, f"{line[-1]}\n{done.stdout}"
        return done.stdout

    @property
    def _manner(self):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return {"cwd": self.folder, "env": self.environment, "encoding": "utf-8", **pipes}


@contextmanager
def teaching_in(folder, swaps):
    """A shell that leaves no drive open."""
    shell = Shell(folder, swaps)
    try:
        yield shell
    except BaseException:
        shell.run("byrote drive stop")
        raise
