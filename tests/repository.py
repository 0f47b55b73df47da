"""A git repository on disk, which can also be served on 127.0.0.1."""

import base64
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.control.lessons import write_files


class Repository:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True)
        self.git("init", "--initial-branch=main")

    def git(self, *arguments, given=b"", **env):
        line = ["git", "-c", "user.name=test", "-c", "user.email=test@example.test", *arguments]
        how = {"env": {"PATH": os.environ["PATH"], **env}, "cwd": self.root, "capture_output": True}
        return subprocess.run(line, input=given, check=True, **how).stdout

    def commit(self, files):
        write_files(self.root, files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change")
        return self.git("rev-parse", "HEAD").decode().strip()

    @contextmanager
    def served(self, credentials):
        """Its `url`. It quotes wrong credentials back, and answers nothing while `awake` is clear."""
        with ThreadingHTTPServer(("127.0.0.1", 0), _Backend) as server:
            server.repository, server.credentials, server.awake = self, credentials, threading.Event()
            server.url = f"http://127.0.0.1:{server.server_port}/.git"
            server.awake.set()
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield server
            finally:
                server.awake.set()
                server.shutdown()


class _Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.server.awake.is_set():
            self.server.awake.wait()
            return
        given = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        if given.decode() != self.server.credentials:
            head = b"401 No\r\nWWW-Authenticate: Basic\r\nContent-Type: text/plain\r\n\r\n"
            self.wfile.write(b"HTTP/1.0 " + head + given + b" is not known")
            return
        path, _, query = self.path.partition("?")
        answer = self.server.repository.git(
            "http-backend",
            given=self.rfile.read(int(self.headers.get("Content-Length", 0))),
            GIT_PROJECT_ROOT=str(self.server.repository.root),
            GIT_HTTP_EXPORT_ALL="1",
            REQUEST_METHOD=self.command,
            PATH_INFO=path,
            QUERY_STRING=query,
            CONTENT_TYPE=self.headers.get("Content-Type", ""),
        )
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)

    do_POST = do_GET
