"""Tell a webhook that a person is needed."""

import json
import os
from datetime import UTC, datetime
from uuid import uuid4

import aiohttp

from byrote.session.operator import Handoff

_WITHIN = aiohttp.ClientTimeout(total=10)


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
    try:
        headers = {"Content-Type": "application/json"} | _signature(body)
        async with (
            aiohttp.ClientSession(timeout=_WITHIN, raise_for_status=True) as client,
            client.post(url, data=body, headers=headers, allow_redirects=False),
        ):
            pass
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        # Only the kind of error: a webhook's address is often its secret.
        handoff.log(f"could not be told by the webhook ({type(error).__name__})")


def _signature(body: str) -> dict[str, str]:
    secret = os.environ.get("BYROTE_HANDOFF_WEBHOOK_SECRET")
    if not secret:
        return {}
    from standardwebhooks import Webhook

    name, now = f"msg_{uuid4().hex}", datetime.now(UTC)
    return {
        "webhook-id": name,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(name, now, body),
    }
