"""The console's page, in a second real browser."""

from decimal import Decimal

from byrote.practice import PASSWORD, USER
from tests.console.people import Viewer, eyes
from tests.desk import form
from tests.teaching import teach_balance


def test_a_person_clears_a_notice_and_then_nobody_has_to(workspace, app, attended, page):
    teach_balance(workspace, app, engine="direct")
    app.fault("notice")
    attended.start(workspace.replay, "savings_balance", {"member_id": "1003"}, "browser")
    viewer = Viewer(page, attended.link(), eyes(workspace, attended))
    page.reload()  # a dropped connection loses nothing
    page.get_by_text("You have control").wait_for()
    viewer.click("OK")
    viewer.logged('clicked "OK" in "System Notice"')
    viewer.press("Resume")
    result = attended.result()
    assert result.outputs == {"savings_balance": str(app.bank().balance("1003"))}
    assert [recovery.kind for recovery in result.recoveries if recovery.kind != "waited"] == [
        "handoff",
        "learned",
    ]
    page.get_by_text("The run succeeded.").wait_for()

    assert workspace.library.approved("savings_balance").capability.version == 1
    workspace.approve("savings_balance")
    for after in (0, 1, 2):
        app.fault("notice", after=after)
        result = workspace.replay("savings_balance", {"member_id": "1004"}, "browser")
        assert result.outputs == {"savings_balance": str(app.bank().balance("1004"))}
        assert "notice" in [recovery.kind for recovery in result.recoveries]


def test_a_recorded_transfer_replays(workspace, app, attended, page):
    params = {"member_id": "1002", "amount:money": "12.50", "memo": "first try"}
    attended.start(workspace.record, "transfer", app.url(), params, secrets=["password"], allow_writes=True)
    viewer, keyboard, bank = (
        Viewer(page, attended.link(), eyes(workspace, attended)),
        page.keyboard,
        app.bank(),
    )
    viewer.click("User ID")
    keyboard.type(f"{USER}")
    keyboard.press("Tab")
    keyboard.type(f"{PASSWORD}\n")
    viewer.click("Member Search")
    viewer.click("Member No. or Name")
    keyboard.type("1002")
    viewer.click("Search")
    viewer.click(bank.members["1002"].name)
    viewer.click("Transfer Funds")
    for field, account in (("From Account", "Savings"), ("To Account", "Checking")):
        viewer.click(field)
        page.get_by_role("dialog").get_by_role("option", name=account).dblclick()
        viewer.logged(f'in "{field}"')
    viewer.click("Amount")
    viewer.press("{amount}")
    viewer.click("Memo")
    keyboard.type("first try")
    viewer.click("Post Transfer")
    viewer.press("OK")
    viewer.logged("answered OK")
    viewer.press("Point at…")
    viewer.click(bank.transfers[-1].reference)
    page.get_by_label("Output").fill("reference")
    viewer.press("It is an output")
    viewer.logged("pointed out reference")
    viewer.click("Back to Member")
    viewer.logged("Back to Member")  # the receipt has the next link too
    viewer.click("Transaction History")
    viewer.logged("Transaction History")
    viewer.press("Save")
    attended.result()
    assert PASSWORD not in page.content()

    workspace.approve("transfer")
    before = bank.balance("1003")
    result = workspace.replay("transfer", {"member_id": "1003", "amount": "7.25", "memo": "again"}, yes=True)
    assert result.outputs == {"reference": bank.transfers[-1].reference}
    assert [write.effect for write in result.writes] == ["verified"]
    assert (len(bank.transfers), before - bank.balance("1003")) == (2, Decimal("7.25"))
    files = [path for path in workspace.root.rglob("*") if path.is_file()]
    assert not [path for path in files if PASSWORD.encode() in path.read_bytes()]


def test_menus_suggestions_and_ticks_are_recorded(desk, attended, page):
    desk.pages["/"] = (
        "<style>li ul{display:none} li:hover ul{display:block}</style>"
        "<ul><li><a href=#>Orders</a><ul><li><a href=/new>New order</a></ul></ul>"
    )
    desk.pages["/new"] = form(
        '<p><label>City <input name=city oninput="hits.innerHTML=`<a href=#>${value} (north)</a>`"></label>'
        "<div id=hits onclick=\"zone.value='north';innerHTML=''\"></div><input type=hidden id=zone name=zone>"
        "<p><label><input type=checkbox name=rush> Rush</label>"
    )
    attended.start(
        desk.workspace.record, desk.name, desk.site.url(), {"city": "Leeds"}, allow_writes=True, app=desk.app
    )
    viewer = Viewer(page, attended.link(), eyes(desk.workspace, attended))
    viewer.point("Orders")
    viewer.click("New order")
    viewer.click("City")
    page.keyboard.type("Leedz")
    page.keyboard.press("Backspace")
    page.keyboard.type("s")
    viewer.click("Leeds (north)")
    viewer.logged("(north)")
    viewer.click("Rush")
    viewer.click("Save")
    viewer.press("Save")
    attended.result()
    assert desk.workspace.runs.load(page.locator("#run").inner_text().split()[1]).status == "success"
    desk.workspace.approve(desk.name)
    assert desk.written(city="York") == {"city": "York", "zone": "north", "rush": "on"}
