"""Processes that die, freeze or are told to stop. Each recipe starts whatever the one before has ended."""

import signal
from contextlib import suppress

import httpx2
import pytest

from tests.control.client import ending, lookup, transfer
from tests.control.features import features_of
from tests.control.processes import until
from tests.postgres import shared_server

feature = features_of("service/fleet/*", "service/processes.py", "ledger/*", "store/*")


@pytest.fixture
def stack(share):
    return share(_with_one_worker, env={"BYROTE_LAPSE_SECONDS": "3"})


def _with_one_worker(stack):
    stack.start(workers=int(stack.is_on_postgresql))


def worker_of(stack):
    """The one process that takes runs."""
    if stack.is_on_postgresql:
        return stack.workers[0] if stack.workers else stack.add_worker()
    return stack.server if stack.server.is_alive else stack.restart()


def replace_worker(stack, **env):
    if not stack.is_on_postgresql:
        return stack.restart(hard=True, **env)
    for worker in stack.workers:
        worker.kill()
    return stack.add_worker(**env)


def sent(stack, *runs):
    return [len(stack.app.requests(run["inputs"]["memo"])) for run in runs]


@feature("recovery.killed")
def test_a_killed_workers_reads_run_again_and_its_writes_never_do(stack):
    worker, api, app = worker_of(stack), stack.api, stack.app
    asked = (caller := stack.caller()).run("transfer", transfer("100.01"))
    with app.holding("no=107") as reading, app.holding("POST /north/transfer") as writing:
        read = api.start(*lookup("1071"), callback_url=app.receiver("after-kill"))
        unsent = api.start("transfer", transfer(member="1078"))
        checked = api.start("transfer", transfer(member="1082"))
        blind = api.start("blind_transfer", transfer(member="1083"), engine="direct")
        queued = api.start(*lookup())
        reading(2), writing(2)
        worker.kill()
    replace_worker(stack)
    assert [api.ended(run)["status"] for run in (read, unsent, checked, queued)] == ["success"] * 4
    assert api.look(read)["outputs"] == {"savings_balance": app.balance("1071")}
    assert api.ended(blind)["status"] == "uncertain"
    assert blind["run_id"] in [each["run_id"] for each in api.json("GET", "/v1/inbox")["uncertain"]]
    assert caller.ended(api.act(asked, "approve"))["status"] == "success"
    assert sent(stack, unsent, checked, blind, asked) == [1] * 4
    until(lambda: app.requests("after-kill"), "the callback")


@feature("recovery.crash-points")
def test_a_crash_at_a_commit_boundary_writes_at_most_once(stack):
    crashing = replace_worker(stack, BYROTE_CRASH_AT="claimed")
    first, second = transfer(), transfer()

    def call(inputs):
        with suppress(httpx2.TransportError):  # on SQLite, the answer may be lost in the crash
            return stack.api.start("transfer", inputs, key=inputs["memo"])

    call(first)
    assert crashing.wait() == -signal.SIGKILL and not stack.app.requests(first["memo"])
    assert replace_worker(stack, BYROTE_CRASH_AT="answered").wait() == -signal.SIGKILL
    crashing = replace_worker(stack, BYROTE_CRASH_AT="intent_recorded")
    assert stack.api.ended(call(first))["status"] == "success"
    call(second)
    assert crashing.wait() == -signal.SIGKILL
    replace_worker(stack)
    assert stack.api.ended(call(second))["status"] == "uncertain"
    assert [len(stack.app.requests(inputs["memo"])) for inputs in (first, second)] == [1, 0]


