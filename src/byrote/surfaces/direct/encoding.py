"""Read pages and write addresses in the character set that a browser would use."""

import codecs
import re
from urllib.parse import quote

from yarl import URL

UNDECLARED = "cp1252"

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_SUPERSETS = {  # on the web, these labels mean a larger character set
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis": "cp932",
    "gb2312": "gbk",
    "euc_kr": "cp949",
}
_ASCII_PROBE = "<a+b> \\u0041"
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.I)
_META = re.compile(r"<!--.*?-->|(<meta\s[^>]*>)", re.I | re.S)
_META_WITHIN = 4096
_URL_PARTS = re.compile(r"([^?#]*)([^#]*)(.*)", re.S)
_IGNORED_IN_URL = dict.fromkeys(map(ord, "\t\r\n"))


def codec(label: str) -> str | None:
    """Python's name for a page's character set, if it is one that keeps ASCII as it is."""
    try:
        name = codecs.lookup(label).name
        keeps_ascii = _ASCII_PROBE.encode().decode(name, "replace") == _ASCII_PROBE
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(name, name) if keeps_ascii else None


def decode(body: bytes, content_type: str, fallback: str) -> tuple[str, str]:
    """A page's text, and the character set in which its forms and links are sent."""
    for mark, name in _MARKS.items():
        if body.startswith(mark):
            return body[len(mark) :].decode(name, "replace"), "utf-8"
    charset = _declared(content_type) or _declared_inside(body) or fallback
    return body.decode(charset, "replace"), charset


def _declared(text: str) -> str | None:
    match = _CHARSET.search(text)
    return codec(match[1]) if match else None


def _declared_inside(body: bytes) -> str | None:
    return next(filter(None, map(_declared, _META.findall(body[:_META_WITHIN].decode("latin-1")))), None)


def resolve(base: str, reference: str, charset: str = "utf-8") -> str:
    """The absolute, percent-encoded address. One that cannot be parsed comes back as written."""
    parts = _URL_PARTS.match(reference.strip(" \t\r\n\f").translate(_IGNORED_IN_URL))
    assert parts
    path, query, fragment = parts.groups()
    try:
        escaped = (
            quote(path.replace("\\", "/"), "/%!$&'()*+,:;=@[]", errors="surrogateescape")
            + quote(_query_bytes(query, charset), "/%!$&()*+,:;=?@[\\]^`{|}")
            + quote(fragment, "/%!#$&'()*+,:;=?@[\\]^{|}", errors="surrogateescape")
        )
        url = URL(base.partition("#")[0], encoded=True).join(URL(escaped, encoded=True))
        return str(url if url.raw_path != "/" else url.with_path("/", keep_query=True, keep_fragment=True))
    except ValueError:
        return reference


def _query_bytes(query: str, charset: str) -> bytes:
    if query.isascii() or charset == "utf-8":
        return query.encode(errors="surrogateescape")
    return b"".join(letter.encode(charset, "ignore") or b"%%26%%23%d%%3B" % ord(letter) for letter in query)
