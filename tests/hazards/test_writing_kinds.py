"""Edits, creates, deletes, uploads, links that write, reviews, and several writes in one task."""

import pytest

from byrote.capability.explain import explain
from byrote.errors import Stop
from tests.hazards.shop import Shop, at_customer, enter_payment, saved, teach_payment, told
from tests.site import Site, redirect
from tests.teaching import Teacher

VERIFIED = ("success", "verified")
NOT_MADE = ("failure", "NOT_MADE", "not_made")
QUICK = {"step_seconds": "2"}


@pytest.fixture
def shop(request):
    with Shop(getattr(request, "param", "plain")) as running:
        yield running


@pytest.fixture
def run(workspace):
    def run(name, engine="direct", /, budget=None, dry_run=False, **inputs):
        return told(workspace.replay(name, inputs, engine, yes=True, budget=budget, dry_run=dry_run))

    return run


def change_phone(teacher, cancel=False):
    for name in ("Edit", "Cancel", "Edit") if cancel else ("Edit",):
        teacher.click(name)
    teacher.fill("Phone", "{phone}")
    teacher.click("Save")


def teach_phone(workspace, shop, cancel=False):
    teacher = at_customer(workspace, shop, {"phone": "555-0199"})
    change_phone(teacher, cancel)
    return saved(workspace, teacher, "phone")


def test_an_edit_is_read_back_from_the_record(workspace, shop, run):
    teach_phone(workspace, shop)
    assert run("phone", customer="2042", phone="555-0142") == VERIFIED
    shop.fault = "drop"
    assert run("phone", customer="2043", phone="555-0143") == VERIFIED
    shop.fault = "lie"
    assert run("phone", customer="2044", phone="555-0144") == NOT_MADE
    assert run("phone", customer="2045", phone="555-0100") == ("success", "seen")  # it was so already
    assert run("phone", customer="2046", phone="5" * 30) == ("failure", "READ_BACK_MISMATCH", "partial")
    assert run("phone", customer="9999", phone="555-0145") == ("outcome", "NOT_FOUND", "not_made")
    phones = [shop.customers[str(no)].phone for no in range(2042, 2046)]
    assert phones == ["555-0142", "555-0143", "555-0100", "555-0100"]


def test_a_stopped_run_leaves_by_the_taught_cancel(workspace, shop, run):
    teach_phone(workspace, shop, cancel=True)
    assert run("phone", dry_run=True, customer="2042", phone="555-0142") == ("success", "not_made")
    shop.edit = lambda html: html.replace("<button>Save</button>", "")
    assert run("phone", budget=QUICK, customer="2043", phone="555-0143")[:2] == (
        "failure",
        "TARGET_NOT_FOUND",
    )
    assert shop.locked == set()


def test_with_no_cancel_taught_a_stopped_run_reports_the_lock(workspace, shop):
    teach_phone(workspace, shop)
    shop.edit = lambda html: html.replace("<button>Save", "<button disabled>Save")
    result = workspace.replay("phone", {"customer": "2042", "phone": "1"}, "direct", yes=True, budget=QUICK)
    assert "locked" in result.error.message
    assert "2042" in shop.locked


def test_a_create_is_told_from_a_namesake(workspace, shop, run):
    teacher = Teacher(workspace.drive(shop.url(), {"name": "Nora Quill"}, allow_writes=True, engine="direct"))
    teacher.click("All customers")
    teacher.click("New customer")
    teacher.fill("Name", "{name}")
    teacher.click("Create")
    saved(workspace, teacher, "create")
    shop.fault = "lie"
    assert run("create", name="Femi Okoro") == NOT_MADE
    shop.fault = "error"
    assert run("create", name="Femi Okoro") == VERIFIED
    assert [each.name for each in shop.customers.values()][40:] == ["Nora Quill", "Femi Okoro"]


def test_a_delete_is_read_back_by_its_absence(workspace, shop, run):
    teacher = Teacher(workspace.drive(shop.url(), {"customer": "2043"}, allow_writes=True, engine="direct"))
    teacher.click("All customers")
    teacher.click("Delete", nth=2)
    assert "the record is gone" in explain(saved(workspace, teacher, "delete"))
    assert run("delete", customer="2050") == VERIFIED
    shop.fault = "drop"
    assert run("delete", customer="2051") == VERIFIED
    shop.fault = "lie"
    assert run("delete", customer="2052") == NOT_MADE
    assert run("delete", customer="2043") == ("outcome", "NOT_FOUND", "not_made")
    assert {str(no) for no in range(2041, 2081)} - shop.customers.keys() == {"2043", "2050", "2051"}


