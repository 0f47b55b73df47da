"""Nothing may say that a write was not made when it was, nor that it was when it was not."""

from itertools import count
from threading import Timer

import pytest

import byrote
from tests.hazards.shop import Shop, teach_payment, told
from tests.site import Reply, redirect

UNCERTAIN = ("uncertain", "UNCERTAIN", "uncertain")
NOT_MADE = ("failure", "NOT_MADE", "not_made")
VERIFIED = ("success", "verified")
numbers = count(2042)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    with Shop() as shop, byrote.Workspace(tmp_path_factory.mktemp("doubts")) as workspace:
        for name in ("pay", "pay_blind"):
            teach_payment(workspace, shop, name, read_back=name == "pay")
            too_much = {"customer": "2041", "amount": "5000", "memo": "x-ray"}
            workspace.outcome(name, "NO_CREDIT", too_much, yes=True, engine="direct")
            workspace.approve(name)
        yield workspace, shop


@pytest.fixture
def shop(taught):
    shop = taught[1]
    shop.reset()
    shop.no = str(next(numbers))
    shop.payments = shop.customers[shop.no].payments
    return shop


@pytest.fixture
def pay(taught, shop):
    def pay(name="pay", engine="direct", amount="7.25", **how):
        inputs = {"customer": shop.no, "amount": amount, "memo": "rent"}
        return told(taught[0].replay(name, inputs, engine, yes=True, **how))

    return pay


def committing(page):
    """A fault: the write is saved, and answered with this."""
    return lambda change, _: change() or page


def test_a_false_banner_fails_the_run_even_on_an_empty_list(shop, pay):
    shop.fault = "lie"
    assert pay() == NOT_MADE
    assert pay() == VERIFIED
    assert len(shop.payments) == 1


@pytest.mark.parametrize(("others", "expected"), [([("1.00", "other")], NOT_MADE), ([], UNCERTAIN)])
def test_an_identical_earlier_entry_is_not_taken_for_this_write(shop, pay, others, expected):
    shop.payments += [("7.25", "rent"), *others]
    shop.fault = "lie"
    assert pay() == expected


def test_a_write_beside_an_identical_earlier_one_is_verified(shop, pay):
    shop.payments.append(("7.25", "rent"))
    shop.fault = "error"
    assert pay() == VERIFIED
    assert len(shop.payments) == 2


def test_an_unanswered_request_is_never_called_not_made(shop, pay):
    shop.fault = "drop_first"
    assert pay() == UNCERTAIN


@pytest.mark.parametrize("status", [202, 502, 504, 524])
def test_nor_is_one_that_only_a_gateway_or_a_queue_has_answered(shop, pay, status):
    shop.fault = lambda *_: Reply("<h1>Hello</h1>", status)
    assert pay() == UNCERTAIN


def test_a_request_that_is_answered_just_after_the_look_is_not_called_not_made(shop, pay):
    history = shop.pages["/history"]

    def look_then_land(hit):
        page = history(hit)
        if shop.arrived.is_set():
            shop.proceed.set()
        return page

    shop.fault, shop.pages["/history"] = "hold", look_then_land
    try:
        assert pay(engine="browser", budget={"step_seconds": "4"}) in (VERIFIED, UNCERTAIN)
    finally:
        shop.proceed.set()
        shop.pages["/history"] = history


def test_a_write_that_is_posted_a_moment_late_is_verified(shop, pay):
    shop.fault = lambda change, answer: Timer(0.5, change).start() or answer()
    assert pay() == VERIFIED


@pytest.mark.parametrize("keyed", [False, True])
def test_a_retry_finds_a_write_that_was_posted_long_after_its_banner(shop, pay, keyed):
    held, key = [], f"late-{shop.no}" if keyed else None
    shop.fault = lambda change, answer: held.append(change) or answer()
    assert pay(key=key) == NOT_MADE
    shop.fault = None
    held[0]()
    assert pay(key=key) == VERIFIED
    assert len(shop.payments) == 1


def test_a_write_that_the_app_has_queued_is_not_called_not_made(shop, pay):
    shop.fault = lambda _, answer: answer() + "<p>It will be posted tonight.</p>"
    assert pay() == UNCERTAIN


