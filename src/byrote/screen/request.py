"""A request that an app's page wants to send, as the policy sees it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from email import message_from_bytes
from urllib.parse import parse_qsl, urlsplit

INPUT = "INPUT"
"""The method of a key or a click that hands something to an app that is not on the web."""


@dataclass(slots=True, eq=False)
class Request:
    method: str
    url: str
    content_type: str = ""
    body: bytes = b""
    navigation: bool = True  # it loads a page or frame; otherwise it is sent in the background
    redirected: bool = False  # it is a hop that an earlier response asked for
    asset: bool = False  # an image, style, script or font
    charset: str = "utf-8"  # of the page that sends it, which is how its form values are encoded

    # The surface fills these in as the request runs.
    done: bool = False  # blocked, failed, or answered in full and handed to the page
    status: int = 0  # 0 until the server answers
    error: str = (
        ""  # why there is no answer: "blocked", "unreachable" (nothing left), "tls", "dropped", "too large"
    )

    def fields(self) -> list[tuple[str, str]]:
        """The names and values that it carries in its query and body. Nested JSON names are dotted."""
        found = self._pairs(urlsplit(self.url).query)
        if not self.body:
            return found
        if self.content_type.startswith("multipart/"):
            form = message_from_bytes(f"Content-Type: {self.content_type}\r\n\r\n".encode() + self.body)
            for part in form.walk():
                if name := part.get_param("name", header="content-disposition"):
                    content = part.get_payload(decode=True)
                    text = content.decode(self.charset, "replace") if isinstance(content, bytes) else ""
                    found.append((str(name), part.get_filename() or text))
            return found
        text = self.body.decode(self.charset, "replace")
        try:
            return found + list(_leaves("", json.loads(self.body)))
        except (ValueError, RecursionError):
            return found + (self._pairs(text) if "urlencoded" in self.content_type else [("", text)])

    def _pairs(self, text: str) -> list[tuple[str, str]]:
        return parse_qsl(text, keep_blank_values=True, encoding=self.charset, errors="replace")


def _leaves(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(f"{name}.{key}" if name else key, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(name, inner)
    else:
        yield name, value if isinstance(value, str) else "" if value is None else json.dumps(value)
