"""Tasks that are not a straight line: detours, optional parts, known screens and values passed along."""

import pytest

from byrote.errors import UsageError
from tests.desk import form, record
from tests.site import Reply, redirect

MENU = "<a href=/reports>Reports</a> <a href=/search>Members</a> <a href=/>Home</a><hr>"
SEARCH = "<form action=/record>Number <input name=id><button>Search</button></form>"
OFFICE = {"/": MENU, "/reports": MENU + "<p>Nothing to report", "/search": MENU + SEARCH}


def look_up(teacher, number="{id}"):
    teacher.fill("Number", number)
    teacher.click("Search")


def finish(desk):
    desk.teacher.read("balance", "10.02", "money")
    desk.save()


@pytest.mark.parametrize("first_try", ["9999", "3001"])
def test_wrong_menus_a_first_search_and_a_retyped_field_are_dropped(desk, first_try):
    desk.pages |= OFFICE | {"/record": lambda hit: MENU + record(hit)}
    teacher = desk.teach({"id": "1002"}, engine="direct")
    for name in ("Reports", "Home", "Reports", "Members"):
        teacher.click(name)
    look_up(teacher, first_try)
    teacher.click("Members")
    teacher.fill("Number", "oops")
    look_up(teacher)
    finish(desk)
    assert desk.verbs == ["click", "fill", "click", "read"]
    assert desk.outputs(id="2417", engine="direct") == {"balance": "24.17"}


def test_a_field_of_the_failed_search_that_still_counts_is_kept(desk):
    def page(hit):
        scope = "<option>Open<option" + " selected" * (hit.query.get("scope") == "All") + ">All"
        fields = SEARCH.replace("<button>", f" Scope <select name=scope>{scope}</select><button>")
        return fields + (record(hit) if hit.query.get("id") else "")

    desk.pages |= {"/": page, "/record": page}
    teacher = desk.teach({"id": "1002"}, engine="direct")
    teacher.fill("Number", "9999")
    teacher.select("Scope", "All")
    teacher.click("Search")
    look_up(teacher)
    finish(desk)
    assert desk.verbs == ["select", "fill", "click", "read"]


@pytest.mark.parametrize("picker", ["form", "link"])
def test_choosing_a_record_that_the_session_keeps_is_never_dropped(desk, picker):
    links = "".join(f"<p><a href='/pick?id={n}'>Member {n}</a>" for n in (1002, 2417))
    desk.pages |= {
        "/": "<a href=/choose>Members</a> <a href=/balance>Balance</a>",
        "/choose": SEARCH.replace("/record", "/pick") if picker == "form" else links,
        "/pick": lambda hit: redirect("/", headers={"Set-Cookie": f"id={hit.query['id']}"}),
        "/balance": lambda hit: record(hit, hit.headers.get("Cookie", "id=1002")[3:]),
    }
    teacher = desk.teach({"id": "1002"}, engine="direct")
    teacher.click("Members")
    look_up(teacher) if picker == "form" else teacher.click("Member 1002")
    teacher.click("Balance")
    finish(desk)
    assert desk.outputs(id="2417", engine="direct") == {"balance": "24.17"}


def test_a_choice_of_company_before_a_write_is_never_dropped(desk):
    desk.pages |= {
        "/": "<a href=/firms>Companies</a> <a href=/new>New memo</a>",
        "/firms": "<a href='/firm?n=north'>North</a>",
        "/firm": redirect("/", headers={"Set-Cookie": "firm=north"}),
        "/new": form("Memo <input name=memo>"),
    }
    teacher = desk.teach({"memo": "first"}, engine="direct")
    for name in ("Companies", "North", "New memo"):
        teacher.click(name)
    teacher.fill("Memo", "{memo}")
    desk.submit()
    desk.written(memo="second", engine="direct")
    assert desk.site.to("/save")[0].headers["Cookie"] == "firm=north"


def test_a_stale_ref_acts_on_nothing(desk):
    desk.pages |= OFFICE
    teacher = desk.teach({}, engine="direct")
    reports = teacher.ref("Reports")
    teacher.click("Members")
    with pytest.raises(UsageError) as refused:
        teacher.drive.act("click", reports)
    assert (refused.value.code, desk.site.to("/reports")) == ("STALE_REF", [])


def test_an_optional_input_that_is_left_out_is_not_entered(desk):
    desk.pages["/"] = form("Name <input name=name> Memo <input name=memo value=none>")
    teacher = desk.teach({"name": "Ann", "memo": "first"}, optional=["memo"])
    teacher.fill("Name", "{name}")
    teacher.fill("Memo", "{memo}")
    desk.submit()
    assert desk.written(name="Bo", memo="second") == {"name": "Bo", "memo": "second"}
    assert desk.written(name="Cy") == {"name": "Cy", "memo": "none"}


def test_an_optional_step_is_taken_only_when_its_screen_appears(desk):
    def page(hit):
        if hit.query["id"] < "3" and "seen" not in hit.query:
            return f"<p>This member is flagged.</p><a href='/record?id={hit.query['id']}&seen=1'>Proceed</a>"
        return record(hit)

    desk.pages |= {"/": SEARCH, "/record": page}
    teacher = desk.teach({"id": "1002"}, engine="direct")
    look_up(teacher)
    teacher.click("Proceed", optional=True)
    finish(desk)
    assert desk.outputs(id="2417", engine="direct") == {"balance": "24.17"}
    assert desk.outputs(id="3001", engine="direct") == {"balance": "30.01"}
    assert desk.replay(id="9001", engine="direct").outcome.code == "NOT_FOUND"


