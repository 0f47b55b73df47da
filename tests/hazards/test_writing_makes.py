"""One payment, in apps of several makes, under each fault. Judged by what the server holds."""

from itertools import count

import pytest

import byrote
from tests.hazards.shop import Shop, teach_payment, told

MAKES = {
    "plain": "browser",
    "redirecting": "direct",
    "forwarding": "browser",
    "reviewing": "direct",
    "one_script": "direct",
    "scripted": "browser",
    "doubling": "browser",
}


class Till:
    def __init__(self, workspace, shop):
        self.workspace, self.shop = workspace, shop
        self._numbers = count(2042)

    def next_customer(self):
        self.shop.reset()
        self.no = str(next(self._numbers))
        self.payments = self.shop.customers[self.no].payments

    def pay(self, name="pay", amount="7.25", memo="rent", **how):
        inputs = {"customer": self.no, "amount": amount, "memo": memo}
        return told(self.workspace.replay(name, inputs, MAKES[self.shop.make], yes=True, **how))


@pytest.fixture(scope="module", params=MAKES)
def taught(request, tmp_path_factory):
    with Shop(request.param) as shop, byrote.Workspace(tmp_path_factory.mktemp("makes")) as workspace:
        teach_payment(workspace, shop)
        teach_payment(workspace, shop, "pay_blind", read_back=False)
        assert len(shop.customers["2041"].payments) == 2
        yield Till(workspace, shop)


@pytest.fixture
def till(taught):
    taught.next_customer()
    return taught


def test_a_payment_is_made_once_and_read_back(till):
    assert till.pay(memo="not paid, wrong & <late>") == ("success", "verified")
    assert till.pay("pay_blind", memo="error") == ("success", "seen")
    assert till.payments == [("7.25", "not paid, wrong & <late>"), ("7.25", "error")]


def test_a_dry_run_sends_nothing(till):
    assert till.pay(dry_run=True) == ("success", "not_made")
    assert till.payments == []


@pytest.mark.parametrize("fault", ["error", "drop"])
def test_a_lost_answer_is_settled_by_the_read_back(till, fault):
    till.shop.fault = fault
    assert till.pay() == ("success", "verified")
    assert len(till.payments) == 1


def test_a_lost_answer_with_no_read_back_is_uncertain_and_not_sent_again(till):
    till.shop.fault = "drop"
    assert till.pay("pay_blind") == ("uncertain", "UNCERTAIN", "uncertain")
    assert till.pay("pay_blind", key="another") == ("uncertain", "UNSETTLED", "uncertain")
    assert len(till.payments) == 1


def test_a_hidden_field_that_names_another_customer_holds_the_write_back(till):
    till.shop.edit = lambda html: html.replace(f"name=cid value={till.no}", "name=cid value=2080")
    assert till.pay() == ("failure", "WRONG_RECORD", "not_made")
    assert till.payments == till.shop.customers["2080"].payments == []