def test_a_cached_statement_does_not_hide_the_write(shop, pay):
    shop.cached = True
    assert pay(engine="browser") == VERIFIED


@pytest.mark.parametrize(("fault", "expected"), [(None, ("success", "seen")), ("error", UNCERTAIN)])
def test_an_entry_on_a_later_page_is_not_called_not_made(shop, pay, fault, expected):
    shop.payments += [("1.00", "one"), ("2.00", "two"), ("3.00", "three")]
    shop.page_size, shop.fault = 2, fault
    assert pay() == expected
    assert len(shop.payments) == 4


@pytest.mark.parametrize(
    ("name", "expected"), [("pay", VERIFIED), ("pay_blind", ("uncertain", "UNCERTAIN", "uncertain"))]
)
def test_an_alert_after_the_write_is_no_rejection(shop, pay, name, expected):
    shop.fault = committing("<h1>Billing</h1><script>alert('The receipt could not be printed')</script>")
    assert pay(name, "browser") == expected
    assert len(shop.payments) == 1


def test_an_alert_in_place_of_the_write_is_a_rejection(shop, pay):
    shop.edit = lambda html: html.replace(
        "<button>Pay", "<button onclick=\"alert('Too small'); return false\">Pay"
    )
    assert pay("pay_blind", "browser") == ("outcome", "REJECTED", "not_made")
    assert shop.payments == []


@pytest.mark.parametrize("name", ["pay", "pay_blind"])
def test_a_taught_refusal_is_an_outcome_and_blocks_nothing(shop, pay, name):
    assert pay(name, amount="2000") == pay(name, amount="2000") == ("outcome", "NO_CREDIT", "not_made")
    assert shop.payments == []


def test_a_taught_refusal_is_not_believed_against_the_record(shop, pay):
    shop.fault = committing("<p class=error>Insufficient credit.</p>")
    assert pay() == VERIFIED


def test_nor_is_it_believed_beside_the_message_of_success(shop, pay):
    shop.fault = committing(shop.receipt(shop.no) + "<p class=error>Insufficient credit.</p>")
    assert pay("pay_blind") == UNCERTAIN


def test_no_outcome_is_learned_from_a_dropped_connection(taught, shop):
    workspace, inputs = taught[0], {"customer": shop.no, "amount": "3", "memo": "rent"}
    shop.fault = "drop"
    with pytest.raises(byrote.errors.Stop, match="no message"):
        workspace.outcome("pay_blind", "DECLINED", inputs, yes=True, engine="browser")
    assert workspace.replay("pay_blind", inputs, "direct", yes=True).error.code == "UNSETTLED"
    assert len(shop.payments) == 1


@pytest.mark.parametrize("engine", ["browser", "direct"])
def test_a_307_that_was_not_taught_does_not_send_the_write_again(shop, pay, engine):
    shop.fault = committing(redirect("/payments", 307))
    assert pay(engine=engine) == VERIFIED
    assert len(shop.payments) == 1


def test_a_handler_that_has_begun_to_submit_twice_writes_once(shop, pay):
    twice = "fetch('/payments', {method: 'POST', body: new URLSearchParams(new FormData(this.form))})"
    shop.edit = lambda html: html.replace("<button>Pay", f'<button onclick="{twice}">Pay')
    assert pay(engine="browser") == VERIFIED
    assert len(shop.payments) == 1


def test_a_form_that_now_writes_by_get_is_held_back(shop, pay):
    shop.edit = lambda html: html.replace("method=post action=/payments", "action=/payments")
    before = len(shop.to("/payments"))
    assert pay("pay_blind") == ("failure", "POLICY", "not_made")
    assert len(shop.to("/payments")) == before


def test_a_background_post_during_a_read_step_is_blocked_and_the_run_goes_on(shop, pay):
    script = "<script>fetch('/ping', {method: 'POST', body: 'seen=1'})</script>"
    shop.edit = lambda html: html + script * ("New payment" in html)
    assert pay(engine="browser") == VERIFIED
    assert shop.to("/ping") == []


def test_a_page_that_hangs_after_the_write_is_read_back_in_a_new_session(shop, pay):
    shop.fault = committing("<h1>Billing</h1><script>for (;;);</script>")
    assert pay(engine="browser", budget={"step_seconds": "3"}) == VERIFIED
    assert len(shop.payments) == 1
