"""A service with TLS, tight limits and no key given, and the ways in which one refuses to start."""

import re
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from byrote.store.tables import REVISION, metadata
from tests.control.client import ending, lookup, transfer
from tests.control.features import features_of
from tests.control.processes import Unreachable, until

feature = features_of(
    "service/processes.py", "service/fleet/settings.py", "service/api/access.py", "cli/serving.py"
)
LOOKUPS = "/v1/capabilities/savings_balance/runs"
TIGHT = {
    "BYROTE_API_KEY": "",
    "BYROTE_REQUESTS_PER_SECOND": "5",
    "BYROTE_MAX_BODY_BYTES": "2000",
    "BYROTE_MAX_QUEUED": "3",
    "BYROTE_APPROVAL_HOURS": "0.0001",
    "BYROTE_LAPSE_SECONDS": "5",
}


@pytest.fixture
def strict(share):
    return share(_with_tls, env=TIGHT)


def _with_tls(stack):
    authority, certificate = trustme.CA(), stack.home / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(certificate)
    stack.tls = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())
    stack.options += ["--certificate", str(certificate)]
    stack.start()


@feature("serve.first-key", files=["service/callers/keys.py"])
def test_with_no_key_given_one_is_made_and_shown(strict):
    (key,) = re.findall(r"^byr_\w+$", strict.server.output, re.MULTILINE)
    assert strict.client(key).run(*lookup())["status"] == "success"
    assert strict.client().refusal("GET", "/v1/runs", headers={"Authorization": "Bearer"})[0] == 401
    assert strict.places_holding(key.encode()) == [strict.server.log]


@feature("serve.tls")
def test_tls_serves_those_who_trust_the_certificate(strict):
    assert strict.url.startswith("https:") and strict.url in strict.server.output
    assert strict.client().json("GET", "/healthz") == {"status": "ok"}
    with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
        strict.client(tls=ssl.create_default_context()).get("/healthz")


@feature("limits.size", files=["service/api/app.py"])
def test_a_large_body_is_refused_whether_or_not_it_gives_its_length(strict):
    caller, body = strict.caller(), b'{"inputs": {"member_id": "%s"}}' % (b"1" * 3000)
    headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    for path in (LOOKUPS, "/mcp"):
        for content in (body, iter([body[:1500], body[1500:]])):
            assert caller.refusal("POST", path, content=content, headers=headers) == (413, "TOO_LARGE")


@feature("limits.rate")
def test_a_key_that_calls_too_fast_is_slowed_and_no_other_is(strict):
    hasty, other = strict.caller(), strict.caller()
    with ThreadPoolExecutor(10) as pool:
        refused = until(lambda: [each for each in pool.map(hasty.get, ["/v1/me"] * 20) if each.is_error])[0]
    assert (refused.status_code, refused.json()["code"]) == (429, "RATE_LIMITED")
    assert refused.headers["retry-after"] and other.get("/v1/me").is_success
    until(lambda: hasty.get("/v1/me").is_success, "the key to be served again")


@feature("limits.backlog", files=["service/fleet/runs.py"])
def test_a_full_backlog_refuses_new_runs_and_still_answers_a_known_key(strict):
    caller = strict.caller()
    with strict.app.holding("q=1081"):
        runs = [caller.start(*lookup("1081"), key=f"backlog {n}") for n in range(3)]
        assert caller.refusal("POST", LOOKUPS, {"inputs": lookup()[1]}) == (429, "BACKLOG")
        assert caller.start(*lookup("1081"), key="backlog 0")["run_id"] == runs[0]["run_id"]
    assert [caller.look(run, wait=60)["status"] for run in runs] == ["success"] * 3


@feature("approvals.lapse", files=["service/fleet/upkeep.py"])
def test_a_write_that_nobody_approves_lapses(strict):
    caller = strict.caller()
    *_, result = caller.events(run := caller.start("transfer", transfer("100.01")))
    assert ending(result["data"]) == ("failure", "APPROVAL_NEEDED")
    assert not strict.app.requests(run["inputs"]["memo"])


@feature("serve.refusals", on="sqlite", files=["service/fleet/node.py"])
def test_an_unsafe_or_impossible_start_is_refused_with_its_reason(strict):
    for arguments, env, answer in [
        (["serve", "--port", 0], {}, (3, "ALREADY_SERVING")),
        (["serve", "--port", 0, "--host", "127.0.0.2"], {}, (2, "BAD_USAGE")),
        (["worker"], {"BYROTE_MAX_QUEUED": "many"}, (3, "BAD_SETTING")),
    ]:
        code, refusal = strict.command(*arguments, **env)
        assert (code, refusal["error"]["code"]) == answer


@feature("storage.migrations", files=["store/*"])
def test_processes_that_start_together_build_the_declared_schema(service):
    with service.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "byrote_version"})
        assert context.get_current_revision() == REVISION
        added = [change for change in compare_metadata(context, metadata) if change[0] != "remove_table"]
    assert [change for change in added if change[0] != "remove_index"] == []  # DBOS has tables of its own


@feature("storage.move-to-postgresql", on="postgresql", files=["store/*", "ledger/*"])
def test_a_write_made_on_sqlite_is_still_known_on_postgresql(prepare):
    stack, inputs = prepare(), transfer()
    replay = ["replay", "transfer", *(f"--param={name}={value}" for name, value in inputs.items())]
    assert stack.command(*replay, BYROTE_DATABASE_URL="")[0] == 0
    assert ending(stack.command(*replay)[1]) == ("failure", "DUPLICATE")
    assert stack.command(*replay, "--key", "new", BYROTE_DATABASE_URL="")[0] == 3
    assert len(stack.app.transfers(inputs["memo"])) == 1
