"""Webhook deliveries, signed as their senders document it and with none of byrote's code."""

import base64
import hmac
import json
import secrets
import time

SCHEMES = ("hmac", "standard", "slack")


def delivery(hook, secret, event, id=None, age=0, tampered=False):
    """The headers and body for an automation's `webhook`. Tampering changes the body after it is signed.

    An event that is text is sent as it is.
    """
    id, sent = id or f"msg_{secrets.token_hex(8)}", int(time.time() - age)
    if hook["scheme"] == "hmac" and hook["sent_at"] != "unknown" and isinstance(event, dict):
        event = _with(event, hook["sent_at"].split(".")[1:], sent)
    body = (event if isinstance(event, str) else json.dumps(event)).encode()
    if hook["scheme"] == "hmac":
        headers = {hook.get("header", "X-Signature"): f"sha256={_digest(secret.encode(), body).hex()}"}
    elif hook["scheme"] == "slack":
        signature = _digest(secret.encode(), b"v0:%d:%s" % (sent, body)).hex()
        headers = {"X-Slack-Request-Timestamp": str(sent), "X-Slack-Signature": f"v0={signature}"}
    else:
        key = base64.b64decode(secret.removeprefix("whsec_"))
        signature = base64.b64encode(_digest(key, f"{id}.{sent}.".encode() + body)).decode()
        headers = {"webhook-id": id, "webhook-timestamp": str(sent), "webhook-signature": f"v1,{signature}"}
    return headers, json.dumps(event | {"tampered": True}).encode() if tampered else body


def _digest(key, message):
    return hmac.digest(key, message, "sha256")


def _with(event, path, value):
    return event | {path[0]: _with(event.get(path[0], {}), path[1:], value)} if path else value
