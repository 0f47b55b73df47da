"""The one question put to a person before anything is changed, by a replay or by a model's tool."""

import hashlib
import inspect
import json
import secrets
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from byrote.errors import Stop

BLOCKED, DENIED = "APPROVAL_NEEDED", "DENIED"


@dataclass(frozen=True)
class ApprovalRequest:
    name: str  # of the capability or the tool
    arguments: Mapping[str, Any]
    where: str = ""
    id: str = field(default_factory=lambda: secrets.token_hex(8))  # so that an answer counts only once

    @property
    def digest(self) -> str:
        content = json.dumps([self.name, dict(self.arguments), self.where], sort_keys=True)
        return "sha256:" + hashlib.sha256(content.encode()).hexdigest()

    @property
    def text(self) -> str:
        """For a person. Each value is quoted on one line, so that none can pose as another, or hide."""
        place = f" at {self.where}" if self.where else ""
        lines = [f"{self.name} will write{place}, with{':' if self.arguments else ' no inputs.'}"]
        lines += [f"    {k} = {json.dumps(v, ensure_ascii=False)}" for k, v in self.arguments.items()]
        return "\n".join(map(_visible, lines))


Answer = bool | None  # None: nobody answered
Approver = Callable[[ApprovalRequest], Answer | Awaitable[Answer]]


async def ask(approver: Approver | None, request: ApprovalRequest) -> Answer:
    """Only `True` itself is a yes."""
    answer = approver(request) if approver else None
    if inspect.isawaitable(answer):
        answer = await answer
    return None if answer is None else answer is True


async def require(approver: Approver | None, request: ApprovalRequest) -> Literal[True]:
    """Returns on a yes. Otherwise stops, in words for the model that made the call."""
    answer = await ask(approver, request)
    if answer is None:
        raise Stop(BLOCKED, "Not run. This needs a person's approval, and nobody gave an answer.")
    if not answer:
        raise Stop(DENIED, "Not run. A person refused this call. Do not try it again, or by another way.")
    return True


def _visible(line: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
