"""What a browser would run or apply on a page: its scripts, handlers and styles, and their fingerprint."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from selectolax.lexbor import LexborNode

from byrote.surfaces.direct.encoding import resolve
from byrote.surfaces.direct.fields import attributes_of
from byrote.surfaces.direct.scripts import only_confirms

# A browser treats these in its own way, whatever the page's scripts and styles.
PECULIAR_TAGS = frozenset(
    "noscript object embed video audio canvas svg math template slot bdo rp meter progress".split()
)
PECULIAR = frozenset({"style", "hidden", "popover", "inert", "contenteditable", "pattern", "is"})
_ANY_PECULIAR = ", ".join([*PECULIAR_TAGS, *(f"[{name}]" for name in PECULIAR)])
_HOLDERS = "script, style, link[rel~=stylesheet i], noscript, iframe[srcdoc]"
_HANDLER = re.compile(r"""[\s"'/](on[a-z]+)\s*=""")
_BY_HAND = ("onclick", "ondblclick", "onmouse", "onkey", "oncontextmenu")  # these fire only on what is used
_LITERAL = re.compile(r"""'[^']*'|"[^"]*\"""")
_NUMBER = re.compile(r"\d*[1-9]\d*")  # a zero often hides something
_TOKEN = re.compile(r"[A-Za-z0-9+/=_:-]{9,}")
_TURN = re.compile(r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_IMPORT = re.compile(r"""@import\s*(?:url\(\s*)?["']?([^"')\s;]+)""", re.I)
_BY_NAME = re.compile(r"""getElements?By(?:Id|ClassName|Name)\(\s*["']([\w-]+)""")
_SELECTOR = re.compile(r"""(?:\$|jQuery|querySelector(?:All)?|find|qsa?)\(\s*(["'`])(.{1,200}?)\1""")
_MOST_FILES = 100


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).hexdigest()


def numberless(text: str) -> str:
    return _NUMBER.sub("#", text)


def tokenless(text: str) -> str:
    """Without its long runs of letters and digits, such as nonces and timestamps."""

    def masked(run: re.Match[str]) -> str:
        digits = sum(map(str.isdigit, run[0]))
        is_jumble = digits and 16 <= len(run[0]) <= 7 * len(_TURN.findall(run[0]))  # unlike a path or a name
        return "#" if digits >= 8 or is_jumble else run[0]

    return _TOKEN.sub(masked, text)


class Text:
    """One script or stylesheet."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def digest(self) -> str:
        return digest(self.source)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"[\w-]+", self.source.replace("dataset.", " data-")))

    @cached_property
    def imports(self) -> list[str]:
        return _IMPORT.findall(self.source)

    @cached_property
    def selects(self) -> frozenset[str]:
        """The ids, classes and names of the elements that it looks up."""
        selectors = " ".join(selector for _, selector in _SELECTOR.findall(self.source))
        return frozenset((*_BY_NAME.findall(self.source), *re.findall(r"[#.]([\w-]+)", selectors)))


@dataclass
class Code:
    inline: Text = field(default_factory=lambda: Text(""))  # the page's own scripts and handlers
    scripts: list[Text] = field(default_factory=list)  # those, and the external ones
    styles: list[Text] = field(default_factory=list)
    written: list[str] = field(default_factory=list)  # what the page itself says, for the fingerprint
    fetched: list[str] = field(default_factory=list)  # the digests of its files
    is_plain: bool = False  # it has no code, and no markup that a browser treats in its own way

    @property
    def is_bare(self) -> bool:
        """Nothing could give a class, an id or a tag any effect."""
        return not (self.scripts or self.styles)

    def fingerprint(self, aside: Callable[[str], str] = str) -> str:
        return digest(*(tokenless(aside(part)) for part in self.written), *self.fetched)

    def mentions(self, word: str) -> bool:
        return any(word in text.words for text in (*self.scripts, *self.styles))


async def code_of(
    root: LexborNode, source: str, address: Callable[[str], str], fetch: Callable[[str], Awaitable[Text]]
) -> Code:
    code, inline, script_urls, style_urls = Code(), [], [], []
    for node in root.css(_HOLDERS):
        written = attributes_of(node)
        manner = " ".join(f"{n}={written[n]}" for n in ("type", "media", "rel", "disabled") if n in written)
        if node.tag == "link":
            style_urls.append(address(written.get("href", "")))
        elif node.tag == "script" and "src" in written:
            script_urls.append(address(written["src"]))
        elif node.tag == "script":
            inline.append(node.text())
        elif node.tag == "style":
            code.styles.append(Text(node.text()))
            style_urls += map(address, code.styles[-1].imports)
        content = node.html if node.tag in ("noscript", "iframe") else node.text()
        code.written.append(f"{node.tag} {manner} {content}")
    handlers = _handlers(root, source)
    code.written += sorted({_in_general(event, handler) for event, handler in handlers})
    inline += sorted(handler for _, handler in handlers if not only_confirms(handler))
    if inline:
        code.inline = Text("\n".join(inline))
        code.scripts.append(code.inline)
    if script_urls or style_urls:
        scripts, styles = await asyncio.gather(
            asyncio.gather(*map(fetch, script_urls)), _with_imports(style_urls, fetch)
        )
        code.scripts += scripts
        code.styles += styles
        code.fetched = [text.digest for text in (*scripts, *styles)]
    code.is_plain = not code.written and root.css_first(_ANY_PECULIAR) is None
    return code


def _handlers(root: LexborNode, source: str) -> set[tuple[str, str]]:
    events = set(_HANDLER.findall(source.lower()))
    return {(event, node.attributes[event] or "") for event in events for node in root.css(f"[{event}]")}


def _in_general(event: str, handler: str) -> str:
    """A list has a handler for each of its rows, and they differ only in their arguments."""
    if event.startswith(_BY_HAND) or only_confirms(handler):
        handler = re.sub(r"\d+", "#", _LITERAL.sub("''", handler))
    return f"{event}={handler}"


async def _with_imports(first: Iterable[str], fetch: Callable[[str], Awaitable[Text]]) -> list[Text]:
    styles: dict[str, Text] = {}
    urls = list(first)
    while urls and len(styles) < _MOST_FILES:
        styles.update(zip(urls, await asyncio.gather(*map(fetch, urls)), strict=True))
        imported = (resolve(url, each) for url in urls for each in styles[url].imports)
        urls = [url for url in imported if url not in styles]
    return list(styles.values())
