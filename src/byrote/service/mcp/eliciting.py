"""Puts an approval request to the person behind an MCP client."""

import secrets
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from byrote.guard.gate import Answer, ApprovalRequest

# Not an empty form, which a client may accept by itself.
_FORM: dict[str, Any] = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Make this change"}},
    "required": ["approve"],
}
_QUESTION = "approval"
_MOST_OPEN = 1000


class Elicitation:
    """One call's part in it.

    Up to protocol 2025-11-25 the server asks during the call. From 2026-07-28 it answers the call with
    its `question`, and the client calls again with the reply and a token for what was asked.
    """

    def __init__(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams, tokens: dict[str, str]
    ) -> None:
        """`tokens` outlives the call. Each stands for one question, and is used once."""
        self._context, self._tokens = context, tokens
        self._asked = tokens.pop(call.request_state or "", None)
        self._reply = (call.input_responses or {}).get(_QUESTION)
        self.question: types.InputRequiredResult | None = None

    async def ask(self, request: ApprovalRequest, version: str) -> Answer:
        session = self._context.session
        forms = types.ElicitationCapability(form=types.FormElicitationCapability())
        if not session.check_client_capability(types.ClientCapabilities(elicitation=forms)):
            return None
        if self._context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            try:
                return _answer(await session.elicit_form(request.text, _FORM, self._context.request_id))
            except MCPError:
                return None
        subject = f"{request.digest} {version}"
        if self._asked == subject:
            return _answer(self._reply)
        if len(self._tokens) >= _MOST_OPEN:
            del self._tokens[next(iter(self._tokens))]
        self._tokens[token := secrets.token_urlsafe()] = subject
        form = types.ElicitRequestFormParams(message=request.text, requested_schema=_FORM)
        self.question = types.InputRequiredResult(
            input_requests={_QUESTION: types.ElicitRequest(params=form)}, request_state=token
        )
        return None


def _answer(reply: object) -> Answer:
    if not isinstance(reply, types.ElicitResult) or reply.action == "cancel":
        return None
    return reply.action == "accept" and (reply.content or {}).get("approve") is True