OVERLAY = """<div style='position:fixed;inset:0;background:#eee'><p>Rates change on 3 May.</p>
    <button onclick=parentNode.remove()>Got it</button></div>"""


@pytest.mark.parametrize("kind", ["overlay", "page"])
def test_a_known_notice_is_cleared_at_any_step(desk, kind):
    due = {"/search"}

    def with_notice(page):
        def serve(hit):
            html = page(hit) if callable(page) else page
            if hit.path not in due:
                return html
            due.remove(hit.path)
            notice = "<p>Rates change on 3 May.</p><button onclick=location.reload()>Got it</button>"
            return html + OVERLAY if kind == "overlay" else notice

        return serve

    desk.pages |= {path: with_notice(page) for path, page in (OFFICE | {"/record": record}).items()}
    teacher = desk.teach({"id": "1002"})
    teacher.click("Members")
    teacher.drive.mark("notice", teacher.ref("Rates change on 3 May."))
    teacher.click("Got it")
    look_up(teacher)
    finish(desk)
    assert desk.verbs == ["click", "fill", "click", "read"]
    due |= {"/", "/search", "/record"}
    result = desk.replay(engine="browser", id="2417")  # each notice is served only once
    assert result.outputs == {"balance": "24.17"}, result.error
    assert [each.kind for each in result.recoveries if each.kind != "waited"] == ["notice"] * 3
    due.add("/record")
    assert desk.replay(id="9001").outcome.code == "NOT_FOUND"


def test_known_expired_and_error_screens(desk, monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "open-sesame-42")
    sign_in = (
        "<form method=post action=/in>Password <input type=password name=p><button>Sign in</button></form>"
    )
    trouble, pages = [], {"/gone": "<p>Your visit is over.</p>", "/oops": "<p>The ledger is asleep.</p>"}
    menu = "<a href=/gone>Old</a> <a href=/oops>Ledger</a> <a href=/>Home</a>"
    desk.pages |= {path: menu + page for path, page in pages.items()} | {
        "/": lambda hit: menu + SEARCH if hit.headers.get("Cookie") else sign_in,
        "/in": redirect("/", headers={"Set-Cookie": "in=1"}),
        "/record": lambda hit: Reply(pages[trouble.pop()] if trouble else record(hit)),
    }
    teacher = desk.teach({"id": "1002"}, secrets=["password"], engine="direct")
    teacher.fill("Password", "{password}")
    teacher.click("Sign in")
    for link, kind, text in (
        ("Old", "expired", "Your visit is over."),
        ("Ledger", "error", "The ledger is asleep."),
    ):
        teacher.click(link)
        teacher.drive.mark(kind, teacher.ref(text))
    teacher.click("Home")
    look_up(teacher)
    finish(desk)
    trouble.append("/gone")
    result = desk.replay(id="2417", engine="direct")
    assert (result.outputs, result.recoveries[-1].kind) == ({"balance": "24.17"}, "signed_in_again")
    trouble += ["/oops"] * 3
    error = desk.replay(id="2417", engine="direct").error
    assert error.code == "APP_ERROR" and "asleep" in error.message


def branches(desk):
    def member(hit):
        branch = f"<table><tr><td>Branch:<td>B{hit.query['id'][::-1]}</table><a href=/branches>Branches</a>"
        return record(hit) + branch * (not hit.query["id"].startswith("9"))

    def listing(hit):
        code = hit.query.get("code")
        rows = "".join(f"<tr><td>{each}<td>555-{each[1:]}" for each in (f"{code}0", code)) if code else ""
        search = "<form>Code <input name=code><button>Search</button></form>"
        return f"{search}<table><tr><th>Code<th>Phone{rows}</table>"

    desk.pages |= {"/": SEARCH, "/record": member, "/branches": listing}
    teacher = desk.teach({"id": "1002"}, engine="direct")
    look_up(teacher)
    teacher.read("branch", "B2001")
    return teacher


def read_phone(teacher):
    teacher.fill("Code", "{branch}")
    teacher.click("Search")
    teacher.read("phone", "555-2001")


def test_a_value_that_was_read_is_typed_later_and_picks_a_row(desk):
    teacher = branches(desk)
    teacher.click("Branches")
    read_phone(teacher)
    desk.save()
    assert desk.outputs(id="2417", engine="direct") == {"branch": "B7142", "phone": "555-7142"}


def test_one_capability_calls_another(desk):
    branches(desk)
    desk.save("branch_of")
    teacher = desk.teach({"id": "1002"}, "/branches", engine="direct")
    assert teacher.drive.call("branch_of") == {"branch": "B2001"}
    read_phone(teacher)
    desk.save()
    assert desk.outputs(id="2417", engine="direct") == {"phone": "555-7142"}
    assert desk.replay(id="9001", engine="direct").outcome.code == "NOT_FOUND"
