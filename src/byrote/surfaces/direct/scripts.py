"""What can be told about an inline handler without running it."""

import re

from byrote.errors import Stop

_TEXT = r"""(?P<quote>["'])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*)(?P=quote)"""
_CONFIRM = rf"(?:window\.)?confirm\s*\(\s*{_TEXT}\s*\)"
_CONFIRMS = [
    re.compile(rf"\s*(?:javascript:\s*)?{shape}[\s;]*", re.S)
    for shape in (rf"return\s+{_CONFIRM}", rf"if\s*\(\s*!\s*{_CONFIRM}\s*\)[\s{{]*return\s+false[\s;}}]*")
]
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_CONTROL_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}

# A handler that cancels, asks, navigates, submits or rewrites the form is more than an ornament.
_TAKES_OVER = re.compile(
    r"return\s*(?:false|!1)|preventDefault|location|PostBack|(?:confirm|prompt|alert|submit|open)\s*\("
    r"|\.(?:value|action|href|target|checked)\s*=(?!=)",
    re.I,
)


def needs_browser(what: str) -> Stop:
    return Stop("UNSUPPORTED", f"{what}, and the direct engine runs no script. Use the browser engine.")


def only_confirms(handler: str) -> bool:
    return any(pattern.fullmatch(handler) for pattern in _CONFIRMS)


def questions(attributes: dict[str, str], event: str) -> list[str]:
    """What a control asks before it acts. Stops if a script does the control's work."""
    handler = attributes.get(event, "")
    if handler:
        for pattern in _CONFIRMS:
            if match := pattern.fullmatch(handler):
                return [unescape(match["text"])]
        if _TAKES_OVER.search(handler):
            raise needs_browser(f"This control works through its {event} handler")
    return [attributes["data-confirm"]] if attributes.get("data-confirm") and event != "onchange" else []


def unescape(text: str) -> str:
    def letter(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2]
        return chr(int(code, 16)) if code else _CONTROL_LETTERS.get(escape[3], escape[3])

    return _ESCAPE.sub(letter, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
