"""Three ways to put an approval request to a person: the terminal, a Markdown file, a signed webhook."""

import asyncio
import json
import os
import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from standardwebhooks.webhooks import WebhookVerificationError

from byrote.errors import SetupError, Stop
from byrote.guard.gate import BLOCKED, Answer, ApprovalRequest
from byrote.guard.webhooks import private_address, signed_headers, signer

PATIENCE = 600  # seconds
_TICKED = re.compile(r"^[-*] \[ *[xX] *\] (Approve|Deny)\b", re.MULTILINE)


async def at_terminal(request: ApprovalRequest) -> Answer:
    """With no terminal attached, nothing prompts."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    print(f"{request.text}\nGo ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)  # a blocking read would hold up Ctrl-C and open connections
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


@dataclass(frozen=True)
class ByFile:
    """Adds the request to a Markdown file, and waits for one of its boxes to be ticked."""

    path: Path
    seconds: float = PATIENCE

    async def __call__(self, request: ApprovalRequest) -> Answer:
        heading = f"## Request {request.id}"
        shown = request.text.replace("\n", "\n\n", 1)
        self._append(f"\n{heading}\n\n{shown}\n\n- [ ] Approve\n- [ ] Deny\n")

        async def look() -> Answer:
            try:
                text = self.path.read_text(encoding="utf-8", errors="replace")
            except FileNotFoundError:  # an editor is saving it
                return None
            section = text.partition(heading)[2].partition("\n## ")[0]
            if not (ticked := _TICKED.findall(section)):
                return None
            # Whoever changed a value and then ticked the box did not approve what was asked.
            return ticked == ["Approve"] and _lines(section)[:-2] == _lines(shown)

        return await _polled(look, 0.1, self.seconds)

    def _append(self, text: str) -> None:
        try:
            descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        except OSError as error:
            raise SetupError("SYSTEM", f"Cannot write {self.path}: {error.strerror}.") from None
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)


class ByWebhook:
    """Posts the request, signed, until the answer is not 202. That answer must be signed too."""

    def __init__(self, url: str, secret: str, seconds: float = PATIENCE) -> None:
        self._host, self._signer = private_address(url).host, signer(secret)
        self._url, self._seconds = url, seconds

    async def __call__(self, request: ApprovalRequest) -> Answer:
        return await _polled(lambda: self._post(request), 1, self._seconds)

    async def _post(self, request: ApprovalRequest) -> Answer:
        import httpx2

        now, bound = datetime.now(UTC), {"id": request.id, "digest": request.digest}
        asked = {"name": request.name, "arguments": dict(request.arguments), "where": request.where}
        data = bound | asked | {"text": request.text}
        body = json.dumps({"type": "approval.requested", "timestamp": now.isoformat(), "data": data})
        headers = signed_headers(self._signer, request.id, body)
        try:
            async with httpx2.AsyncClient(timeout=None, trust_env=self._url.startswith("https")) as client:
                reply = await client.post(self._url, content=body, headers=headers)
        except httpx2.HTTPError:
            raise self._unusable("could not be reached") from None
        if reply.status_code == 202:
            return None
        if reply.status_code != 200:
            raise self._unusable(f"answered {reply.status_code}")
        try:
            answer = self._signer.verify(reply.content, dict(reply.headers))
        except (WebhookVerificationError, ValueError):
            raise self._unusable("gave an answer that is not signed JSON") from None
        match answer:
            case {"id": request.id, "digest": request.digest, "approved": bool(approved)}:
                return approved
        raise self._unusable("gave an answer without this request's id and digest, and `approved`")

    def _unusable(self, cause: str) -> Stop:
        return Stop(BLOCKED, f"Not run: the approval webhook at {self._host} {cause}. Check it.")


async def _polled(look: Callable[[], Awaitable[Answer]], every: float, seconds: float) -> Answer:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while (answer := await look()) is None:
                await asyncio.sleep(every)
            return answer
    return None


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
