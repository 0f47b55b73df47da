"""From a search to the one record that was asked for, however the results are drawn."""

import time

import pytest

from tests.hazards.reading import (
    NOTHING,
    SEARCH,
    a,
    balance_task,
    labelled,
    listed,
    lookup,
    members,
    page,
    saved,
    searched,
    table,
    tr,
)
from tests.site import Site, redirect

HEADINGS = ("No.", "Name", "City")


def each(draw, before="", after=""):
    return lambda found: before + "".join(map(draw, found)) + after


def row(m):
    return tr(m.key, a(m.private_link, m.name), m.city)


def aria_row(*cells, role="gridcell"):
    return "<div role=row>" + "".join(f"<div role={role}>{cell}</div>" for cell in cells) + "</div>"


def div_row(*cells):
    return "<div class=row>" + "".join(f"<div class=col>{cell}</div>" for cell in cells) + "</div>"


RESULTS = {
    "th": each(row, "<table>" + tr(*HEADINGS, tag="th"), "</table>"),
    "bold": each(row, "<table>" + tr(*(f"<b>{h}</b>" for h in HEADINGS)), "</table>"),
    "unstyled": each(row, "<table>" + tr(*HEADINGS), "</table>"),
    "unstyled, two columns": each(
        lambda m: tr(m.key, a(m.private_link, m.name)), "<table>" + tr("No.", "Name"), "</table>"
    ),
    "no headings": each(row, "<table>", "</table>"),
    "two heading rows": each(
        row,
        "<table><tr><th rowspan=2>No.<th colspan=2>Holder</tr>" + tr("Name", "City", tag="th"),
        "</table>",
    ),
    "headings apart": each(row, f"<div>{table(HEADINGS, [])}</div><div><table>", "</table></div>"),
    "nested": each(
        lambda m: tr(m.key, f"<table>{tr('*', a(m.private_link, m.name))}</table>", m.city),
        "<table><tr><td>Menu</td><td><table>" + tr(*HEADINGS, tag="th"),
        "</table></td></tr></table>",
    ),
    "aria": each(
        lambda m: aria_row(m.key, a(m.private_link, m.name), m.city),
        "<div role=grid>" + aria_row(*HEADINGS, role="columnheader"),
        "</div>",
    ),
    "div rows": each(lambda m: div_row(m.key, a(m.private_link, m.name), m.city), div_row(*HEADINGS)),
    "list": each(lambda m: f"<li>{m.key} - {a(m.private_link, m.name)}, {m.city}</li>", "<ul>", "</ul>"),
    "lines": each(lambda m: f"{a(m.private_link, m.name)} ({m.key})<br>", "<p>", "</p>"),
    "cards": each(
        lambda m: (
            f"<div class=card><h3>{a(m.private_link, m.name)}</h3><p>No. {m.key}</p><p>{m.city}</p></div>"
        )
    ),
    "key in the address, list": each(lambda m: f"<li>{a(m.link, m.name)}</li>", "<ul>", "</ul>"),
    "key in the address, table": lambda found: table(
        HEADINGS[1:], [(a(m.link, m.name), m.city) for m in found]
    ),
}
ANSWERS = {"1001": "-45.10", "10011": "0.07", "2003": "918.00", "100": "NOT_FOUND", "77": "NOT_FOUND"}


def answers(run, wanted=ANSWERS):
    return {key: run(key) for key in wanted}


@pytest.mark.parametrize("layout", RESULTS)
def test_the_record_with_exactly_that_key_is_opened(workspace, layout):
    everyone = members()
    with Site(lookup(everyone, RESULTS[layout])) as site:
        assert answers(balance_task(workspace, site, everyone[0])) == ANSWERS


@pytest.mark.parametrize("layout", ["unstyled", "no headings", "div rows", "list", "lines", "cards"])
def test_taught_among_several_results(workspace, layout):
    everyone = members("1001", "1002", "10011", "21001")
    with Site(lookup(everyone, RESULTS[layout])) as site:
        wanted = {"1002": "-45.10", "10011": "0.07", "1001": "4310.25", "100": "NOT_FOUND"}
        assert answers(balance_task(workspace, site, everyone[0]), wanted) == wanted


