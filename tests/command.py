"""Run `byrote` as its users do."""

import json
import subprocess
import sys


class Command:
    def __init__(self, workspace):
        self.workspace = workspace

    def run(self, *arguments):
        line = [sys.executable, "-m", "byrote", "--workspace", str(self.workspace), *map(str, arguments)]
        return subprocess.run(line, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)

    def __call__(self, *arguments, exits=0):
        """The one JSON object that it prints."""
        done = self.run(*arguments, "--json")
        assert done.returncode == exits, done.stdout + done.stderr
        return json.loads(done.stdout)

    def ref(self, name, role=None):
        nodes = self("drive", "observe", "--find", name)["screen"]["nodes"]
        return next(node["ref"] for node in nodes if node["name"] == name and role in (None, node["role"]))

    def click(self, name, role):
        return self("drive", "act", "click", self.ref(name, role))["screen"]

    def fill(self, name, value):
        return self("drive", "act", "fill", self.ref(name, "textbox"), value)["screen"]
