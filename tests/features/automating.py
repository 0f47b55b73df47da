"""An automation of a recipe's own, in a stack's workspace."""

import secrets
from contextlib import contextmanager

import yaml

from tests.control.client import OPEN
from tests.control.events import delivery
from tests.control.processes import PATIENCE, until

LOOKUP = {"capability": "savings_balance", "inputs": {"member_id": "{event.member}"}}
PAYMENT = {
    "capability": "transfer",
    "inputs": {"member_id": "{event.member_id}", "amount": "{event.amount}", "memo": "{event.memo}"},
}


def ending(firing):
    return firing["status"], (firing["error"] or {}).get("code")


def hook(scheme, **more):
    timed = {"sent_at": "event.sent_at"} if scheme == "hmac" else {}
    return {"scheme": scheme, "secret": "hook", **timed, **more}


class Automated:
    def __init__(self, stack, fields):
        self.stack, self.api, self.fields = stack, stack.api, fields
        self.name = f"a{secrets.token_hex(4)}"
        self.path, self.file = f"/v1/automations/{self.name}", f"automations/{self.name}.yaml"

    def change(self, **fields):
        self.fields |= fields
        self.stack.write({self.file: yaml.safe_dump({"format": 1, **self.fields})})
        return self.api.json("GET", self.path)

    def fire(self, event=None, wait=PATIENCE, by=None, **how):
        body = None if event is None else {"event": event}
        return (by or self.api).json("POST", f"{self.path}/firings", body, params={"wait": wait}, **how)

    def signed(self, body, **how):
        """The arguments of a request that delivers it."""
        headers, content = delivery(self.fields["webhook"], self.stack.env["BYROTE_SECRET_HOOK"], body, **how)
        return {"method": "POST", "path": f"/hooks/{self.name}", "headers": headers, "content": content}

    def firings(self, *statuses):
        """Oldest first."""
        page = self.api.json("GET", f"{self.path}/firings", params={"limit": 200})["firings"]
        return [each for each in reversed(page) if not statuses or each["status"] in statuses]

    def look(self, id, wait=0):
        return self.api.json("GET", f"/v1/firings/{id}", params={"wait": wait})

    def ended(self, id):
        return until(lambda: (now := self.look(id, 5))["status"] not in OPEN and now, "the firing to end")

    @property
    def state(self):
        return self.api.json("GET", f"{self.path}/state")["values"]


@contextmanager
def automated(stack, **fields):
    automation = Automated(stack, fields)
    try:
        assert automation.change()["error"] is None, automation.change()["error"]
        yield automation
    finally:
        stack.write({automation.file: None})
        stack.api.get("/v1/automations")


def run_of(firing):
    return {"run_id": firing["runs"][-1]}