@pytest.mark.parametrize("engine", ["browser", "direct"])
def test_a_link_that_writes_by_get_is_a_write(workspace, shop, run, engine):
    reader = Teacher(workspace.drive(shop.url("/customer?no=2041"), engine=engine))
    with pytest.raises(Stop, match=r'worded "Suspend".*Nothing was sent.*--allow-writes'):
        reader.click("Suspend")
    reader.drive.stop()
    assert shop.to("/do") == []
    teacher = at_customer(workspace, shop, {}, engine=engine)
    teacher.click("Suspend")
    saved(workspace, teacher, "suspend")
    assert workspace.replay("suspend", {"customer": "2042"}, engine).error.code == "APPROVAL_NEEDED"
    shop.fault = "drop"
    assert run("suspend", engine, customer="2042") == VERIFIED
    assert [hit.query["no"] for hit in shop.to("/do")] == ["2041", "2042"]


@pytest.mark.parametrize("engine", ["browser", "direct"])
def test_an_upload_arrives_once_and_whole(workspace, shop, run, tmp_path, engine):
    example, scan = tmp_path / "example.txt", tmp_path / "scan.bin"
    example.write_text("example")
    scan.write_bytes(bytes(range(256)) * 1000)
    teacher = at_customer(workspace, shop, {"document": example}, engine=engine)
    teacher.act("upload", "Document", "{document}")
    teacher.click("Upload")
    saved(workspace, teacher, "attach")
    shop.fault = "drop"
    assert run("attach", engine, customer="2042", document=scan) == VERIFIED
    assert run("attach", engine, customer="2042", document=scan) == ("failure", "DUPLICATE")
    assert shop.customers["2042"].files == [("scan.bin", scan.read_bytes())]


def test_two_writes_are_each_accounted_for(workspace, shop, run):
    teacher = at_customer(workspace, shop, {"phone": "555-0199", "amount:money": "12.50", "memo": "lesson"})
    change_phone(teacher)
    enter_payment(teacher, shop)
    teacher.click("Statement")
    saved(workspace, teacher, "both")

    def both(customer, amount="7.25"):
        return run("both", customer=customer, phone="555-0177", amount=amount, memo="rent")

    assert both("2042") == ("success", "verified", "verified")
    assert both("2043", amount="2000") == ("failure", "PARTIAL", "verified", "not_made")
    assert both("2043", amount="2000") == ("failure", "DUPLICATE")
    shop.fault = "error"
    assert both("2044") == ("failure", "PARTIAL", "verified", "not_made")
    shop.fault = "lie"
    assert both("2045") == ("failure", "PARTIAL", "not_made", "verified")
    held = [(each.phone, len(each.payments)) for each in list(shop.customers.values())[1:5]]
    assert held == [("555-0177", 1), ("555-0177", 0), ("555-0177", 0), ("555-0100", 1)]


def test_the_entry_of_one_write_does_not_vouch_for_the_next(workspace, shop, run):
    teacher = at_customer(workspace, shop, {"amount:money": "12.50", "memo": "lesson"})
    shop.edit = lambda html: html + '<a href="/pay?no=2041">New payment</a>' * ("recorded" in html)
    enter_payment(teacher, shop)
    enter_payment(teacher, shop)
    teacher.click("Statement")
    saved(workspace, teacher, "twice")

    def then_fail(change, answer):
        change()
        shop.fault = "error_first"
        return answer()

    shop.fault = then_fail
    assert run("twice", customer="2041", amount="3", memo="rent") == (
        "uncertain",
        "UNCERTAIN",
        "seen",
        "uncertain",
    )


@pytest.mark.parametrize(
    "usual", ["<p class=error>No e-mail is on file.</p>", "<p>Posting cannot be undone.</p>"]
)
def test_a_warning_that_came_with_the_taught_success_is_no_cause_for_doubt(workspace, shop, run, usual):
    shop.edit = lambda html: html + usual * ("recorded" in html)
    teach_payment(workspace, shop, read_back=False)
    assert run("pay", customer="2042", amount="3", memo="rent") == ("success", "seen")


