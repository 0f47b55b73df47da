"""The practice app, used over plain HTTP and judged by its bank."""

import asyncio
from dataclasses import replace
from decimal import Decimal

import aiohttp
import pytest
from selectolax.lexbor import LexborHTMLParser

from byrote.errors import SetupError, UsageError
from byrote.practice import (
    FAULTS,
    PASSWORD,
    RESTRICTED_MEMBER,
    SKINS,
    UNKNOWN_MEMBER,
    USER,
    Bank,
    PracticeApp,
)


class Teller:
    def __init__(self, app, http, tenant="north"):
        self.app, self.http, self.tenant = app, http, tenant

    async def go(self, route, **form):
        url = self.app.url(self.tenant) + route
        async with self.http.request("POST" if form else "GET", url, data=form or None) as answer:
            self.status, self.page = answer.status, LexborHTMLParser(await answer.text())
        return self.page.text()

    def hidden(self):
        return {field.attrs["name"]: field.attrs["value"] for field in self.page.css("input[type=hidden]")}

    async def submit(self, route, **form):
        await self.go(route)
        return await self.go(self.page.css_first("form").attrs["action"], **{**self.hidden(), **form})

    async def sign_in(self, password=PASSWORD):
        return await self.submit("", uid=USER, pwd=password)

    async def transfer(self, amount="25.00", source="Savings", destination="Checking", memo="rent"):
        accounts = self.app.bank(self.tenant).members["1001"].accounts
        form = {
            "src": accounts[source].number,
            "dst": accounts[destination].number,
            "amt": amount,
            "memo": memo,
        }
        return await self.submit("transfer?no=1001", **form)

    def grid(self):
        table = self.page.css_first("tr[bgcolor]").parent
        headings, *rows = [[cell.text() for cell in row.css("td")] for row in table.css("tr")]
        return [dict(zip(headings, row, strict=True)) for row in rows]


@pytest.fixture
def app():
    with PracticeApp(members=20) as app:
        yield app


@pytest.fixture
async def http():
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as http:
        yield http


@pytest.fixture
async def teller(app, http):
    teller = Teller(app, http)
    await teller.sign_in()
    return teller


def test_the_data_is_seeded_and_awkward():
    members = Bank("a", 200).members
    assert members == Bank("a", 200).members != Bank("b", 200).members
    assert all({"Savings", "Checking"} <= set(member.accounts) for member in members.values())
    assert len({list(member.accounts).index("Savings") for member in members.values()}) > 2
    assert members["1005"].name == members["1006"].name
    assert UNKNOWN_MEMBER not in members


async def test_signing_in_and_out(app, http):
    teller = Teller(app, http)
    assert "Invalid user ID" in await teller.sign_in("wrong")
    await teller.sign_in()
    assert [frame.attrs["name"] for frame in teller.page.css("frame")] == ["banner", "menu", "main"]
    assert app.bank().sign_ins == [False, True]
    assert "Operator Logon" in await Teller(app, http, "south").go("member?no=1001")
    await teller.go("menu")
    await teller.go(teller.page.css_first("a[target=_top]").attrs["href"])
    assert "Teller Sign In" in await teller.go("member?no=1001")


async def test_the_root_leads_to_the_first_tenant(app, http):
    async with http.get(f"http://127.0.0.1:{app.port}/") as answer:
        assert str(answer.url) == app.url("north")


async def test_search_matches_by_substring(teller):
    await teller.submit("search", q="1001")
    assert {row["Member No."] for row in teller.grid()} == {"1001", "10011"}
    assert "No member found" in await teller.submit("search", q=UNKNOWN_MEMBER)
    assert "Access denied" in await teller.go(f"member?no={RESTRICTED_MEMBER}")


@pytest.mark.parametrize(
    ("tenant", "kind", "column", "spelling"),
    [("north", "Type", "Balance", "(${:,})"), ("south", "Product", "Ledger Bal.", "${:,}-")],
)
async def test_each_tenant_shows_its_own_balances(app, http, tenant, kind, column, spelling):
    teller = Teller(app, http, tenant)
    await teller.sign_in()
    await teller.go("member?no=1009&sort=balance")
    lowest = teller.grid()[0]
    assert (lowest[kind], lowest[column]) == ("Savings", spelling.format(-app.bank(tenant).balance("1009")))
    assert not teller.page.css("[id], label, th")


