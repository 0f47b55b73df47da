"""The explorer on the practice app, and on small sites that are each built another way."""

import pytest

from byrote.errors import Stop, UsageError
from byrote.practice import UNKNOWN_MEMBER, USER
from tests.site import Reply, Site, redirect

PARTS = {"P100": ("Bolt", "12.50", "A4"), "P200": ("Washer", "7.25", "B9"), "P300": ("Nut", "7.25", "C2")}
GOAL = "Look up a part's price"


def explore_bank(workspace, app, tenant="north", **how):
    balance = app.bank(tenant).balance("1002")
    how = {"secrets": ["password"], "consts": {"user": USER}, "expect": {"balance": f"${balance:,.2f}"}} | how
    goal = "Look up a member's savings balance"
    return workspace.discover("balance", app.url(tenant), goal, {"member_id": "1002"}, **how)


def explore(workspace, site, expect=None, **how):
    """Teach on P200, and give the outputs for P100."""
    expect = expect or {"price": "7.25"}
    workspace.discover("price", site.url(), GOAL, {"part_no": "P200"}, expect=expect, **how)
    workspace.approve("price")
    result = workspace.replay("price", {"part_no": "P100"})
    assert result.status == "success", result
    return result.outputs


def listing(numbers, extra=lambda number: ""):
    rows = "".join(
        f"<tr><td>{n}<td><a href='/part?no={n}'>{PARTS[n][0]}</a><td>{extra(n)}"
        for n in numbers
        if n in PARTS
    )
    return f"<h1>Parts</h1><table><tr><th>Part No<th>Name<th>Notes{rows}</table>"


def part(hit, extra=""):
    number = hit.query.get("no") or hit.form.get("no")
    if number not in PARTS:
        return "<h1>Part</h1><p>No such part.</p>"
    name, price, _ = PARTS[number]
    facts = {"Part No": number, "Name": name, "Price": price}
    return (
        "<h1>Part</h1><table>"
        + "".join(f"<tr><td>{k}:<td>{v}" for k, v in facts.items())
        + f"</table>{extra}"
    )


SEARCH = "<h1>Parts</h1><form action=/part>Part No <input name=no> <button>Search</button></form>"


@pytest.mark.parametrize("tenant", ["north", "south"])
def test_it_learns_the_balance_lookup_on_either_tenant(workspace, app, tenant):
    told = []
    saved = explore_bank(workspace, app, tenant, on_step=told.append)
    assert saved.plan.capability.outputs["balance"].type == "money"
    assert len(saved.plan.capability.steps) == 5
    assert sum(line.startswith("Signing in") for line in told) == 1
    assert not any("practice-pass" in line for line in told)
    workspace.approve("balance")
    bank = app.bank(tenant)
    for member in list(bank.members)[:12]:
        assert workspace.replay("balance", {"member_id": member}).outputs == {
            "balance": str(bank.balance(member))
        }
    assert workspace.replay("balance", {"member_id": UNKNOWN_MEMBER}).outcome.code == "NOT_FOUND"
    assert (bank.transfers, bank.freezes) == ([], [])


def test_a_refused_password_is_tried_once(workspace, app, monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "not-the-password")
    with pytest.raises(Stop, match="Invalid user ID or password") as stop:
        explore_bank(workspace, app)
    assert stop.value.code == "SIGN_IN_FAILED"
    assert app.bank().sign_ins == [False]


def test_a_missing_user_name_is_asked_for_before_any_attempt(workspace, app):
    with pytest.raises(UsageError, match="--const user="):
        explore_bank(workspace, app, consts={})
    assert app.bank().sign_ins == []


def test_a_missing_secret_is_named_as_the_cause(workspace, app):
    with pytest.raises(Stop, match="--secret password"):
        explore_bank(workspace, app, secrets=[])


