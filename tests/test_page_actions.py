"""Navigate, keys, scrolls, waits and points: taught once, and replayed for other inputs."""

import pytest

import byrote
from byrote.capability.explain import explain
from byrote.errors import UsageError
from byrote.teach.navigating import relative_address
from tests.desk import SAVED, record
from tests.site import Site
from tests.teaching import signed_in


def saved_yaml(desk):
    return (desk.root / "capabilities" / desk.name / "v1.yaml").read_text()


@pytest.mark.parametrize("address", ["member?id={member}", "{origin}/north/member?id=1002"])
def test_an_address_replays_for_another_input_and_tenant(desk, address):
    desk.pages |= {"/north/": "<h1>Home</h1>", "/north/member": record}
    teacher = desk.teach({"member": "1002"}, "/north/", engine="direct")
    teacher.drive.act("navigate", address.replace("{origin}", desk.site.origin))
    teacher.read("balance", "10.02", "money")
    desk.save()
    assert "./member?id={member}" in saved_yaml(desk) and "127.0.0.1" not in saved_yaml(desk)
    assert desk.outputs(member="1234") == {"balance": "12.34"}
    assert desk.replay(member="9001").outcome.code == "NOT_FOUND"
    with Site({"/south/": "<h1>Home</h1>", "/south/member": record}) as other:
        result = desk.workspace.replay(desk.name, {"member": "1500"}, url=other.url("/south/"))
        assert result.outputs == {"balance": "15.00"}
    desk.pages["/north/member"] = lambda hit: record(hit, "1002")
    assert desk.stop(member="1&x=/..", seconds=1).code == "WRONG_RECORD"
    assert desk.site.to("/north/member")[0].query == {"id": "1&x=/.."}


def test_an_address_outside_the_tenants_folder_is_relative_too():
    assert relative_address("http://h/a/list?q={q}#top", "http://h/a/auth/login") == "../list?q={q}#top"
    assert relative_address("http://h/{name}", "http://h/") == "./{name}"


def test_navigating_straight_after_a_sign_in(workspace, app):
    teacher = signed_in(workspace, app, {}, engine="direct")
    links = (n for n in teacher.drive._inner.screen.nodes if n.name == "Rates")
    teacher.drive.act("navigate", next(links).attrs["href"])
    teacher.read("rate", "Dividends are 1.25% a year.", value="1.25")
    teacher.drive.save("rates")
    workspace.approve("rates")
    cold, warm = (workspace.replay("rates", {}, "direct") for _ in range(2))
    assert cold.outputs == warm.outputs == {"rate": "1.25"}


def test_addresses_that_could_write_or_would_not_replay_are_refused(workspace):
    home = "<a href=/x?n=a>Delete everything</a> <form action=/member><input name=id aria-label=No></form>"
    with Site({"/": home, "/member": record}) as site, Site() as other:
        drive = workspace.drive(site.url(), {"member": "1002"}, engine="direct")

        def refusal(address):
            with pytest.raises((byrote.Stop, UsageError)) as refused:
                drive.act("navigate", address)
            return refused.value.code

        assert refusal("/delete?id={member}") == refusal("/x?n=a") == "WRITE_REFUSED"
        assert refusal(other.url()) == "POLICY"
        assert refusal("javascript:alert(1)") == refusal("/a?csrf_token=abc") == "BAD_URL"
        assert refusal("/a?p={password}") == "UNKNOWN_NAME"
        assert refusal("back") == "NO_WAY_BACK"
        drive.act("navigate", "/member?id={member}")
        assert refusal("/history?row=57") == "BAD_URL"
        assert [hit.path for hit in site.hits] == ["/", "/member"] and not other.hits


def test_an_address_that_writes_is_sent_once_and_back_does_not_repeat_it(desk):
    desk.pages |= {"/": "<h1>Home</h1>", "/delete": SAVED + "<a href=/>Home</a>"}
    teacher = desk.teach({"member": "1002"}, engine="direct")
    teacher.drive.act("navigate", "/delete?id={member}")
    teacher.click("Home")
    with pytest.raises(byrote.Stop, match="repeat a write"):
        teacher.drive.act("navigate", "back")
    desk.save()
    desk.outputs(member="1234")
    assert [hit.query for hit in desk.site.to("/delete")] == [{"id": "1234"}]


def test_back_returns_to_this_runs_own_page(desk):
    def member(hit):
        return record(hit) + f"<a href=/notes?id={hit.query['id']}>Notes</a>"

    desk.pages |= {
        "/": "<form action=/member><label>Number <input name=id></label></form>",
        "/member": member,
        "/notes": lambda hit: f"<h1>Notes on {hit.query['id']}</h1><p>Colour: <b>c{hit.query['id'][2:]}x</b>",
    }
    teacher = desk.teach({"member": "1002"})
    teacher.fill("Number", "{member}")
    teacher.drive.act("key", "Enter")
    teacher.click("Notes")
    teacher.read("colour", "c02x")
    teacher.drive.act("navigate", "back")
    teacher.read("balance", "10.02", "money")
    desk.save()
    for member, balance in (("1234", "12.34"), ("1500", "15.00")):
        assert desk.outputs(member=member) == {"colour": f"c{member[2:]}x", "balance": balance}


