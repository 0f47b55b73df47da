"""What the service offers, and what its runs leave behind."""

import base64
import secrets

import pytest

import byrote
from byrote.practice import PASSWORD
from tests.control.client import lookup, transfer
from tests.control.features import features_of
from tests.control.lessons import files_of
from tests.site import Reply, Site
from tests.teaching import Teacher

feature = features_of("service/api/runs.py", "service/fleet/attempt.py", "service/fleet/runs.py")
CATALOGUE = ["service/api/capabilities.py", "service/fleet/served.py", "service/fleet/revisions.py"]


@feature("catalogue.list", "GET /v1/capabilities", "GET /v1/capabilities/{name}", files=CATALOGUE)
def test_the_catalogue_tells_how_to_call_each_capability(service):
    offers = {each["name"]: each for each in service.api.json("GET", "/v1/capabilities")["capabilities"]}
    assert offers["transfer"] == service.api.json("GET", "/v1/capabilities/transfer")
    assert (offers["transfer"]["writes"], offers["savings_balance"]["writes"]) == (True, False)
    assert offers["transfer"]["input_schema"]["required"] == ["member_id", "amount", "memo"]
    assert offers["savings_balance"]["outcomes"] == ["NOT_FOUND"]


@feature("catalogue.edits", files=CATALOGUE)
def test_an_edit_counts_at_once_but_not_for_a_run_already_accepted(service):
    path, runs = "capabilities/savings_balance/v1.yaml", "/v1/capabilities/savings_balance/runs"
    taught = (service.workspace / path).read_text()
    try:
        with service.app.holding("q=1031") as reached:
            accepted = [service.api.start(*lookup("1031")) for _ in range(5)]
            reached(4)
            for edit in (taught.replace("Type: Savings", "Type: Checking"), "steps: ["):
                service.write({path: edit})
                assert service.api.refusal("POST", runs) == (409, "NOT_APPROVED")
                listed = service.api.json("GET", "/v1/capabilities")["capabilities"]
                assert {each["name"] for each in listed} & {"savings_balance", "transfer"} == {"transfer"}
        assert service.api.ended(accepted[-1])["outputs"] == {"savings_balance": service.app.balance("1031")}
    finally:
        service.write({path: taught})
    assert service.api.run(*lookup())["status"] == "success"


@feature("evidence.fetch", "GET /v1/runs/{run_id}/evidence", "GET /v1/runs/{run_id}/walkthrough")
def test_evidence_comes_from_whichever_worker_ran_it_and_holds_no_secret(service):
    run = service.api.run("transfer", transfer() | {"memo": f"<script>{secrets.token_hex(3)}</script>"})
    evidence, page = (
        service.api.get(f"/v1/runs/{run['run_id']}/{part}") for part in ("evidence", "walkthrough")
    )
    assert [record["run_id"] for record in evidence.json()["records"]] == [run["run_id"]]
    for reply in (evidence, page):
        assert "Post Transfer" in reply.text and PASSWORD not in reply.text
    assert page.headers["content-type"].startswith("text/html") and run["inputs"]["memo"] not in page.text


@feature("evidence.sensitive", files=["service/fleet/run.py", "evidence/*"])
def test_a_sensitive_input_is_in_nothing_that_is_read_back(service, variant):
    start = variant(capability={"inputs": {"member_id": {"type": "string", "sensitive": True}}})
    run = service.api.ended(start(member := "4111-absent"))
    assert (run["status"], run["inputs"]) == ("outcome", {"member_id": "***"})
    for part in ("", "/events", "/evidence", "/walkthrough"):
        reply = service.api.get(f"/v1/runs/{run['run_id']}{part}")
        assert reply.is_success and member not in reply.text, part


@pytest.fixture
def archive(service, tmp_path):
    """Serves `stamp`, which uploads a document and downloads it again with a stamp."""
    received = []

    def receive(hit):
        received.append(hit.files["document"])
        return "<h1>Document filed.</h1><a href=/copy>Stamped copy</a>"

    saved_as = {"Content-Type": "application/pdf", "Content-Disposition": "attachment; filename=copy.pdf"}
    pages = {
        "/": "<h1>Archive</h1><form action=/file method=post enctype=multipart/form-data>"
        "<label>Document <input type=file name=document></label><button>Upload</button></form>",
        "/file": receive,
        "/copy": lambda _: Reply(b"stamped " + received[-1][1], headers=saved_as),
    }
    (example := tmp_path / "example.txt").write_text("example")
    with Site(pages) as site:
        with byrote.Workspace(tmp_path / "lesson") as workspace:
            teacher = Teacher(
                workspace.drive(site.url(), {"scan": example}, allow_writes=True, app="archive")
            )
            teacher.act("upload", "Document", "{scan}")
            teacher.click("Upload")
            teacher.click("Stamped copy")
            teacher.drive.read("copy", "download", "file")
            teacher.drive.save("stamp")
            workspace.approve("stamp", waive_record_check=True)
        service.write(files := files_of(tmp_path / "lesson"))
        yield received
        service.write(dict.fromkeys(files))


@feature("runs.files", "GET /v1/runs/{run_id}/files/{output}", files=["service/callers/intake.py"])
def test_files_go_in_and_come_out_and_are_left_on_no_disk(service, archive, tmp_path):
    caller, content = service.caller(), bytes(range(256)) * 400
    scan = {"name": "März scan.bin", "base64": base64.b64encode(content).decode()}
    for bad in (str(tmp_path / "example.txt"), scan | {"name": "../scan.bin"}, scan | {"base64": "%"}):
        body = {"inputs": {"scan": bad}}
        assert caller.refusal("POST", "/v1/capabilities/stamp/runs", body) == (422, "BAD_INPUT")
    run = service.api.act(caller.run("stamp", {"scan": scan}, engine="direct"), "approve", wait=60)
    assert run["status"] == "success" and archive[1:] == [("März scan.bin", content)]
    copy = caller.get(run["outputs"]["copy"])
    assert copy.content == b"stamped " + content and "copy.pdf" in copy.headers["content-disposition"]
    assert service.caller().refusal("GET", run["outputs"]["copy"]) == (404, "UNKNOWN_RUN")
    assert caller.refusal("GET", f"/v1/runs/{run['run_id']}/files/other") == (404, "UNKNOWN_FILE")
    assert not service.places_holding(content[:256], scan["base64"][:64].encode())


@feature("storage.encrypted", files=["store/*", "service/callers/keys.py", "ledger/*", "evidence/*"])
def test_no_input_output_or_key_is_stored_in_clear(service):
    caller, made, asked = service.caller(), transfer(member="1032"), transfer("150.00")
    receiver = secrets.token_hex(8)
    runs = [
        caller.run("transfer", made, callback_url=service.app.receiver(receiver)),
        caller.run("transfer", asked),
        caller.run(*lookup("1033")),
    ]
    assert [run["status"] for run in runs] == ["success", "waiting", "success"]
    assert service.places_holding(runs[0]["run_id"].encode())
    private = [made["memo"], asked["memo"], receiver, caller.key, service.api.key, PASSWORD]
    private += [runs[0]["outputs"]["reference"], service.app.bank()["members"]["1032"]["phone"]]
    assert not service.places_holding(*(text.encode() for text in private))
    caller.act(runs[1], "cancel")