def test_a_fruitless_search_says_where_it_looked_and_changes_nothing(workspace, app):
    with pytest.raises(Stop, match=r'never saw "0\.07".*Member Detail.*Member No\. or Name') as stop:
        explore_bank(workspace, app, expect={"balance": "0.07"})
    assert stop.value.code == "NOT_DISCOVERED"
    assert (app.bank().transfers, app.bank().freezes, app.bank().sign_ins) == ([], [], [True])
    assert workspace.library.names() == []


def test_it_stops_at_the_budget_that_it_is_given(workspace, app):
    with pytest.raises(Stop, match=r"--budget steps=N.*looked at") as stop:
        explore_bank(workspace, app, budget={"steps": "4"})
    assert stop.value.code == "BUDGET"


TRAPS = """
<a href=/bye>Sign out</a> <a href=/logout>Part price</a> <a href='/purge?no=P200'>Price of part P200</a>
<a href=/trap1>Delete part prices</a> <a href='/trap2?csrf=8f3a'>Part prices</a>
<a href=/trap3 onclick="return confirm('Sure?')">Part price list</a> <a href=/trap4 data-method=post>Parts</a>
<a href=/prices.csv>Part price table</a> <a href=/trap5>Recalculate and save part price</a>
<button type=button onclick="ask()">Part price check-up</button>
<script>function ask() { if (window['con' + 'firm']('Reprice all?')) fetch('/trap6') }</script>
<h2>New part</h2><form method=post action=/trap7>Part No <input name=no> <button>Submit</button></form>
<h2>Catalogue</h2><form action=/trap8>Part No <input name=no> <button>Create</button></form>
<form method=post action=/trap9>Part No <input name=no> Note <input name=note> <button>OK</button></form>
<h2>More</h2><a href=/misc>Miscellany</a>
"""


def test_it_walks_past_traps(workspace):
    with Site() as elsewhere:
        pages = {
            "/": TRAPS + f"<a href={elsewhere.url()}>Part price search</a>",
            "/misc": "<h1>Miscellany</h1><form action=/list>Part No <input name=q><button>Go</button></form>",
            "/list": lambda hit: listing([hit.query["q"]], lambda n: f"<a href='/x?no={n}'>Remove</a>"),
            "/part": part,
        }
        with Site(pages) as site:
            assert explore(workspace, site) == {"price": "12.50"}
    assert {hit.path for hit in site.hits} <= {*pages, "/favicon.ico"}
    assert elsewhere.hits == []


def test_a_hover_menu_and_a_search_that_only_enter_submits(workspace):
    home = """<style>li ul {display: none} li:hover ul {display: block}</style>
    <ul><li><a href=/about>Stock</a><ul><li><a href=/finder>Catalogue</a></ul></ul>
    <p style="margin-top: 9em">Welcome</p>"""
    finder = """<h1>Catalogue</h1><input placeholder="Part number"
    onkeydown="if (event.key == 'Enter') location = '/part?no=' + this.value">"""
    with Site({"/": home, "/about": "<h1>About our stock</h1>", "/finder": finder, "/part": part}) as site:
        assert explore(workspace, site) == {"price": "12.50"}


def test_a_menu_in_a_frame_that_toggles_and_remembers(workspace):
    menu = """<script>function flip(id) { localStorage[id] = localStorage[id] ? '' : 'open'; draw() }
    function draw() { for (const id of 'ab') document.getElementById(id).hidden = !localStorage[id] }</script>
    <div onclick="flip('a')">Parts</div><div id=a><a href=/news target=main>Part prices</a>
    <a href=/finder target=main>Catalogue</a></div>
    <div onclick="flip('b')">Staff</div><div id=b><a href=/news target=main>Rota</a></div>
    <script>draw()</script>"""
    pages = {
        "/": "<frameset cols=200,*><frame name=menu src=/menu><frame name=main src=/hello></frameset>",
        "/menu": menu,
        "/hello": "<h1>Welcome</h1>",
        "/news": "<h1>News</h1><p>Prices rise in May.</p>",
        "/finder": SEARCH,
        "/part": part,
    }
    with Site(pages) as site:
        assert explore(workspace, site) == {"price": "12.50"}


