"""Completion callbacks."""

import secrets

import pytest
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from tests.control.client import lookup
from tests.control.features import features_of
from tests.control.processes import until
from tests.site import Site

feature = features_of("service/fleet/callbacks.py", "service/fleet/queues.py", "guard/webhooks.py")


def delivered(service, *statuses):
    """The run, and what its receiver got."""
    name = secrets.token_hex(5)
    run = service.api.run(*lookup(), callback_url=service.app.receiver(name, *statuses))
    until(lambda: service.api.look(run)["callback"] == "delivered", "the callback")
    return run, service.app.requests(name)


@feature("callbacks.signed")
def test_a_receiver_can_verify_the_result(service):
    run, (got,) = delivered(service)
    verifier = Webhook(service.env["BYROTE_CALLBACK_SECRET"])
    message = verifier.verify(got["body"], got["headers"])
    assert message["type"] == "run.finished" and message["data"] | {"callback": run["callback"]} == run
    with pytest.raises(WebhookVerificationError):
        verifier.verify(got["body"].replace("success", "failure"), got["headers"])


@feature("callbacks.retries")
def test_an_error_or_a_redirect_is_tried_again_at_the_same_address_and_id(service):
    _, got = delivered(service, 307, 500)
    assert len(got) == 3 and len({(each["line"], each["headers"]["webhook-id"]) for each in got}) == 1


@feature("callbacks.hosts")
def test_only_listed_hosts_are_taken(service):
    caller, listed = service.caller(), f"127.0.0.1:{service.app_port}"
    with Site() as other:
        for url, code in [
            (other.url(), "BAD_CALLBACK"),
            (f"http://localhost:{service.app_port}/", "BAD_CALLBACK"),
            (other.url(f"/{listed}#@{listed}"), "BAD_CALLBACK"),
            (other.url().replace("//", f"//{listed}@"), "BAD_URL"),
            (f"ftp://{listed}/", "BAD_URL"),
            ("", "BAD_URL"),
        ]:
            body = {"inputs": {"member_id": "1009"}, "callback_url": url}
            assert caller.refusal("POST", "/v1/capabilities/savings_balance/runs", body) == (422, code), url
    assert not other.hits and not caller.json("GET", "/v1/runs")["runs"]
