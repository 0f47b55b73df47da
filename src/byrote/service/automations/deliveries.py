"""A webhook's delivery: whether it is genuine and fresh, what it says, and which event it is."""

import base64
import hashlib
import hmac
import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl

from byrote.errors import Stop, UsageError
from byrote.guard.webhooks import signer
from byrote.service.automations.definition import UNKNOWN, Webhook
from byrote.service.automations.templates import is_among, look_up, text_of

LARGEST = 262_144  # bytes
_DEEPEST = 32
_LONGEST_NUMBER = 100  # digits, once written out
_SECONDS = re.compile(r"[0-9]{1,11}")


@dataclass(frozen=True)
class Delivery:
    hook: Webhook
    headers: Mapping[str, str]
    content: bytes  # the event as JSON
    event: Any
    is_form: bool

    @property
    def challenge(self) -> str | None:
        """What Slack wants to hear back when it is first given the address."""
        asked = self.hook.scheme == "slack" and self._text("event.type") == "url_verification"
        return self._text("event.challenge") if asked else None

    @property
    def is_wanted(self) -> bool:
        return self.event is not None and all(
            is_among(self._at(path), wanted) for path, wanted in self.hook.filter.items()
        )

    @property
    def identity(self) -> str:
        """Only what is signed counts, or a changed header would make a replay look new."""
        if self.hook.id:
            if not (given := self._text(self.hook.id)):
                raise _bad_event(f"has no id at {self.hook.id}")
            return given
        if self.hook.scheme == "standard":
            return self.headers["webhook-id"]
        retried = self.hook.scheme == "slack" and self._text("event.event_id")
        return retried or hashlib.sha256(self.content).hexdigest()

    def _at(self, path: str) -> Any:
        return look_up(path, {"event": self.event})

    def _text(self, path: str) -> str | None:
        return text_of(self._at(path))


def opened(hook: Webhook, secret: str, headers: Mapping[str, str], body: bytes) -> Delivery:
    """Nothing of the body is parsed until its signature holds."""
    if hook.scheme == "slack" and b"ssl_check=1" in body.split(b"&"):  # it comes unsigned, and asks nothing
        return Delivery(hook, headers, b"", None, is_form=True)
    sent = _signed_time(hook, secret, headers, body)
    is_form = not body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))  # Content-Type is not signed
    content = _from_form(body) if is_form else body
    event = parsed(content)
    if hook.sent_at not in (None, UNKNOWN):
        sent = _time_at(hook.sent_at or "", event)
    if sent is not None and not abs(time.time() - sent) <= hook.max_age_seconds:
        raise Stop("STALE", f"Its time is over {hook.max_age_seconds:g} seconds from ours. Check the clocks.")
    return Delivery(hook, headers, content, event, is_form)


def _signed_time(hook: Webhook, secret: str, headers: Mapping[str, str], body: bytes) -> float | None:
    sent, expected, key = None, [], secret.encode()
    if hook.scheme == "hmac":
        digest = hmac.digest(key, body, "sha256")
        expected = [digest.hex(), digest.hex().upper(), base64.b64encode(digest).decode()]
        offered = [headers.get(hook.header.lower(), "").removeprefix("sha256=")]
    elif hook.scheme == "slack":
        offered = [headers.get("x-slack-signature", "")]
        if _SECONDS.fullmatch(sent := headers.get("x-slack-request-timestamp", "")):
            expected = ["v0=" + hmac.digest(key, f"v0:{sent}:".encode() + body, "sha256").hex()]
    else:
        offered = headers.get("webhook-signature", "").split()  # several, while the sender changes its secret
        if _SECONDS.fullmatch(sent := headers.get("webhook-timestamp", "")) and headers.get("webhook-id"):
            expected = [
                signer(secret).sign(headers["webhook-id"], datetime.fromtimestamp(int(sent), UTC), body)
            ]
    if not any(hmac.compare_digest(one.encode(), other.encode()) for one in offered for other in expected):
        raise Stop(
            "BAD_SIGNATURE", "The signature is missing or wrong. Check the secret, and sign the raw body."
        )
    return float(sent) if sent else None


def _time_at(path: str, event: Any) -> float:
    text = text_of(look_up(path, {"event": event})) or ""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return float(text) / 1000 if float(text) > 1e11 else float(text)
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.timestamp()
    raise _bad_event(f"has no time at {path}, since the epoch or in ISO 8601 with an offset")


def _from_form(body: bytes) -> bytes:
    """Slack and GitHub can wrap their JSON in a form's one field."""
    try:
        fields = _distinct(parse_qsl(body.decode(), True, True, errors="strict", max_num_fields=1000))
    except ValueError:
        raise _bad_event("is neither JSON nor a form with distinct names, in UTF-8") from None
    content: str = fields["payload"] if fields.keys() == {"payload"} else json.dumps(fields)
    return content.encode()


def parsed(content: bytes) -> Any:
    """Numbers stay exact."""
    try:
        event = json.loads(content, parse_float=Decimal, parse_constant=int, object_pairs_hook=_distinct)
        _check(event, _DEEPEST)
    except (ValueError, ArithmeticError, RecursionError):
        raise _bad_event(
            f"is not JSON with distinct names, at most {_DEEPEST} deep, "
            f"and with no number over {_LONGEST_NUMBER} digits"
        ) from None
    return event


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Which of two values the sender meant cannot be known."""
    if len(named := dict(pairs)) < len(pairs):
        raise ValueError
    return named


def _check(value: object, depth: int) -> None:
    if isinstance(value, str):
        value.encode()  # fails on half a surrogate pair
    elif isinstance(value, Decimal | int) and abs(Decimal(value).adjusted()) >= _LONGEST_NUMBER:
        raise ValueError
    elif isinstance(value, dict | list):
        if not depth:
            raise ValueError
        for each in (*value, *value.values()) if isinstance(value, dict) else value:
            _check(each, depth - 1)


def _bad_event(fault: str) -> UsageError:
    return UsageError("BAD_EVENT", f"The event {fault}. Check what the sender sends.")