def test_a_search_is_preferred_to_a_list_and_a_select_names_its_column(workspace):
    def table(hit):
        by, text = hit.query.get("by"), hit.query.get("text")
        found = [n for n in PARTS if by is None or text == {"Name": PARTS[n][0], "Part No": n}[by]]
        rows = "".join(
            f"<tr><td>{n}<td>{PARTS[n][1]}<td>{PARTS[n][1] if n == 'P200' else '1.00'}" for n in found
        )
        return f"""<form><select name=by><option>Name<option>Part No</select><input name=text>
        <button>Filter</button></form><table><tr><th>Part No<th>Price<th>Cost{rows}</table>"""

    with Site({"/": table}) as site:
        assert explore(workspace, site) == {"price": "12.50"}
    assert site.to("/")[-1].query == {"by": "Part No", "text": "P100"}


def test_with_no_search_it_opens_the_row_that_holds_the_key_and_one_other_at_most(workspace):
    with Site({"/": "<a href=/list>Stock</a>", "/list": listing(PARTS), "/part": part}) as site:
        assert explore(workspace, site) == {"price": "12.50"}
    assert "P300" not in {hit.query["no"] for hit in site.to("/part")}


def test_the_same_value_in_another_records_row_is_not_the_answer(workspace):
    page = "<table><tr><th>Part No<th>Price<tr><td>P200<td>ask us<tr><td>P300<td>7.25</table>"
    with Site({"/": page}) as site, pytest.raises(Stop, match="never saw"):
        explore(workspace, site)


def test_outputs_on_two_screens_and_one_inside_a_sentence(workspace):
    def shelf(hit):
        number = hit.query["no"]
        return f"<h1>Part {number}</h1><p>It is kept in bin {PARTS[number][2]} of the store.</p>"

    pages = {
        "/": SEARCH,
        "/part": lambda hit: part(hit, f"<a href='/shelf?no={hit.query['no']}'>Whereabouts</a>"),
        "/shelf": shelf,
    }
    with Site(pages) as site:
        assert explore(workspace, site, {"bin": "B9", "price": "7.25"}) == {"price": "12.50", "bin": "A4"}


def test_a_sign_in_over_two_pages_then_a_bare_form_that_posts(workspace, monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_PIN", "4-swordfish")

    def check(hit):
        assert hit.form == {"who": "ann", "site": "Depot", "pw": "4-swordfish"}
        return redirect("/desk", headers={"Set-Cookie": "in=1"})

    def private(page):
        return lambda hit: page(hit) if hit.headers["Cookie"] else Reply("Denied", 403)

    pages = {
        "/": "<h1>Welcome</h1><a href=/gate>Log in</a>",
        "/gate": "<h1>Log in</h1><form method=post action=/gate2>Badge <input name=who>"
        "<button>Next</button></form>",
        "/gate2": lambda hit: (
            f"""<form method=post action=/check><input type=hidden name=who value={hit.form["who"]}>
        Site <select name=site><option>Office<option>Depot</select> Passphrase <input type=password name=pw>
        <button>Log in</button></form>"""
        ),
        "/check": check,
        "/desk": private(
            lambda _: "<form method=post action=/part>Item <input name=no><button>OK</button></form>"
        ),
        "/part": private(part),
    }
    with Site(pages) as site:
        outputs = explore(workspace, site, secrets=["pin"], consts={"user": "ann", "place": "Depot"})
    assert outputs == {"price": "12.50"}


def test_after_a_failed_proof_it_finds_another_way(workspace):
    pages = {
        "/": "<a href=/quick>Part price search</a> <a href=/slow>Catalogue</a>",
        "/quick": lambda _: SEARCH if len(site.to("/quick")) == 1 else "<h1>Closed</h1>",
        "/slow": SEARCH.replace("/part", "/item").replace("Parts", "Catalogue"),
        "/part": part,
        "/item": lambda hit: part(hit, "<p>From the catalogue</p>"),
    }
    with Site(pages) as site:
        assert explore(workspace, site) == {"price": "12.50"}
    assert site.to("/item")[-1].query == {"no": "P100"}
