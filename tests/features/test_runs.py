"""Starting, following, cancelling and listing runs."""

from concurrent.futures import ThreadPoolExecutor

from tests.control.client import ending, lookup, transfer
from tests.control.features import features_of

feature = features_of("service/api/runs.py", "service/callers/intake.py", "service/fleet/*")
START, GET = "POST /v1/capabilities/{name}/runs", "GET /v1/runs/{run_id}"
CANCEL, EVENTS = "POST /v1/runs/{run_id}/cancel", "GET /v1/runs/{run_id}/events"
LOOKUPS, TRANSFERS = "/v1/capabilities/savings_balance/runs", "/v1/capabilities/transfer/runs"
CANCELLED = ("failure", "CANCELLED")


@feature("runs.wait", START, GET)
def test_a_caller_that_waits_gets_the_result(service):
    reply = service.api.post(LOOKUPS, params={"wait": 60}, json={"inputs": {"member_id": "1009"}})
    run = reply.json()
    assert (reply.status_code, run["status"], run["engine"]) == (200, "success", "direct")
    assert run["outputs"] == {"savings_balance": service.app.balance("1009")}
    assert run["steps"] and (run["outcome"], run["error"], run["recoveries"]) == (None, None, [])
    assert service.api.json("GET", reply.headers["location"]) == run
    assert ending(service.api.run(*lookup("999999"))) == ("outcome", "NOT_FOUND")


@feature("runs.poll", START, GET)
def test_a_run_outlasts_the_wait_and_can_be_polled(service):
    with service.app.holding("q=1021") as reached:
        reply = service.api.post(LOOKUPS, params={"wait": 0.05}, json={"inputs": {"member_id": "1021"}})
        assert reply.status_code == 202 and reply.json()["status"] in ("queued", "running")
        reached()
        run = service.api.look(reply.json(), wait=0.05)
        assert (run["status"], run["outputs"], run["finished_at"]) == ("running", {}, None)
    assert service.api.look(run, wait=60)["outputs"] == {"savings_balance": service.app.balance("1021")}


@feature("runs.tenants", START)
def test_a_run_reaches_only_its_own_tenant(service):
    for tenant in ("default", "east", "south"):
        run = service.api.run(*lookup(), tenant=tenant)
        assert run["outputs"] == {"savings_balance": service.app.balance("1009", tenant)}
    assert service.api.run("transfer", inputs := transfer(), tenant="east")["status"] == "success"
    assert [len(service.app.transfers(inputs["memo"], tenant)) for tenant in ("default", "east")] == [0, 1]


@feature("runs.browser", START)
def test_a_write_can_be_made_in_a_browser(service):
    run = service.api.run("transfer", inputs := transfer(), engine="browser")
    (made,) = service.app.transfers(inputs["memo"])
    assert (run["engine"], run["outputs"]) == ("browser", {"reference": made["reference"]})


@feature("runs.dry", START)
def test_a_dry_run_writes_nothing_and_needs_no_approval(service):
    run = service.api.run("transfer", inputs := transfer("150.00"), dry_run=True)
    assert run["status"] == "success" and run["dry_run"]
    assert not service.app.requests(inputs["memo"])


@feature("runs.bad-inputs", START)
def test_a_bad_call_is_refused_and_starts_nothing(service):
    caller, good = service.caller(), transfer()
    for body, code in [
        ({"inputs": {"member_id": "1003"}}, "BAD_INPUT"),
        ({"inputs": good | {"amount": "a lot"}}, "BAD_INPUT"),
        ({"inputs": good | {"colour": "red"}}, "BAD_INPUT"),
        ({"inputs": good | {"memo": ["a"]}}, "BAD_INPUT"),
        ({"inputs": good | {"memo": "a\0b"}}, "BAD_INPUT"),
        ({"inputs": good, "tenant": "west"}, "UNKNOWN_TENANT"),
        ({"inputs": good, "url": service.app.url("east")}, "BAD_REQUEST"),
    ]:
        assert caller.refusal("POST", TRANSFERS, body) == (422, code), body
    for text in (r'"\ud800"', "NaN", "1e999"):
        content = f'{{"inputs": {{"member_id": {text}}}}}'
        how = {"content": content, "headers": {"content-type": "application/json"}}
        assert caller.refusal("POST", LOOKUPS, **how)[0] == 422, text
    assert caller.refusal("POST", "/v1/capabilities/absent/runs") == (404, "UNKNOWN_CAPABILITY")
    assert caller.json("GET", "/v1/runs")["runs"] == []


@feature("runs.phases", EVENTS)
def test_phases_stream_as_they_happen_and_can_be_resumed(service):
    with service.app.holding("q=1022"):
        events = service.api.events(run := service.api.start(*lookup("1022")))
        seen = [next(events), next(events)]
        assert [event["data"]["phase"] for event in seen] == ["queued", "running"]
    *phases, result = [*seen, *events]
    assert [event["id"] for event in phases] == [str(n + 1) for n in range(len(phases))]
    assert [event["data"]["step"] for event in phases if event["data"]["phase"] == "step"] == [1, 2, 3, 4, 5]
    assert (result["event"], result["data"]) == ("result", service.api.look(run))
    resumed = service.api.events(run, **{"Last-Event-ID": "3"})
    assert [event["data"] for event in resumed] == [event["data"] for event in [*phases[3:], result]]


