"""The practice app on a stand that records every request, holds chosen ones, and receives callbacks."""

import asyncio
import sys
import time
from contextlib import contextmanager

from aiohttp import web

from byrote.practice import SKINS, PracticeApp
from tests.control.client import Client
from tests.control.processes import until

BRANCHES = {"default": "north", "east": "east", "south": "south"}
"""By tenant. East has the taught screens and its own records. South's screens are redesigned."""


class Stand:
    """As other processes see it."""

    tenants = tuple(BRANCHES)

    def __init__(self, port):
        self.origin = f"http://127.0.0.1:{port}"
        self._http = Client(self.origin)

    def close(self):
        self._http.close()

    def url(self, tenant="default"):
        return f"{self.origin}/{BRANCHES[tenant]}/"

    def bank(self, tenant="default"):
        return self._http.json("GET", f"/_control/bank/{BRANCHES[tenant]}")

    def balance(self, member, tenant="default"):
        return self.bank(tenant)["members"][member]["accounts"]["Savings"]["balance"]

    def transfers(self, memo, tenant="default"):
        return [each for each in self.bank(tenant)["transfers"] if each["memo"] == memo]

    def fault(self, name, **how):
        self._http.json("POST", "/_control/faults", {"name": name, **how})

    def requests(self, text=""):
        """Those whose `line`, such as `POST /north/search q=1002 tok=…`, has the text. Oldest first."""
        return self._http.json("GET", "/_stand/requests", params={"text": text})

    @contextmanager
    def holding(self, text):
        """Such requests wait, not yet acted on, until the block ends. Call its value to await some."""
        self._http.json("POST", "/_stand/holds", params={"text": text})

        def reached(count=1):
            def held():
                return [each for each in self.requests(text) if each["ended"] is None]

            return until(lambda: len(now := held()) >= count and now, f"{count} of {text!r} at the app")

        try:
            yield reached
        finally:
            self._http.json("DELETE", "/_stand/holds", params={"text": text})

    def receiver(self, name, *statuses):
        """An address that answers with these statuses, and then with 200. See `requests(name)`."""
        return f"{self.origin}/_receiver/{name}/{'-'.join(map(str, statuses))}"

    def reset(self):
        self._http.json("DELETE", "/_control/faults")


class _Watch:
    def __init__(self):
        self._seen, self._holds = [], {}

    @web.middleware
    async def watch(self, request, handler):
        if request.path.startswith(("/_stand/", "/_control/")):
            return await handler(request)
        body = (await request.read()).decode(errors="replace")
        fields = [f"{name}={value}" for name, value in {**request.query, **await request.post()}.items()]
        line = " ".join([request.method, request.path, *fields])
        seen = {"line": line, "body": body, "headers": dict(request.headers), "began": time.time()}
        self._seen.append(seen := seen | {"ended": None})
        try:
            for release in [event for text, event in self._holds.items() if text in line]:
                await release.wait()
            return await handler(request)
        finally:
            seen["ended"] = time.time()

    async def requests(self, request):
        return web.json_response([each for each in self._seen if request.query["text"] in each["line"]])

    async def hold(self, request):
        if request.method == "POST":
            self._holds[request.query["text"]] = asyncio.Event()
        else:
            self._holds.pop(request.query["text"]).set()
        return web.json_response({})

    async def receive(self, request):
        statuses = [int(each) for each in request.match_info["statuses"].split("-") if each]
        earlier = sum(request.path in each["line"] for each in self._seen) - 1
        elsewhere = {"Location": f"/_receiver/{request.match_info['name']}-redirected/"}
        return web.Response(status=[*statuses[earlier:], 200][0], headers=elsewhere)


def _serve(port):
    app, watch = PracticeApp(skins=SKINS | {"east": SKINS["north"]}).application(), _Watch()
    app.middlewares.append(watch.watch)
    app.router.add_get("/_stand/requests", watch.requests)
    app.router.add_route("*", "/_stand/holds", watch.hold)
    app.router.add_route("*", "/_receiver/{name}/{statuses:[0-9-]*}", watch.receive)
    web.run_app(app, host="127.0.0.1", port=port, access_log=None, shutdown_timeout=0.05)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
