"""A person takes over a green screen in the console's page, by its picture and the keyboard."""

from byrote.practice import PASSWORD
from tests.console.people import Attended, Viewer, browser_page

PAYMENT = {"member_id": "1003", "amount": "7.25", "memo": "rent"}


def test_a_person_clears_a_notice_with_the_keyboard_and_the_run_goes_on(taught, app):
    attended = Attended()
    app.fault("notice")
    attended.start(taught.replay, "savings_balance", {"member_id": "1009"})
    with browser_page() as page:
        viewer = Viewer(page, attended.link(), None)
        page.wait_for_function("document.querySelector('img').naturalWidth === 960")
        first = page.locator("img").first.get_attribute("src")
        page.locator("#keys").click()
        page.keyboard.press("Enter")
        viewer.logged('pressed "Enter"')
        page.keyboard.type("10099")
        page.keyboard.press("Backspace")
        page.keyboard.press("Enter")
        viewer.logged('typed {member_id} into "Member No. or Name"')
        viewer.logged('pressed "Enter" in "Member No. or Name"')
        assert page.locator("img").first.get_attribute("src") != first
        viewer.press("Resume")
        result = attended.result()
    assert result.outputs == {"savings_balance": str(app.bank().balance("1009"))}
    assert [each.kind for each in result.recoveries][:1] == ["handoff"] and app.bank().sign_ins == [True]


def test_a_lookup_is_recorded_from_the_keyboard(workspace, app):
    attended = Attended()
    attended.start(workspace.record, "name", app.terminal_url(), {"member_id": "1002"}, secrets=["password"])
    person = attended.person()
    for text, key in (("teller", "Tab"), (PASSWORD, "Enter"), ("1", "Enter"), ("1002", "Enter")):
        person.do("paste", value=text)
        person.do("key", value=key)
    person.do("read", ref=person.ref(app.bank().members["1002"].name), value="name")
    assert PASSWORD not in str(person.state())
    person.do("resume")
    attended.result()
    workspace.approve("name")
    assert workspace.replay("name", {"member_id": "1001"}).outputs == {
        "name": app.bank().members["1001"].name
    }


def test_a_person_cannot_post_on_the_wrong_record_and_their_write_is_not_repeated(taught, app):
    attended = Attended()
    app.fault("wrong_record")
    attended.start(taught.replay, "transfer", PAYMENT, yes=True)
    person = attended.person()

    def answer(effect):
        """The console holds back a key that could write, and asks."""
        person.do("move")
        person.attempt(**person.state()["asking"]["again"], effect=effect)

    def post():
        for text in ("Savings", "Checking", "7.25", "rent"):
            person.do("paste", value=text)
            person.do("key", value="Tab")
        person.do("key", value="Enter")
        answer("write")
        return person.do("observe")["screen"]["title"]

    assert (post(), app.bank().transfers) == ("TRANSFER FUNDS", [])
    person.do("key", value="F12")
    person.do("up", x=12 * 12, y=23 * 24 + 5)  # on F5=Transfer
    answer("read")
    assert post() == "CONFIRMATION"
    person.do("resume")
    result = attended.result()
    (made,) = app.bank().transfers
    assert (made.member, result.outputs) == ("1003", {"reference": made.reference})