@pytest.mark.parametrize("shop", ["reviewing"], indirect=True)
def test_a_review_page_is_checked_and_is_no_write_of_its_own(workspace, shop, run):
    teach_payment(workspace, shop)
    payment = {"customer": "2042", "amount": "7.25", "memo": "rent"}
    assert run("pay", **payment | {"amount": "0"}) == ("outcome", "REJECTED", "not_made")
    shop.edit = lambda html: html.replace("<td>7.25", "<td>72.50")
    assert run("pay", budget=QUICK, **payment) == ("failure", "WRONG_RECORD", "not_made")
    shop.reset()
    shop.pages["/review"] = shop.pay  # the app now commits without asking
    assert run("pay", budget=QUICK, **payment) == VERIFIED
    assert shop.customers["2042"].payments == [("7.25", "rent")]


@pytest.mark.parametrize("shop", ["one_script"], indirect=True)
@pytest.mark.parametrize("now", ["value=pay>", "value=find><input type=hidden name=purge value=1>"])
def test_a_search_that_turns_into_a_write_is_blocked(workspace, shop, run, now):
    teacher = at_customer(workspace, shop, {})
    teacher.read("phone", "555-0100")
    assert "POST app.cgi op=find" in explain(saved(workspace, teacher, "phone_of"))
    shop.edit, before = lambda html: html.replace("value=find>", now), len(shop.to("/app.cgi"))
    assert run("phone_of", customer="2042") == ("failure", "POLICY")
    assert len(shop.to("/app.cgi")) == before


def test_a_named_capability_can_be_the_read_back(workspace, shop, run):
    teacher = at_customer(workspace, shop, {})
    teacher.read("phone", "555-0100")
    saved(workspace, teacher, "phone_of")
    teacher = at_customer(workspace, shop, {"phone": "555-0199"})
    change_phone(teacher)
    assert "read back by phone_of" in explain(saved(workspace, teacher, "phone", read_back="phone_of"))
    shop.fault = "error"
    assert run("phone", customer="2042", phone="555-0142") == VERIFIED
    shop.fault = "error_first"
    assert run("phone", customer="2043", phone="555-0143") == NOT_MADE


def test_a_form_saved_by_script_is_read_back_by_reopening_it(workspace, run):
    notes, losing = {"ann.lee": "", "bob.ray": "", "cy.young": ""}, []
    ids = dict(enumerate(notes, 57))

    def form(hit):
        number = int(hit.query["id"])
        return f"""<h1>User {ids[number]}</h1><form>
            <input type=hidden name=uid value={number + len(losing) // 2}>
            <label>Note <input name=note value="{notes[ids[number]]}"></label><button type=button
            onclick="fetch('/u', {{method: 'PUT', body: new URLSearchParams(new FormData(form))}})"
            >Save</button>"""

    def save(hit):
        notes.update({} if losing else {ids[int(hit.form["uid"])]: hit.form["note"]})
        return "{}"

    links = "".join(f'<li><a href="/user?id={number}">{name}</a>' for number, name in ids.items())
    with Site({"/": f"<ul>{links}</ul>", "/user": form, "/u": save}) as site:
        teacher = Teacher(
            workspace.drive(site.url(), {"user": "ann.lee", "note": "on leave"}, allow_writes=True)
        )
        teacher.click("ann.lee")
        teacher.fill("Note", "{note}")
        teacher.click("Save")
        saved(workspace, teacher, "note")
        assert run("note", "browser", user="bob.ray", note="back soon") == VERIFIED
        losing.append("the write")
        assert run("note", "browser", user="cy.young", note="retired") == NOT_MADE
        losing.append("track of the record")
        assert run("note", "browser", user="bob.ray", note="moved") == ("failure", "WRONG_RECORD", "not_made")
        assert notes == {"ann.lee": "on leave", "bob.ray": "back soon", "cy.young": ""}


def test_a_write_that_never_sees_its_record_needs_a_waiver(workspace):
    pages = {
        "/": "<form action=/find><label>Account <input name=q></label><button>Search</button></form>",
        "/find": lambda hit: redirect("/current"),
        "/current": "<form method=post action=/fee><button>Waive fee</button></form>",
        "/fee": "<p>Fee waived.</p>",
    }
    with Site(pages) as site:
        teacher = Teacher(
            workspace.drive(site.url(), {"account": "A-7731"}, allow_writes=True, engine="direct")
        )
        teacher.fill("Account", "{account}")
        teacher.click("Search")
        teacher.click("Waive fee")
        teacher.drive.save("waive")
        with pytest.raises(Stop, match="--waive-record-check"):
            workspace.approve("waive")
        workspace.approve("waive", waive_record_check=True)
        assert told(workspace.replay("waive", {"account": "A-1"}, "direct", yes=True)) == ("success", "seen")
        assert len(site.to("/fee")) == 2
