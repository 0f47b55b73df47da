"""Tell a webhook that a person is needed."""

import json
import os
from uuid import uuid4

from byrote.errors import ByroteError
from byrote.guard.webhooks import post_once, private_address, signed_headers, signer
from byrote.session.operator import Handoff

_WITHIN = 10  # seconds


async def notify(handoff: Handoff, link: str) -> None:
    """The notice holds nothing from the screen or the inputs. If it fails, the run waits all the same."""
    url, appeal = os.environ.get("BYROTE_HANDOFF_WEBHOOK"), handoff.appeal
    if not url or appeal.kind == "recording":
        return
    facts = {
        "run_id": appeal.run_id,
        "capability": appeal.capability,
        "code": appeal.code,
        "step": appeal.step,
    }
    text = f"{appeal.capability} needs a person ({appeal.code}): {link}"
    body = json.dumps({"type": "handoff.requested", "text": text, "data": facts | {"link": link}})
    headers = {"content-type": "application/json"}
    try:
        if secret := os.environ.get("BYROTE_HANDOFF_WEBHOOK_SECRET"):
            headers = signed_headers(signer(secret), f"msg_{uuid4().hex}", body)
        cause = await post_once(private_address(url), body, headers, _WITHIN)
    except ByroteError as error:
        cause = f"cannot be used ({error.code})"
    if cause:
        handoff.log(f"could not be told by the webhook, which {cause}")
