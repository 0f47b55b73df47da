"""Build the request that submitting a form sends, by the HTML standard."""

import mimetypes
import re
import secrets
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote_plus

from selectolax.lexbor import LexborNode

from byrote.screen.request import Request
from byrote.surfaces.direct.encoding import codec
from byrote.surfaces.direct.fields import BUTTONS, TOGGLES, TYPED, Field, attributes_of
from byrote.surfaces.direct.page import Page

_NEWLINE = re.compile(r"\r\n?|\n")
_IN_QUOTES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})


class Entry(NamedTuple):
    name: str
    value: str  # for a file, its name
    content: bytes | None = None


def settings(form: LexborNode, submitter: Field | None) -> dict[str, str]:
    """The form's attributes, with those that its button overrides."""
    written = attributes_of(form)
    for name in ("action", "method", "enctype", "target", "novalidate"):
        if submitter and f"form{name}" in submitter.attributes:
            written[name] = submitter.attributes[f"form{name}"]
    return written


def lacks_required(fields: list[Field]) -> bool:
    def empty(field: Field) -> bool:
        if field.kind == "radio" and field.name:
            return not any(other.checked for other in fields if other.name == field.name)
        if field.kind in TOGGLES:
            return not field.checked
        if field.kind == "select":
            return not field.chosen or (field.chosen == field.options[:1] and not field.chosen[0].value)
        editable = field.kind == "file" or (field.kind in TYPED and "readonly" not in field.attributes)
        return editable and not field.value

    return any("required" in field.attributes and not field.disabled and empty(field) for field in fields)


def submission(page: Page, form: dict[str, str], fields: list[Field], submitter: Field | None) -> Request:
    accepted = form.get("accept-charset", "").replace(",", " ").split()
    charset = next(filter(None, map(codec, accepted)), page.charset)
    entries = [entry for field in fields for entry in _entries(field, submitter, charset)]
    url = page.address(form["action"]) if form.get("action", "").strip() else page.document.url
    if form.get("method", "").lower() != "post":
        address, mark, fragment = url.partition("#")
        query = _urlencoded(entries, charset)
        return Request("GET", f"{address.partition('?')[0]}?{query}{mark}{fragment}", charset=charset)
    match form.get("enctype", "").lower():
        case "multipart/form-data":
            boundary = f"----byrote{secrets.token_hex(12)}"
            kind, body = f"multipart/form-data; boundary={boundary}", _multipart(entries, charset, boundary)
        case "text/plain":
            kind, body = (
                "text/plain",
                b"".join(_bytes(f"{each.name}={each.value}\n", charset) for each in entries),
            )
        case _:
            kind, body = "application/x-www-form-urlencoded", _urlencoded(entries, charset).encode()
    return Request("POST", url, kind, body, charset=charset)


def _entries(field: Field, submitter: Field | None, charset: str) -> Iterator[Entry]:
    if field.disabled or (field.kind in BUTTONS and field is not submitter):
        return
    if field.kind == "image":
        prefix = f"{field.name}." if field.name else ""
        yield from (Entry(prefix + axis, "0") for axis in "xy")
    elif not field.name or (field.kind in TOGGLES and not field.checked):
        return
    elif field.kind == "select":
        yield from (Entry(field.name, option.value) for option in field.chosen if not option.disabled)
    elif field.kind == "file":
        yield Entry(field.name, field.value, field.content)
    elif field.kind == "hidden" and field.name.lower() == "_charset_":
        yield Entry(field.name, "UTF-8" if charset == "utf-8" else charset.replace("cp125", "windows-125"))
    elif field.kind == "submit" and field.node.tag == "input" and "value" not in field.attributes:
        yield Entry(field.name, "Submit")
    else:
        yield Entry(field.name, field.value)


def _bytes(text: str, charset: str) -> bytes:
    return _NEWLINE.sub("\r\n", text).encode(charset, "xmlcharrefreplace")


def _urlencoded(entries: list[Entry], charset: str) -> str:
    def escape(text: str) -> str:
        return quote_plus(_bytes(text, charset), "*").replace("~", "%7E")

    return "&".join(f"{escape(entry.name)}={escape(entry.value)}" for entry in entries)


def _multipart(entries: list[Entry], charset: str, boundary: str) -> bytes:
    parts = []
    for name, value, content in entries:
        head = f'--{boundary}\nContent-Disposition: form-data; name="{name.translate(_IN_QUOTES)}"'
        if content is not None:
            kind = mimetypes.guess_type(value)[0] or "application/octet-stream"
            head += f'; filename="{value.translate(_IN_QUOTES)}"\nContent-Type: {kind}'
        parts += [
            _bytes(head + "\n\n", charset),
            _bytes(value, charset) if content is None else content,
            b"\r\n",
        ]
    return b"".join([*parts, f"--{boundary}--\r\n".encode()])