def test_a_key_reaches_the_page_and_one_that_posts_is_a_write(desk):
    keys = "if (event.key == 'F2') location = '/total'; if (event.key == 'F10') document.forms[0].submit()"
    desk.pages["/"] = f'<body onkeydown="{keys}"><h1>Desk</h1><form method=post action=/go></form>'
    desk.pages["/total"] = "<p>Total: <b>41</b>"
    with desk.workspace.drive(desk.site.url()) as drive, pytest.raises(byrote.Stop, match="would write"):
        drive.act("press", "F10")
    assert not desk.site.to("/go")
    teacher = desk.teach({})
    teacher.drive.act("press", None, "F2")
    teacher.read("total", "41", "integer")
    desk.save()
    assert desk.outputs() == {"total": 41}
    desk.pages["/total"] = "<p>Total: <b>42</b>"
    assert desk.outputs() == {"total": 42}


LAZY = """<h1>Report</h1><div style="height: 1500px"></div><div id=end>&nbsp;</div><script>
new IntersectionObserver(([seen]) => { if (seen.isIntersecting) end.innerHTML = "Total: <b>%s</b>" })
  .observe(end)
</script>"""


@pytest.mark.parametrize("page", [LAZY, "<h1>Report</h1><div style='height: 1500px'></div>Total: <b>%s</b>"])
def test_a_page_scroll_is_a_step_only_where_it_draws_more(desk, page):
    desk.pages["/"] = page % 41
    teacher = desk.teach({})
    for _ in range(3):
        teacher.drive.act("scroll", "down")
    teacher.read("total", "41", "integer")
    desk.save()
    desk.pages["/"] = page % 42
    assert desk.outputs() == {"total": 42}
    assert ("scroll" in desk.verbs) == (page is LAZY)


def test_a_wait_is_a_checkpoint_and_no_sleep(desk):
    def job(delay, total):
        done = f"state.innerHTML = '<p>Job 77 is complete</p><p>Total: <b>{total}</b>'"
        return f'<div id=state><p>Total: <b>0</b></div><script>setTimeout("{done}", {delay})</script>'

    desk.pages["/"] = job(300, 41)
    teacher = desk.teach({}, budget={"step_seconds": "20"})
    teacher.drive.act("wait", "Job 77 is complete")
    teacher.read("total", "41", "integer")
    desk.save()
    assert [step.value for step in desk.capability.steps[:1]] == ["Job {*} is complete"]
    desk.pages["/"] = job(4500, 42)
    assert desk.outputs() == {"total": 42}
    desk.pages["/"] = job(10**7, 43)
    assert desk.stop(seconds=3).code == "CHECKPOINT"


def test_a_wait_ends(workspace):
    with Site({"/": "<p>Queued"}) as site:
        drive = workspace.drive(site.url(), engine="direct", budget={"step_seconds": "1"})
        with pytest.raises(byrote.Stop, match="does not show"):
            drive.act("wait", "Complete")


def plan(width=400, then="location = '/seat?x=' + event.offsetX + '&y=' + event.offsetY"):
    drawn = f'<canvas width={width} height=1200 onclick="{then}"></canvas>'
    return f"<h1>Seats</h1><div style='margin: 40px'>{drawn}</div><form method=post action=/save></form>"


def test_a_point_is_clicked_within_its_canvas_while_the_size_holds(desk):
    desk.pages |= {"/": plan(), "/seat": lambda hit: f"<p>Seat: <b>{hit.query['x']}-{hit.query['y']}</b>"}
    teacher = desk.teach({})
    assert 'canvas "canvas" 400x1200]' in teacher.drive.observe().text
    for wrong in ("400,5", "left", "-1,2"):
        with pytest.raises(UsageError, match="within 400x1200"):
            teacher.act("click", "canvas", wrong)
    teacher.act("click", "canvas", "120,1100")
    teacher.read("seat", "120-1100")
    desk.save()
    assert "clicks a position" in explain(desk.workspace.library.plan(desk.name))
    desk.pages["/"] = "<p>A banner<p>moves it down" + plan()
    assert desk.outputs() == {"seat": "120-1100"}
    desk.pages["/"] = plan(500)
    assert desk.stop(seconds=3).code == "RESIZED" and not desk.site.to("/seat")


def test_points_that_change_only_pixels_are_kept_and_a_write_after_them_needs_the_waiver(desk):
    fields = "<input type=hidden name=seats id=seats><button>Save</button>"
    desk.pages["/"] = (
        "<script>addEventListener('click', (e) => {"
        "if (e.target.width) seats.value += e.offsetX + ';' })</script>"
        f"<canvas width=300 height=200></canvas><form method=post action=/save>{fields}</form>"
    )
    teacher = desk.teach({})
    teacher.act("click", "canvas", "10,10")
    teacher.act("click", "canvas", "50,10")
    teacher.click("Save")
    teacher.drive.save(desk.name)
    with pytest.raises(byrote.Stop, match="waive-record-check"):
        desk.workspace.approve(desk.name)
    desk.workspace.approve(desk.name, waive_record_check=True)
    assert desk.written() == {"seats": "10;50;"}