@pytest.mark.parametrize("taught", ["1002", "1001"])
@pytest.mark.parametrize("layout", ["table", "cards"])
def test_every_result_has_the_same_link(workspace, layout, taught):
    everyone = members()
    example = next(m for m in everyone if m.key == taught)
    results = {
        "table": lambda found: table(
            (*HEADINGS, ""), [(m.key, m.name, m.city, a(m.private_link, "View")) for m in found]
        ),
        "cards": each(lambda m: f"<div><h3>{m.name}</h3><p>No. {m.key}</p>{a(m.private_link, 'View')}</div>"),
    }
    with Site(lookup(everyone, results[layout])) as site:
        teacher = searched(workspace, site, taught)
        teacher.click("View", nth=-1)
        teacher.read("balance", example.balance, "money")
        assert answers(saved(workspace, teacher, example)) == ANSWERS


def test_clickable_rows(workspace):
    everyone = members()
    rows = each(
        lambda m: tr(m.key, m.name, m.city, attrs=f"onclick=\"location='{m.private_link}'\""),
        "<table>" + tr(*HEADINGS, tag="th"),
        "</table>",
    )
    with Site(lookup(everyone, rows)) as site:
        assert answers(balance_task(workspace, site, everyone[0], "browser")) == ANSWERS


KEYLESS = {
    "table": lambda found: table(HEADINGS[1:], [(a(m.private_link, m.name), m.city) for m in found]),
    "list": each(lambda m: f"<li>{a(m.private_link, m.name)}</li>", "<ul>", "</ul>"),
}


@pytest.mark.parametrize("layout", KEYLESS)
def test_a_result_that_shows_its_key_nowhere(workspace, layout):
    everyone = members()
    with Site(lookup(everyone, KEYLESS[layout])) as site:
        run = balance_task(workspace, site, everyone[0])
        assert (run("2003"), run("77")) == ("918.00", "NOT_FOUND")
        assert run("1001") == "AMBIGUOUS"
        assert run("200") == "WRONG_RECORD"


@pytest.mark.parametrize("layout", KEYLESS)
def test_a_key_that_no_page_shows_is_never_matched_in_part(workspace, layout):
    everyone = members()
    with Site(
        lookup(everyone, KEYLESS[layout], lambda m: f"<h1>{m.name}</h1><p>Balance: <b>{m.balance}</b>")
    ) as site:
        run = balance_task(workspace, site, everyone[0])
        assert (run("2003"), run("200")) == ("918.00", "UNCONFIRMED")


@pytest.mark.parametrize("taught", ["1002", "1001"])
@pytest.mark.parametrize("link", ["link", "private_link"])
def test_a_search_that_jumps_to_its_only_result(workspace, taught, link):
    everyone = members()
    example = next(m for m in everyone if m.key == taught)

    results = listed if link == "link" else RESULTS["th"]

    def find(hit):
        found = [m for m in everyone if hit.query["q"] in m.key]
        return (
            redirect(getattr(found[0], link))
            if len(found) == 1
            else page(results(found) if found else NOTHING)
        )

    with Site(lookup(everyone) | {"/find": find}) as site:
        teacher = searched(workspace, site, taught)
        if taught == "1001":
            teacher.click(example.name)
        teacher.read("balance", example.balance, "money")
        run = saved(workspace, teacher, example)
        assert (run("2003"), run("1001"), run("77")) == ("918.00", "-45.10", "NOT_FOUND")
        assert run("200") in ("WRONG_RECORD", "NOT_FOUND")


@pytest.mark.parametrize("layout", ["th", "list", "key in the address, list"])
@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        (("7", "17", "70", "1"), {"17": "-45.10", "1": "918.00", "7": "4310.25", "0": "NOT_FOUND"}),
        (
            ("0042", "042", "42", "00420"),
            {"042": "-45.10", "42": "0.07", "0042": "4310.25", "4": "NOT_FOUND"},
        ),
        (
            ("AB 12", "AB 1", "AB 1 X", "1"),
            {"ab 1": "-45.10", "AB 1 X": "0.07", "1": "918.00", "AB": "NOT_FOUND"},
        ),
        (("kim", "lee", "ann.lee", "lee-ann"), {"LEE": "-45.10", "ann.lee": "0.07", "ann": "NOT_FOUND"}),
    ],
    ids=["short", "zeros", "spaces", "case"],
)
def test_odd_keys(workspace, layout, keys, wanted):
    everyone = members(*keys)
    with Site(lookup(everyone, RESULTS[layout])) as site:
        assert answers(balance_task(workspace, site, everyone[0]), wanted) == wanted


