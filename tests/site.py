"""A small real web server for tests. It serves pages from a dict and records what it receives.

with Site({"/": "<a href=/pay>Pay</a>", "/pay": lambda hit: redirect("/")}) as site:
    ...
    assert [hit.form for hit in site.to("/pay")] == [{"amount": "5"}]
"""

import contextlib
import socket
import threading
from dataclasses import dataclass, field
from email import policy
from email.message import Message
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

DROP = object()
"""As a page, or a handler's result: read the request, then close the connection without answering."""


@dataclass
class Hit:
    method: str
    path: str
    query: dict[str, str]
    form: dict[str, str]
    files: dict[str, tuple[str, bytes]]  # field -> (file name, content)
    headers: Message
    body: bytes


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict[str, str | list[str]] = field(default_factory=dict)


def redirect(to, status=302, headers=None):
    return Reply("", status, {"Location": to, **(headers or {})})


class Site:
    """`pages` maps a path to HTML, a `Reply`, `DROP`, or a function from a `Hit` to one of those."""

    recording = True

    def __init__(self, pages=None, tls=None):
        self.pages = dict(pages or {})
        self.hits = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @classmethod
    @contextlib.contextmanager
    def unrecorded(cls):
        """Serve, on every site, without adding to `hits`."""
        cls.recording = False
        try:
            yield
        finally:
            cls.recording = True

    def url(self, path="/"):
        return self.origin + path

    def to(self, path):
        """The requests received for one path, oldest first."""
        return [hit for hit in self.hits if hit.path == path]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def handle(self):
        with contextlib.suppress(OSError):  # browsers hang up freely
            super().handle()

    def finish(self):
        with contextlib.suppress(OSError):
            super().finish()

    def log_message(self, *_):
        pass

    def _serve(self):
        site, hit = self.server.site, self._read()
        if site.recording:
            site.hits.append(hit)
        page = site.pages.get(hit.path, Reply("Not found", 404))
        if callable(page):
            page = page(hit)
        if page is DROP:
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)
        else:
            self._write(page if isinstance(page, Reply) else Reply(page))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve

    def _read(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind, form, files = self.headers.get("Content-Type", ""), {}, {}
        if kind.startswith("multipart/form-data"):
            head = f"Content-Type: {kind}\r\n\r\n".encode()
            for part in BytesParser(policy=policy.HTTP).parsebytes(head + body).iter_parts():
                name = part.get_param("name", header="content-disposition")
                content = part.get_payload(decode=True)
                if part.get_filename() is None:
                    form[name] = content.decode(errors="replace")
                else:
                    files[name] = (part.get_filename(), content)
        elif kind.startswith("application/x-www-form-urlencoded"):
            form = dict(parse_qsl(body.decode("latin-1"), keep_blank_values=True))
        query = dict(parse_qsl(address.query, keep_blank_values=True))
        return Hit(self.command, address.path, query, form, files, self.headers, body)

    def _write(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": str(len(body))}
        for name, values in (headers | reply.headers).items():
            for value in [values] if isinstance(values, str) else values:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
