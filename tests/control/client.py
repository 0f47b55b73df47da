"""A caller of the REST API."""

import json
import secrets

import httpx2

from tests.control.processes import PATIENCE, Unreachable, until

OPEN = ("queued", "running", "waiting")
driven = set()
"""The method and path of each request that reached a route, for the feature map."""


def note(response):
    if response.status_code not in (401, 405):
        driven.add(f"{response.request.method} {response.request.url.path}")


def transfer(amount="1.00", member="1003"):
    """Inputs with a memo of their own. Up to 100 needs no approval."""
    return {"member_id": member, "amount": amount, "memo": f"m{secrets.token_hex(5)}"}


def lookup(member="1009"):
    return "savings_balance", {"member_id": member}


def ending(run):
    """Its status, and the code of its outcome or error."""
    return run["status"], (run["error"] or run["outcome"] or {}).get("code")


class Client(httpx2.Client):
    def __init__(self, url, key=None, tls=False):
        super().__init__(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=PATIENCE + 10,
            verify=tls,
            trust_env=False,
            limits=httpx2.Limits(keepalive_expiry=1),  # well before the server would close it
            event_hooks={"response": [note]},
        )
        self.key = key

    def send(self, request, **how):
        try:
            return super().send(request, **how)
        except httpx2.ConnectError as error:
            raise Unreachable(f"{self.base_url} does not answer: {error}") from error

    def json(self, method, path, body=None, **how):
        """The body of a 2xx answer."""
        reply = self.request(method, path, json=body, **how)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def refusal(self, method, path, body=None, **how):
        """The status and code of a problem+json answer."""
        reply = self.request(method, path, json=body, **how)
        assert reply.headers.get("content-type") == "application/problem+json", reply.text
        assert reply.json()["status"] == reply.status_code and reply.json()["detail"]
        return reply.status_code, reply.json()["code"]

    def start(self, name, inputs, key=None, wait=0, **options):
        how = {"params": {"wait": wait}, "headers": {"Idempotency-Key": key} if key else {}}
        return self.json("POST", f"/v1/capabilities/{name}/runs", {"inputs": inputs, **options}, **how)

    def run(self, name, inputs, **options):
        """Start it, and wait until it ends or needs a person."""
        return self.start(name, inputs, wait=PATIENCE, **options)

    def look(self, run, wait=0):
        return self.json("GET", f"/v1/runs/{run['run_id']}", params={"wait": wait})

    def ended(self, run):
        return until(lambda: (now := self.look(run, 5))["status"] not in OPEN and now, "the run to end")

    def events(self, run, **headers):
        """Each server-sent event as it comes: its fields, with `data` decoded."""
        with self.stream("GET", f"/v1/runs/{run['run_id']}/events", headers=headers) as reply:
            assert reply.headers["content-type"].startswith("text/event-stream"), reply.read()
            event = {}
            for line in reply.iter_lines():
                if line:
                    event.update([line.split(": ", 1)])
                elif "data" in event:
                    yield event | {"data": json.loads(event["data"])}
                    event = {}

    def act(self, run, verb, body=None, **params):
        """`verb` is cancel, approve, deny or resolve."""
        return self.json("POST", f"/v1/runs/{run['run_id']}/{verb}", body, params=params)
