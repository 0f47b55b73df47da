"""Keys, what each may do, and how a refusal is told."""

import secrets

from tests.control.client import lookup, transfer
from tests.control.features import features_of, routes
from tests.control.processes import until

feature = features_of("service/callers/keys.py", "service/api/*", "service/callers/intake.py")
LOOKUPS = "/v1/capabilities/savings_balance/runs"
FORBIDDEN, UNKNOWN, NO_KEY = (403, "FORBIDDEN"), (404, "UNKNOWN_RUN"), (401, "UNAUTHENTICATED")


def listed(caller):
    return [run["run_id"] for run in caller.json("GET", "/v1/runs", params={"limit": 200})["runs"]]


@feature("access.closed")
def test_every_route_with_data_needs_a_key(service):
    public = ("/healthz", "/readyz", "/openapi.json", "/console", "/hooks/", "/kv/")
    closed = [route.split() for route in routes() if not route.split()[1].startswith(public)]
    assert len(closed) > 20
    for stranger in (service.client(), service.client(f"byr_{secrets.token_hex(32)}")):
        for method, path in closed:
            assert path == "/" or stranger.refusal(method, path) == NO_KEY, path
    assert stranger.get("/v1/runs").headers["www-authenticate"] == "Bearer"
    assert service.client().refusal("GET", "/v1/runs", params={"key": service.api.key}) == NO_KEY


@feature("access.scopes", "GET /v1/me")
def test_each_scope_opens_only_its_own_routes(service):
    needs = {
        ("POST", LOOKUPS): {"call"},
        ("POST", "/v1/runs/none/approve"): {"approve"},
        ("POST", "/v1/runs/none/deny"): {"approve"},
        ("GET", "/v1/inbox"): {"approve", "operate"},
        ("GET", "/v1/trend"): {"operate"},
        ("GET", "/metrics"): {"operate"},
        ("GET", "/v1/keys"): {"admin"},
        ("POST", "/v1/keys/none/rotate"): {"admin"},
        ("DELETE", "/v1/keys/none"): {"admin"},
    }
    for scope in ("call", "approve", "operate", "admin"):
        assert (caller := service.caller(scope)).json("GET", "/v1/me")["scopes"] == [scope]
        for request, scopes in needs.items():
            assert (caller.request(*request).status_code != 403) == (scope in scopes), (scope, request)
    assert service.api.refusal("POST", "/v1/keys", {"name": "accomplice"}) == FORBIDDEN


@feature("access.own-runs")
def test_a_caller_sees_only_its_own_runs(service):
    run, other = service.caller().run(*lookup()), service.caller()
    at = f"/v1/runs/{run['run_id']}"
    for part in ("", "/events", "/evidence", "/walkthrough"):
        assert other.refusal("GET", at + part) == UNKNOWN
    assert other.refusal("POST", f"{at}/cancel") == UNKNOWN and listed(other) == []
    assert (approver := service.caller("approve")).look(run) == run
    assert approver.refusal("POST", f"{at}/cancel") == FORBIDDEN


@feature("access.limits")
def test_a_limited_key_learns_nothing_beyond_its_capabilities_and_tenants(service):
    outside = [service.api.run(*lookup()), service.api.run("transfer", transfer(), tenant="east")]
    caller = service.caller("call", "operate", capabilities=["savings_balance"], tenants=["east"])
    (offer,) = caller.json("GET", "/v1/capabilities")["capabilities"]
    assert (offer["name"], offer["tenants"]) == ("savings_balance", ["east"])
    assert caller.run(*lookup(), tenant="east")["status"] == "success"
    assert caller.refusal("POST", LOOKUPS, {"inputs": lookup()[1]}) == FORBIDDEN
    for request in [("POST", "/v1/capabilities/transfer/runs"), ("GET", "/v1/capabilities/transfer")]:
        assert caller.refusal(*request) == (404, "UNKNOWN_CAPABILITY")
    for run in outside:
        assert caller.refusal("GET", f"/v1/runs/{run['run_id']}") == UNKNOWN
        assert caller.refusal("POST", f"/v1/runs/{run['run_id']}/resolve", {"made": True}) == UNKNOWN
        assert run["run_id"] not in listed(caller)
    for text in (caller.get("/metrics").text, caller.get("/v1/trend").text):
        assert '"east"' in text and '"default"' not in text and "transfer" not in text