@feature("recovery.frozen", on="postgresql")
def test_a_frozen_worker_is_replaced_and_changes_nothing_when_it_wakes(stack):
    frozen, api = worker_of(stack), stack.api
    with stack.app.holding("no=1076") as reached:
        runs = [api.start(*lookup("1076")), api.start("transfer", transfer(member="1076"))]
        reached(2)
        frozen.freeze()
    try:
        until(lambda: api.get("/readyz").status_code == 503, "the worker to be missed")
        other = stack.add_worker()
        ended = [api.ended(run) for run in runs]
    finally:
        frozen.thaw()
    other.end()
    assert api.run(*lookup())["status"] == "success" and frozen.is_alive
    assert [run["status"] for run in ended] == ["success"] * 2
    assert [api.look(run) for run in runs] == ended and sent(stack, runs[1]) == [1]


@feature("recovery.database-outage", on="postgresql")
def test_runs_outlast_a_database_that_goes_away(stack):
    worker, api, name = worker_of(stack), stack.api, stack.env["BYROTE_DATABASE_URL"].rpartition("/")[2]
    try:
        with stack.app.holding("POST /north/transfer") as writing, stack.app.holding("q=1077") as reading:
            runs = [api.start("transfer", transfer()), api.start(*lookup("1077"))]
            writing(), reading()
            shared_server().execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            shared_server().execute(
                f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
            )
        until(lambda: "must wait" in worker.output, "the worker to notice")
        assert api.refusal("GET", "/readyz") == (503, "NOT_READY") and api.get("/healthz").is_success
        assert api.refusal("GET", "/v1/runs") == (503, "DATABASE")
        assert name not in stack.client("no such key").get("/v1/runs").text
    finally:
        shared_server().execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert [api.ended(run)["status"] for run in runs] == ["success"] * 2 and sent(stack, runs[0]) == [1]


@feature("recovery.graceful")
def test_a_stopping_worker_sees_its_write_through_and_leaves_the_queue_for_the_next(stack):
    worker, api = worker_of(stack), stack.api
    with stack.app.holding("POST /north/transfer") as reached:
        runs = [api.start("blind_transfer", transfer(), engine="direct") for _ in range(5)]
        reached(4)
        worker.send(signal.SIGTERM)
        until(lambda: "Stopping" in worker.output, "the worker to hear")
    assert worker.wait() == 0 and sent(stack, *runs) == [1, 1, 1, 1, 0]
    worker_of(stack)
    assert [ending(api.ended(run)) for run in runs] == [("success", None)] * 5 and sent(stack, *runs) == [
        1
    ] * 5


@feature("storage.rotate-key")
def test_a_new_encryption_key_opens_all_that_the_old_one_did_and_the_old_one_nothing(stack):
    worker_of(stack)
    old, inputs = stack.env["BYROTE_ENCRYPTION_KEY"], transfer()
    run = stack.api.run("transfer", inputs)
    stack.rotate_encryption_key()
    assert stack.api.look(run) == run and stack.api.get(f"/v1/runs/{run['run_id']}/walkthrough").is_success
    assert ending(stack.api.run("transfer", inputs)) == ("failure", "DUPLICATE")
    code, refusal = stack.command("keys", BYROTE_ENCRYPTION_KEY=old)
    assert (code, refusal["error"]["code"]) == (3, "ENCRYPTION_KEY") and stack.command("keys")[0] == 0


@feature("storage.keeping")
def test_an_old_run_is_dropped_but_not_its_write_or_a_doubt(stack):
    worker_of(stack)
    api, inputs = stack.api, transfer()
    old = api.run("transfer", inputs, key=inputs["memo"])
    stack.app.fault("commit_then_drop")
    doubt = api.run("blind_transfer", transfer(), engine="direct")
    stack.restart(BYROTE_KEEP_DAYS="1e-9")
    until(lambda: api.get(f"/v1/runs/{old['run_id']}").status_code == 404, "the run to be dropped")
    assert not stack.rows("SELECT name FROM artifacts WHERE run_id = :id", id=old["run_id"])
    assert api.look(doubt)["status"] == "uncertain"
    assert api.run("transfer", inputs, key=inputs["memo"])["outputs"] == old["outputs"] and sent(
        stack, old
    ) == [1]