def test_a_login_is_not_matched_inside_an_address(workspace):
    everyone = members("kim", "lee", "alee")
    mail = {"kim": "kim@example.org", "lee": "b.o@example.org", "alee": "ann.lee@example.org"}

    def results(found):
        return table(
            ("Mail", "Login", "Name"), [(mail[m.key], m.key, a(m.private_link, m.name)) for m in found]
        )

    with Site(lookup(everyone, results, finds=lambda q, m: q in m.key + mail[m.key])) as site:
        run = balance_task(workspace, site, everyone[0])
        assert (run("lee"), run("ann.lee"), run("example")) == ("-45.10", "NOT_FOUND", "NOT_FOUND")


@pytest.mark.parametrize("layout", ["th", "list", "cards"])
def test_two_people_share_a_name(workspace, layout):
    everyone = members()
    everyone[2].name, everyone[3].name = everyone[1].name, "Odile Marchetti Ruiz"
    pages = lookup(everyone, RESULTS[layout], finds=lambda q, m: q.lower() in m.name.lower())
    with Site(pages) as site:
        teacher = searched(workspace, site, everyone[3].name)
        teacher.click(everyone[3].name)
        teacher.read("balance", "918.00", "money")
        run = saved(workspace, teacher, everyone[3])
        assert (run("odile marchetti"), run("Bram Okonkwo"), run("Odile")) == (
            "4310.25",
            "AMBIGUOUS",
            "NOT_FOUND",
        )


def test_the_key_in_a_link_a_heading_and_an_address(workspace):
    everyone = members("ab/7 é", "cd&9 ü", "ef 1")

    def results(found):
        return "".join(f"<p>{a(m.link, f'Open {m.key.upper()}'.replace('&', '&amp;'))}</p>" for m in found)

    def record(m):
        tab = a(m.link.replace("member", "funds").replace("%20", "+"), f"Funds of {m.key.title()}")
        return f"<h1>Member {m.key.upper()}: {m.name}</h1>{tab}"

    def funds(hit):
        m = next(m for m in everyone if m.key == hit.query["id"])
        return page(f"<h2>Funds ({m.key})</h2><dl><dt>Balance<dd>{m.balance}</dl>")

    with Site(lookup(everyone, results, record) | {"/funds": funds}) as site:
        teacher = searched(workspace, site, "ab/7 é")
        teacher.click("Open AB/7 É")
        teacher.click("Funds of Ab/7 É")
        teacher.read("balance", "4,310.25", "money")
        run = saved(workspace, teacher, ("ab", "Odile", "4,310.25"))
        assert (run("cd&9 ü"), run("EF 1")) == ("-45.10", "0.07")


@pytest.mark.parametrize("heading_first", [False, True])
def test_the_last_record_stays_up_while_the_next_loads(workspace, heading_first):
    everyone = members()
    delay = {"seconds": 0}

    def record(hit):
        time.sleep(delay["seconds"])
        member = next((m for m in everyone if m.key == hit.query["q"]), None)
        if member and heading_first:
            return f"<dl><dt>Balance<dd>{member.balance}</dl>"
        return labelled(member) if member else NOTHING

    script = f"""<h2 id=who></h2><div id=out></div><script>document.forms[0].onsubmit = (event) => {{
        event.preventDefault();
        const key = event.target.q.value;
        if ({int(heading_first)}) who.textContent = "Member " + key;
        setTimeout(async () => out.innerHTML = await (await fetch("/record?q=" + key)).text(), 150);
    }}</script>"""
    with Site({"/": page(SEARCH + script), "/record": record}) as site:
        teacher = searched(workspace, site, "1002", "browser")
        teacher.read("balance", "4,310.25", "money")
        run = saved(workspace, teacher, everyone[0], "browser")
        delay["seconds"] = 0.3
        assert [run(key) for key in ("1001", "10011", "77", "2003")] == [
            "-45.10",
            "0.07",
            "NOT_FOUND",
            "918.00",
        ]