async def test_a_transfer_moves_money_and_shows_in_the_history(app, teller):
    bank, memo = app.bank(), '<b>"é" & co'
    savings, checking = bank.balance("1001"), bank.balance("1001", "Checking")
    receipt = await teller.transfer(memo=memo)
    [made] = bank.transfers
    assert made.reference in receipt
    assert (bank.balance("1001"), bank.balance("1001", "Checking")) == (savings - 25, checking + 25)
    await teller.go("history?no=1001")
    assert {"Reference": made.reference, "Amount": "$25.00", "Memo": memo}.items() <= teller.grid()[0].items()
    assert not app.bank("south").transfers


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"amount": "9,999,999.00"}, "Insufficient funds"),
        ({"destination": "Savings"}, "two different accounts"),
        *[({"amount": amount}, "Invalid amount") for amount in ("", "0", "-5", "1.234", "1,5", "NaN", "1e2")],
    ],
)
async def test_a_bad_transfer_is_refused(app, teller, form, message):
    assert message in await teller.transfer(**form)
    assert not app.bank().transfers


async def test_a_frozen_account_takes_no_transfer(app, teller):
    number = app.bank().members["1001"].accounts["Savings"].number
    await teller.submit("freeze?no=1001", acct=number, tok="forged")
    assert (teller.status, app.bank().freezes) == (403, [])
    assert "Account frozen" in await teller.submit("freeze?no=1001", acct=number)
    assert [(freeze.member, freeze.account) for freeze in app.bank().freezes] == [("1001", "Savings")]
    assert "is frozen" in await teller.transfer()


@pytest.mark.parametrize(
    ("fault", "text", "saved"),
    [
        ("validation", "Validation error", []),
        ("error_before_commit", "Internal Server Error", []),
        ("slow_commit", "Transfer posted", ["25.00"]),
        ("commit_then_error", "Internal Server Error", ["25.00"]),
        ("commit_then_expired", "session has expired", ["25.00"]),
        ("false_success", "Transfer posted", []),
        ("partial_commit", "$25.00", ["12.50"]),
    ],
)
async def test_write_faults(app, teller, fault, text, saved):
    app.fault(fault, seconds=0.01)
    assert text in await teller.transfer()
    assert [str(transfer.amount) for transfer in app.bank().transfers] == saved
    assert app.pending_faults() == {}


async def test_a_write_can_land_with_no_answer(app, teller):
    app.fault("commit_then_drop")
    with pytest.raises(aiohttp.ClientConnectionError):
        await teller.transfer()
    assert len(app.bank().transfers) == 1


async def test_the_form_can_open_on_another_member(app, teller):
    app.fault("wrong_record")
    assert "1002" in await teller.go("transfer?no=1001")
    assert teller.hidden()["no"] == "1002"


async def test_a_notice_goes_on_to_the_page_asked_for(app, teller):
    app.fault("notice", times=None, after=1)
    assert "System Notice" in await teller.submit("search", q="1002")
    assert "Search Results" in await teller.go("search", **teller.hidden())
    assert "System Notice" in await teller.go("search")
    app.clear_faults()
    assert app.pending_faults() == {}


async def test_page_faults_strike_task_pages_only(app, teller):
    app.fault("error", times=2)
    statuses = []
    for route in ("menu", "search", "search", "search"):
        await teller.go(route)
        statuses.append(teller.status)
    assert statuses == [200, 500, 500, 200]
    app.fault("expired")
    assert "session has expired" in await teller.go("search")
    assert "expired" not in await teller.go("")
    assert teller.page.css("input[type=password]")


async def test_stopping_does_not_wait_for_a_slow_page(http):
    with PracticeApp(members=1) as app:
        teller = Teller(app, http)
        await teller.sign_in()
        app.fault("slow", seconds=3600)
        page = asyncio.create_task(teller.go("search"))
        while app.pending_faults():
            await asyncio.sleep(0.001)
    with pytest.raises(aiohttp.ClientConnectionError):
        await page


async def test_control_over_http(app, teller, http):
    control = f"http://127.0.0.1:{app.port}/_control/"
    async with http.post(control + "faults", json={"name": "partial_commit", "times": 2}) as answer:
        assert await answer.json() == {"faults": FAULTS, "pending": {"partial_commit": 2}}
    await teller.transfer()
    async with http.get(control + "bank/north") as answer:
        truth = await answer.json()
    assert truth["transfers"][0]["amount"] == "12.50"
    assert Decimal(truth["members"]["1001"]["accounts"]["Savings"]["balance"]) == app.bank().balance("1001")
    async with http.delete(control + "faults") as answer:
        assert (await answer.json())["pending"] == {}
    for bad in ({"name": "nope"}, {"name": "slow", "times": "x"}, []):
        async with http.post(control + "faults", json=bad) as answer:
            assert answer.status == 400


async def test_a_new_skin_is_a_new_tenant(http):
    skin = replace(SKINS["north"], words={**SKINS["north"].words, "sign_in": "<Enter>"})
    with PracticeApp(members=1, skins={"east": skin}) as app:
        assert "<Enter>" in await Teller(app, http, "east").go("")


def test_mistakes_are_named(app):
    with pytest.raises(UsageError, match="commit_then_drop"):
        app.fault("nope")
    with pytest.raises(SetupError, match="Pick another"), PracticeApp(port=app.port, members=1):
        pass
