"""Messages that byrote sends to other systems, signed as Standard Webhooks has it."""

import re
from datetime import UTC, datetime

from standardwebhooks.webhooks import Webhook
from yarl import URL

from byrote.errors import SetupError, UsageError
from byrote.guard.policy import LOOPBACK

_SHORTEST_SECRET = 32  # characters of base64, for the 24 bytes that Standard Webhooks asks for


def signer(secret: str) -> Webhook:
    if not re.fullmatch(rf"(whsec_)?[A-Za-z0-9+/]{{{_SHORTEST_SECRET},}}=*", secret):
        raise SetupError("BAD_SECRET", "A webhook's secret is whsec_ and then 24 or more bytes in base64.")
    try:
        return Webhook(secret)
    except ValueError:
        raise SetupError("BAD_SECRET", "The webhook's secret is cut short. Copy it again.") from None


def signed_headers(key: Webhook, id: str, body: str) -> dict[str, str]:
    now = datetime.now(UTC)
    return {
        "content-type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": key.sign(id, now, body),
    }


async def post_once(url: URL | str, body: str, headers: dict[str, str], seconds: float) -> str | None:
    """What went wrong, if anything. It never holds the address, which is often a secret."""
    import aiohttp  # slow to import

    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=seconds)) as client,
            client.post(url, data=body, headers=headers, allow_redirects=False) as reply,
        ):
            return None if 200 <= reply.status < 300 else f"answered {reply.status}"
    except (aiohttp.ClientError, TimeoutError) as error:
        return f"was not reached ({type(error).__name__})"


def private_address(url: str) -> URL:
    """An address that inputs and outputs may be sent to: one with TLS, or on this machine."""
    try:
        address = URL(url)
    except ValueError:
        address = URL()
    if address.scheme not in ("http", "https") or not address.host or address.user or address.password:
        raise UsageError("BAD_URL", "A webhook's address is an https:// URL with no credentials in it.")
    if address.scheme == "http" and address.host not in LOOPBACK:
        raise UsageError("BAD_URL", f"Inputs would travel to {address.host} in clear. Use https.")
    return address
