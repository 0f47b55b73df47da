"""A control is found again after its page has changed, and a look-alike is never taken for it."""

import random
import string

import pytest
import yaml

import byrote
from byrote.practice import SKINS
from tests.hazards.finding import (
    AMOUNT,
    CODE,
    OTHER_AMOUNT,
    RESET,
    SEARCH,
    SUBMIT,
    SUBMIT_ALL,
    drift,
    in_divs,
    in_table,
    posts,
    replay,
    shop,
    teach,
    teach_lookup,
    teach_payment,
)
from tests.teaching import teach_balance, teach_transfer


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with byrote.Workspace(tmp_path_factory.mktemp("finding")) as opened:
        yield opened


@pytest.fixture
def site():
    with shop() as running:
        yield running


@pytest.mark.parametrize(("layout", "known"), [(in_table, True), (in_divs, False)])
def test_a_write_never_uses_a_near_miss(workspace, site, layout, known):
    crowded = [OTHER_AMOUNT, AMOUNT], [SUBMIT_ALL, SUBMIT, RESET]
    site.pages["/"] = layout("/pay", *(crowded if known else ([AMOUNT], [SUBMIT])))
    name = teach_payment(workspace, site)

    site.pages["/"] = layout("/pay", *crowded)
    assert replay(workspace, site, name, {"amount": "7"}).status == "success"
    assert posts(site) == [("/pay", {"other": "", "amount": "7"})]

    for fields, buttons in [
        ([AMOUNT], [RESET]),
        ([AMOUNT], [("Submit all", "")]),
        ([OTHER_AMOUNT], [SUBMIT]),
        ([("Other amount", "name=amount")], [SUBMIT]),
    ]:
        site.pages["/"] = layout("/pay", fields, buttons)
        result = replay(workspace, site, name, {"amount": "7"}, stops=True)
        assert (result.status, posts(site)) == ("failure", []), (fields, buttons)


def scripted(*buttons):
    drawn = "".join(f'<span class=button style="cursor: pointer">{text}</span> ' for text in buttons)
    return f"""<div>Amount <input></div><div>{drawn}</div><p id=said></p><script>
    for (const button of document.querySelectorAll('.button')) button.addEventListener('click', async () => {{
        const amount = document.querySelector('input').value;
        const body = new URLSearchParams({{amount, by: button.innerText}});
        await fetch('/pay', {{method: 'POST', body}});
        said.innerText = 'Payment saved.';
    }})</script>"""


def test_a_near_miss_is_not_used_on_a_page_that_has_only_wording(workspace, site):
    site.pages["/"] = scripted("Submit", "Reset")
    name = teach_payment(workspace, site)
    site.pages["/"] = scripted("Submit all", "Submit", "Reset")
    assert replay(workspace, site, name, {"amount": "7"}, "browser").status == "success"
    assert posts(site) == [("/pay", {"amount": "7", "by": "Submit"})]
    site.pages["/"] = scripted("Submit all", "Reset")
    result = replay(workspace, site, name, {"amount": "7"}, "browser", stops=True)
    assert (result.status, posts(site)) == ("failure", [])


def test_a_read_never_uses_a_near_miss(workspace, site):
    site.pages["/"] = in_divs("/stock", [CODE], [SEARCH])
    name = teach_lookup(workspace, site)
    for fields, buttons in [([CODE], [("Search all", "")]), ([("Supplier code", "name=supplier")], [SEARCH])]:
        site.pages["/"] = in_divs("/stock", fields, buttons)
        result = replay(workspace, site, name, {"code": "ZZ9"}, stops=True)
        assert (result.status, posts(site)) == ("failure", []), (fields, buttons)


def as_pairs(values):
    return "<dl>" + "".join(f"<dt>{label}</dt><dd>{text}</dd>" for label, text in values) + "</dl>"


def as_lines(values):
    return "".join(f"<p>{label}: <span class=money>{text}</span></p>" for label, text in values)


