"""Recognise what an app is telling its user."""

import re

from byrote.screen.labels import is_label
from byrote.screen.model import TEXT_ROLES, Node
from byrote.screen.tree import Screen

EXPIRY = re.compile(
    r"\b(session|sign-?in|login)\b.{0,30}\b(expired|timed out|ended)|\b(logged|signed) (out|off)", re.I
)
BREAKAGE = re.compile(
    r"\b(internal|server|system|database|sql|application|unexpected|fatal) (server )?error|exception|"
    r"traceback|unavailable|maintenance|try again later|went wrong",
    re.I,
)
ABSENCE = re.compile(
    r"^\W*(no|0|zero|none|nothing|unknown|404|kein\w*|aucun\w*|ning\w+)\b|\(0\)|\bno such\b|"
    r"\b(0|no) (\w+ ){0,2}(results?|records?|rows?|match\w*|entries|items?|found)\b|"
    r"(\bnot|n't) (be )?(find|found|exist|match|on file)",
    re.I,
)
_NO_RECORD = re.compile(
    r"\bno such\b|\bno (\w+ ){0,3}(results?|records?|match\w*|found)\b|\bnot found\b", re.I
)
_NOT_A_RECORD = re.compile(r"\b(page|file|url|server|host|resource|route|index|table|session|404)\b", re.I)
REFUSAL = re.compile(
    r"\b(error|fail\w*|invalid|denied|cannot|can't|unable|must|required|insufficient|exceed\w*|refused|"
    r"rejected|restricted|forbidden|incorrect|already|not|wrong)\b",
    re.I,
)
SUCCESS = re.compile(r"\b(success\w*|complete\w*|done|thank\w*|\w{2,}ed|sent|made|paid|frozen)\b", re.I)
_WORKING = re.compile(
    r"\W*(loading|searching|processing|working|fetching|retrieving|one moment)\b.{0,40}", re.I
)
_MESSAGE_STYLE = re.compile(
    r"err|warn|alert|msg|message|flash|notice|notif|toast|status|success|empty|nodata", re.I
)
_CODE = re.compile(
    r"\b(t?otp|2fa|mfa|pin|passcode|one.time|"
    r"(verification|security|authenticat\w+|access|sms|\d.digit) code)\b",
    re.I,
)


def asks_for_code(node: Node) -> bool:
    """Whether it is a field for a second factor."""
    clues = " ".join(
        [node.name, *(node.attrs.get(key, "") for key in ("name", "autocomplete", "placeholder"))]
    )
    bare = node.name.casefold() == "code" and len(node.page.controls) < 6
    bare |= node.attrs.get("maxlength") == "1" and "digit" in clues.casefold()
    return node.role == "textbox" and (bare or bool(_CODE.search(clues.replace("_", " "))))


def says_busy(text: str) -> bool:
    if len(text) > 80:
        return False
    trails_off = text.endswith(("...", "…")) or text.casefold() == "loading"
    return "please wait" in text.casefold() or (trails_off and bool(_WORKING.fullmatch(text)))


def says_no_record(text: str) -> bool:
    """The narrow sense of `ABSENCE`, for a message that was never taught."""
    return bool(_NO_RECORD.search(text)) and not (_NOT_A_RECORD.search(text) or BREAKAGE.search(text))


def turns_down(screen: Screen, earlier: Screen | None) -> bool:
    """Whether the app has answered with a refusal, after which there is nothing to wait for."""
    sentences = (
        n.name for n in news(screen, earlier) if n.name.endswith((".", "!")) or is_styled_as_message(n)
    )
    return any(len(text) < 200 and (REFUSAL.search(text) or ABSENCE.search(text)) for text in sentences)


def is_prose(node: Node) -> bool:
    return node.role in TEXT_ROLES and node.row is None and len(node.name) > 2 and not is_label(node)


def is_styled_as_message(node: Node) -> bool:
    return bool(_MESSAGE_STYLE.search(" ".join(node.attrs.get(key, "") for key in ("class", "id", "role"))))


def news(screen: Screen, earlier: Screen | None) -> list[Node]:
    """The prose on this screen that the earlier one did not show."""
    return [node for node in screen.nodes if is_prose(node) and not (earlier and node.name in earlier.texts)]


def headline(screen: Screen, earlier: Screen | None) -> str:
    """The one text that best tells a person where a run has ended up."""
    fresh = sorted(news(screen, earlier), key=lambda node: not node.name.endswith((".", "!")))
    telling = (n for n in fresh if any(kind.search(n.name) for kind in (EXPIRY, BREAKAGE, ABSENCE, REFUSAL)))
    chosen = next(telling, None) or next(filter(is_styled_as_message, fresh), None) or next(iter(fresh), None)
    text = chosen.name if chosen else screen.title
    return text if len(text) <= 300 else ""  # cut text could hold half a secret, which nothing would mask