@feature("runs.cancel-queued", CANCEL)
def test_a_cancelled_queued_run_never_reaches_the_app(service):
    with service.app.holding("q=1023") as reached:
        ahead = [service.api.start(*lookup("1023")) for _ in range(4)]
        reached(4)
        queued = service.api.start("transfer", inputs := transfer(member="1025"))
        assert ending(service.api.act(queued, "cancel")) == CANCELLED
    for run in [*ahead, service.api.start(*lookup())]:
        assert service.api.ended(run)["status"] == "success"
    assert not service.app.requests("q=1025") and not service.app.transfers(inputs["memo"])


@feature("runs.cancel-running", CANCEL)
def test_a_run_cancelled_before_its_write_writes_nothing_and_can_be_asked_again(service):
    with service.app.holding("GET /north/transfer no=1026") as reached:
        run = service.api.start("transfer", inputs := transfer(member="1026"))
        reached()
        assert ending(service.api.act(run, "cancel", wait=60)) == CANCELLED
    assert service.api.run("transfer", inputs)["status"] == "success"
    assert len(service.app.requests(inputs["memo"])) == 1


@feature("runs.cancel-written", CANCEL)
def test_a_write_that_has_left_is_seen_through(service):
    with service.app.holding((inputs := transfer())["memo"]) as reached:
        run = service.api.start("transfer", inputs)
        reached()
        assert service.api.act(run, "cancel", wait=0.6)["status"] == "running"
    ended = service.api.ended(run)
    assert (ended["status"], ended["writes"][0]["effect"]) == ("success", "verified")
    assert service.api.act(run, "cancel") == ended
    assert len(service.app.transfers(inputs["memo"])) == 1


@feature("runs.paging", "GET /v1/runs")
def test_pages_miss_and_repeat_nothing_while_runs_are_added(service):
    caller = service.caller()
    started = [caller.run(*lookup(), tenant=("default", "east")[n % 2])["run_id"] for n in range(5)]
    listed, after = [], {}
    while after is not None:
        page = caller.json("GET", "/v1/runs", params={"limit": 2, **after})
        listed.append([run["run_id"] for run in page["runs"]])
        after = page["next"] and {"before": page["next"]}
        caller.run(*lookup("999999"))
    assert listed == [started[4:2:-1], started[2:0:-1], started[:1]]
    for filter, count in [
        ({"tenant": "east"}, 2),
        ({"status": "outcome"}, 3),
        ({"capability": "transfer"}, 0),
    ]:
        assert len(caller.json("GET", "/v1/runs", params=filter)["runs"]) == count


@feature("idempotency.known-key", START, files=["ledger/*"])
def test_a_known_key_gives_its_run_unless_anything_differs(service):
    api, key = service.api, (inputs := transfer())["memo"]
    first = api.run("transfer", inputs, key=key)
    assert api.start("transfer", inputs | {"amount": 1}, key=key) == first
    for caller, body in [
        (api, {"inputs": inputs | {"amount": "2.00"}}),
        (api, {"inputs": inputs, "tenant": "east"}),
        (api, {"inputs": inputs, "dry_run": True}),
        (service.caller(), {"inputs": inputs}),
    ]:
        assert caller.refusal("POST", TRANSFERS, body, headers={"Idempotency-Key": key}) == (
            422,
            "KEY_REUSED",
        )
    assert len(service.app.transfers(key)) == 1
    assert api.run(*lookup(), key=f"read {key}") == api.start(*lookup(), key=f"read {key}")


@feature("idempotency.no-key", START, files=["ledger/*"])
def test_a_repeat_is_a_duplicate_until_it_has_a_new_key(service):
    first, second = (service.api.run("transfer", inputs) for inputs in [transfer()] * 2)
    assert ending(second) == ("failure", "DUPLICATE") and first["run_id"] in second["error"]["message"]
    memo = first["inputs"]["memo"]
    assert service.api.run("transfer", first["inputs"], key=memo)["status"] == "success"
    assert len(service.app.transfers(memo)) == 2


@feature("idempotency.race", START, files=["ledger/*"])
def test_racing_callers_make_one_write(service):
    keyed, unkeyed = transfer(), transfer()
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: service.api.run("transfer", keyed, key=keyed["memo"]), range(8)))
        assert len({run["run_id"] for run in runs}) == 1 and runs[0]["status"] == "success"
        endings = [ending(run) for run in pool.map(lambda _: service.api.run("transfer", unkeyed), range(4))]
    assert endings.count(("success", None)) == 1
    assert {code for _, code in endings} <= {None, "BUSY", "DUPLICATE"}
    assert [len(service.app.requests(each["memo"])) for each in (keyed, unkeyed)] == [1, 1]