@feature("keys.manage", "GET /v1/keys", "POST /v1/keys", "DELETE /v1/keys/{name}")
def test_a_key_is_shown_once_and_stops_when_revoked(service):
    admin, name = service.caller("admin"), f"payroll-{secrets.token_hex(3)}"
    caller = service.client(admin.json("POST", "/v1/keys", {"name": name, "tenants": ["east"]})["key"])
    assert caller.run(*lookup(), tenant="east")["caller"] == name
    assert name in (keys := admin.get("/v1/keys").text) and caller.key not in keys
    for taken in (name, "default"):
        assert admin.refusal("POST", "/v1/keys", {"name": taken}) == (409, "NAME_TAKEN")
    assert (
        admin.refusal("POST", "/v1/keys", {"name": "x", "scopes": ["admin"], "tenants": ["east"]})[0] == 422
    )
    admin.json("DELETE", f"/v1/keys/{name}")
    assert caller.refusal("GET", "/v1/me") == NO_KEY


@feature("keys.rotate", "POST /v1/keys/{name}/rotate")
def test_a_rotated_key_keeps_its_runs_and_the_old_one_lapses(service):
    admin, first = service.caller("admin"), service.caller()

    def rotated(grace):
        issued = admin.json("POST", f"/v1/keys/{first.name}/rotate", params={"grace_seconds": grace})
        return service.client(issued["key"])

    run, second = first.run(*lookup()), rotated(3600)
    assert first.look(run) == second.look(run) == run
    third = rotated(0.2)
    until(lambda: {old.get("/v1/me").status_code for old in (first, second)} == {401})
    assert third.look(run) == run


@feature("keys.command-line", files=["cli/serving.py"])
def test_a_key_made_at_the_command_line_works_at_once(service):
    code, made = service.command("keys", "add", f"desk-{secrets.token_hex(3)}", "--scope", "approve")
    assert code == 0 and service.client(made["key"]).json("GET", "/v1/me")["scopes"] == ["approve"]


@feature("errors.problems")
def test_every_error_is_a_problem_that_does_not_echo_the_input(service):
    api, as_json = service.api, {"content-type": "application/json"}
    assert api.refusal("GET", "/v1/nothing") == (404, "NOT_FOUND")
    assert api.refusal("PUT", "/v1/runs") == (405, "METHOD_NOT_ALLOWED")
    assert api.refusal("GET", "/v1/runs/none") == UNKNOWN
    assert api.refusal("GET", "/v1/runs/a%00b") == (422, "BAD_REQUEST")
    assert api.refusal("GET", "/v1/runs/none", params={"wait": "nan"}) == (422, "BAD_REQUEST")
    assert api.refusal("POST", LOOKUPS, content=b"{", headers=as_json) == (422, "BAD_REQUEST")
    assert api.refusal("POST", LOOKUPS, content=b"\xff\xfe\xfd", headers=as_json) == (400, "BAD_REQUEST")
    assert "application/json" in api.post(LOOKUPS, data={"member_id": "1009"}).json()["detail"]
    assert "4111" not in api.post(LOOKUPS, json={"inputs": "4111 1111"}).text


@feature("limits.nesting")
def test_deep_nesting_is_refused_at_any_depth(service):
    headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    for depth in (100, 300, 900, 100_000):
        inputs = '{"member_id": ' + "[" * depth + "]" * depth + "}"
        assert (
            service.api.refusal("POST", LOOKUPS, content=f'{{"inputs": {inputs}}}', headers=headers)[0] < 500
        )
        call = f'"method": "tools/call", "params": {{"name": "savings_balance", "arguments": {inputs}}}'
        reply = service.api.post("/mcp", content=f'{{"jsonrpc": "2.0", "id": 1, {call}}}', headers=headers)
        assert reply.status_code == 400 or "BAD_INPUT" in reply.text