def as_columns(values):
    headings, cells = (
        ("".join(f"<{tag}>{pair[i]}" for pair in values)) for i, tag in enumerate(("th", "td"))
    )
    return f"<table><tr><th>Type{headings}<tr><td>Savings{cells}</table>"


@pytest.mark.parametrize(("layout", "known"), [(as_pairs, True), (as_lines, False), (as_columns, False)])
def test_the_available_balance_is_not_the_balance(workspace, site, layout, known):
    available = ("Available balance", "$4.00")
    site.pages["/"] = layout([available] * known + [("Balance", "$10.00")])
    name = teach(workspace, site, lambda teacher: teacher.read("balance", "$10.00", "money"), {})

    site.pages["/"] = layout([available, ("Balance", "$25.00")])
    assert replay(workspace, site, name, {}).outputs == {"balance": "25.00"}
    site.pages["/"] = layout([available])
    result = replay(workspace, site, name, {}, stops=True)
    assert (result.status, result.outputs) == ("failure", {})


@pytest.mark.parametrize("code", ["id=bal", "class=balance"])
def test_a_relabelled_value_is_known_by_its_code_unless_the_label_is_a_near_miss(workspace, site, code):
    line = (
        "<table><tr><td>{}:</td><td " + code + ">{}</td></tr><tr><td>Limit:</td><td>$1.00</td></tr></table>"
    )
    site.pages["/"] = line.format("Balance", "$10.00")
    name = teach(workspace, site, lambda teacher: teacher.read("balance", "$10.00", "money"), {})
    site.pages["/"] = line.format("Funds", "$25.00")
    result = replay(workspace, site, name, {})
    assert (result.outputs, drift(result)) == ({"balance": "25.00"}, ['label "Balance" is now "Funds"'])
    site.pages["/"] = line.format("Available balance", "$4.00")
    assert replay(workspace, site, name, {}, stops=True).status == "failure"


def test_ids_and_classes_may_change_on_every_load_and_on_focus(workspace, site):
    seeded = random.Random(1)

    def fresh():
        word = "".join(seeded.choices(string.ascii_lowercase, k=8))
        return f"""id={word} class={word[::-1]} onfocus="this.id += 'x'; this.className = 'focused'" """

    def page(_):
        forms = (in_divs("/stock", [("Code", f"name=code {fresh()}")], [("Search", fresh())]) for _ in "ab")
        return "".join(
            f"<h2>{title}</h2>{form}" for title, form in zip(("Orders", "Parts"), forms, strict=True)
        ).replace("</form>", "<input type=hidden name=in value=orders></form>", 1)

    site.pages["/"] = page
    result = replay(workspace, site, teach_lookup(workspace, site, nth=1), {"code": "ZZ9"}, "browser")
    assert (result.outputs, drift(result)) == ({"shelf": "ZZ9-shelf"}, [])
    assert posts(site) == [("/stock", {"code": "ZZ9"})]

    site.pages["/"] = lambda _: in_table(
        "/pay", [("Amount", f"name=amount {fresh()}")], [("Submit", fresh())]
    )
    assert (
        replay(workspace, site, teach_payment(workspace, site), {"amount": "7"}, "browser").status
        == "success"
    )
    assert posts(site) == [("/pay", {"amount": "7"})]


@pytest.mark.parametrize("layout", [in_table, in_divs])
def test_renamed_controls_are_found_and_the_drift_reported(workspace, site, layout):
    site.pages["/"] = layout("/pay", [AMOUNT, ("Note", "name=note")], [SUBMIT, RESET])
    name = teach_payment(workspace, site)
    site.pages["/"] = layout("/pay", [("Remark", "name=note"), ("Sum", "name=amount")], [RESET, ("Save", "")])
    result = replay(workspace, site, name, {"amount": "7"})
    assert posts(site) == [("/pay", {"amount": "7", "note": ""})]
    assert drift(result) == ['name "Amount" is now "Sum"', 'name "Submit" is now "Save"']


def test_a_link_may_become_a_button(workspace, site):
    site.pages |= {"/": "<a id=go href=/parts>Parts</a>", "/parts": in_divs("/stock", [CODE], [SEARCH])}

    def steps(teacher):
        teacher.click("Parts")
        teacher.fill("Code", "{code}")
        teacher.click("Search")
        teacher.read("shelf", "AB12-shelf")

    name = teach(workspace, site, steps, {"code": "AB12"})
    for button in (
        "<form action=/parts><input type=submit value=Spares></form>",
        """<button onclick="location.href = '/parts'">Spares</button>""",
        "<div id=d>Parts</div><script>d.onclick = () => location.assign('/parts')</script>",
    ):
        site.pages["/"] = button
        assert replay(workspace, site, name, {"code": "ZZ9"}, "browser").outputs == {"shelf": "ZZ9-shelf"}


def test_a_link_to_one_record_may_become_a_form(workspace, site):
    site.pages |= {
        "/": "<form action=/part>Code: <input name=code><button>Search</button></form>",
        "/part": lambda hit: f"<h1>Part</h1><a href=/place?code={hit.query['code']}>Show place</a>",
        "/place": lambda hit: as_pairs([("Shelf", f"{hit.query['code']}-shelf")]),
    }

    def steps(teacher):
        teacher.fill("Code", "{code}")
        teacher.click("Search")
        teacher.click("Show place")
        teacher.read("shelf", "AB12-shelf")

    name = teach(workspace, site, steps, {"code": "AB12"})
    form = "<form action=/place><input type=hidden name=code value={code}><button>Show place</button></form>"
    site.pages["/part"] = lambda hit: "<h1>Part</h1>" + form.format(**hit.query)
    assert replay(workspace, site, name, {"code": "ZZ9"}).outputs == {"shelf": "ZZ9-shelf"}


def test_a_link_that_writes_may_become_a_button(workspace, site):
    site.pages["/"] = '<a href="/pay?do=approve">Approve</a>'
    name = teach(workspace, site, lambda teacher: teacher.click("Approve"), {}, allow_writes=True)
    site.pages["/"] = "".join(
        f"""<button onclick="location = '/pay?do={verb.lower()}'">{verb}</button>"""
        for verb in ("Reject", "Approve")
    )
    assert replay(workspace, site, name, {}, "browser").status == "success"
    assert [hit.query for hit in site.to("/pay")] == [{"do": "approve"}]


def test_another_tenant_needs_wording_only_where_nothing_else_can_tell(tmp_path, app):
    inputs = {"member_id": "1003", "amount": "5.00", "memo": "rent"}
    south = app.bank("south")
    with byrote.Workspace(tmp_path) as own:
        teach_balance(own, app)
        teach_transfer(own, app)
        result = own.replay("savings_balance", {"member_id": "1003"}, "direct", url=app.url("south"))
        assert result.outputs == {"savings_balance": str(south.balance("1003"))}
        assert 'name "Member Search" is now "Find Customer"' in drift(result)

        result = own.replay("transfer", inputs, "direct", url=app.url("south"), yes=True)
        assert (result.error.code, south.transfers) == ("UNEXPECTED_DIALOG", [])

        path = next((tmp_path / "apps").glob("*.yaml"))
        profile = yaml.safe_load(path.read_text())
        wording = {
            SKINS["north"].words[key]: SKINS["south"].words[key]
            for key in ("transfer_confirm", "transfer_done")
        }
        profile["tenants"]["south"] = {"url": app.url("south"), "wording": wording}
        path.write_text(yaml.safe_dump(profile))
        own.approve("transfer")
        result = own.replay("transfer", inputs, "direct", tenant="south", yes=True)
    (made,) = south.transfers
    assert (made.member, made.source, made.destination, str(made.amount)) == (
        "1003",
        "Savings",
        "Checking",
        "5.00",
    )
    assert (result.status, result.outputs) == ("success", {"reference": made.reference})
