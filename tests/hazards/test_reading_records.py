"""The right value from a record's page, however that is laid out."""

import pytest

from tests.hazards.reading import a, balance_task, lookup, members, saved, searched, table, tr
from tests.site import Site


def pairs(draw, before="", after=""):
    def record(m):
        facts = (("Member", m.key), ("Name", m.name), ("City", m.city), ("Balance", m.balance))
        return before + "".join(draw(label, value) for label, value in (*facts, ("Limit", "500.00"))) + after

    return record


def cells(draw):
    return pairs(draw, "<table>", "</table>")


def four_columns(label):
    return lambda m: (
        f"<table>{tr(label('Name'), m.name, label('City'), m.city)}"
        f"{tr(label('Member'), m.key, label('Balance'), m.balance)}"
        f"{tr(label('Limit'), '500.00', label('Branch'), 'North')}</table>"
    )


def two_sections(title):
    return lambda m: (
        f"<h1>Member {m.key}</h1>"
        f"{title('Guarantor')}<table>{tr('City:', 'Oslo')}{tr('Balance:', '1.00')}</table>"
        f"{title('Holder')}<table>{tr('City:', m.city)}{tr('Balance:', m.balance)}</table>"
    )


RECORDS = {
    "colons": cells(lambda label, value: tr(f"{label}:", value)),
    "no colons": cells(tr),
    "th": cells(lambda label, value: f"<tr><th>{label}<td>{value}</tr>"),
    "bold labels": cells(lambda label, value: tr(f"<b>{label}</b>", value)),
    "spacers": cells(lambda label, value: tr(label, "&nbsp;", value)),
    "spacers and colons": cells(lambda label, value: tr(f"{label}:", "", value, "")),
    "colon cells": cells(lambda label, value: tr(label, ":", value)),
    "four columns": four_columns("{}:".format),
    "four columns, no colons": four_columns(str),
    "four columns, bold": four_columns("<b>{}</b>".format),
    "labels above": lambda m: table(("Member", "City", "Balance"), [(m.key, m.city, m.balance)]),
    "dl": pairs("<dt>{}</dt><dd>{}</dd>".format, "<dl>", "</dl>"),
    "divs": pairs("<div><div class=k>{}</div><div class=v>{}</div></div>".format),
    "flat divs": pairs("<div class=k>{}</div><div class=v>{}</div>".format, "<div>", "</div>"),
    "spans": pairs("<p><span class=k>{}</span> <span class=v>{}</span></p>".format),
    "lines": pairs("<b>{}:</b> {}<br>".format),
    "tiles": pairs("<div class=tile><div class=big>{1}</div><div class=small>{0}</div></div>".format),
    "heading tiles": pairs("<div class=tile><h3>{1}</h3><p>{0}</p></div>".format),
    "fields": pairs("<p><label>{} <input readonly value='{}'></label></p>".format),
    "sections": two_sections("<h2>{}</h2>".format),
    "bold sections": two_sections("<p><b>{}</b></p>".format),
}


def read_shown(teacher, output, text, kind="string"):
    node = next(n for n in reversed(teacher.drive.observe(text).nodes) if text in (n["name"], n["value"]))
    teacher.drive.read(output, node["ref"], kind)


def opened(workspace, site, member):
    teacher = searched(workspace, site, member.key)
    teacher.click(member.name)
    return teacher


@pytest.mark.parametrize("layout", RECORDS)
def test_an_amount_by_its_label(workspace, layout):
    everyone = members()
    everyone[2].city, everyone[3].balance = "", ""
    with Site(lookup(everyone, record=RECORDS[layout])) as site:
        teacher = opened(workspace, site, everyone[0])
        read_shown(teacher, "balance", "4,310.25", "money")
        run = saved(workspace, teacher, everyone[0])
        assert (run("1001"), run("10011"), run("2003")) == ("-45.10", "0.07", "BAD_VALUE")


@pytest.mark.parametrize("layout", RECORDS)
def test_a_text_that_is_blank_or_a_link_for_some_records(workspace, layout):
    everyone = members()
    everyone[2].city = ""
    everyone[3].city = "Fremantle" if layout == "fields" else a("/map", "Fremantle")
    with Site(lookup(everyone, record=RECORDS[layout])) as site:
        teacher = opened(workspace, site, everyone[0])
        read_shown(teacher, "town", "Tarragona")
        run = saved(workspace, teacher, everyone[0])
        assert (run("1001"), run("10011"), run("2003")) == ("Leeuwarden", "", "Fremantle")


@pytest.mark.parametrize("layout", ["colons", "no colons", "dl", "divs", "lines", "labels above"])
def test_a_value_in_several_pieces_is_read_whole(workspace, layout):
    everyone = members()
    everyone[1].balance = "-" + a("/ledger", "45.10")
    everyone[2].balance = a("/ledger", "0.07") + " DR"
    everyone[3].balance = "<span class=sign>(</span><b>918.00</b><span>)</span>"
    with Site(lookup(everyone, record=RECORDS[layout])) as site:
        run = balance_task(workspace, site, everyone[0])
        assert (run("1001"), run("10011"), run("2003")) == ("-45.10", "AMBIGUOUS_VALUE", "-918.00")


@pytest.mark.parametrize(
    ("taught", "spellings"),
    [
        (
            "$4,310.25",
            {"-$45.10": "-45.10", "(45.10)": "-45.10", "45.10-": "-45.10", "$&nbsp;1,200.00": "1200.00"}
            | {
                "&minus;3.00": "-3.00",
                "45.10 CR": "AMBIGUOUS_VALUE",
                "&nbsp;": "BAD_VALUE",
                "n/a": "BAD_VALUE",
            },
        ),
        (
            "4.310,25 €",
            {"1.234,50&nbsp;€": "1234.50", "1.234 €": "1234", "-0,07 €": "-0.07", "1,234.50": "BAD_VALUE"},
        ),
    ],
)
def test_number_spellings(workspace, taught, spellings):
    everyone = members()
    everyone[0].balance = taught
    with Site(lookup(everyone)) as site:
        run = balance_task(workspace, site, everyone[0])
        for everyone[1].balance, value in spellings.items():
            assert run("1001") == value


@pytest.mark.parametrize("taught", [("Savings",), ("Checking", "Savings")])
@pytest.mark.parametrize("shape", ["headed", "keyed", "bare"])
def test_one_account_or_several(workspace, taught, shape):
    everyone = members()
    everyone[0].accounts = {kind: "4,310.25" if kind == "Savings" else "2.00" for kind in taught}
    everyone[1].accounts = {"Holiday Savings": "1.00", "Savings": "-45.10", "Checking": "3.00"}
    everyone[2].accounts = {"Savings": "0.07"}
    everyone[3].accounts = {"Checking": "918.00"}

    def record(m):
        rows = [(f"S-{m.row_id}{i}", m.key, *account) for i, account in enumerate(m.accounts.items())]
        drawn = {
            "headed": table(("Account", "Type", "Balance"), [(row[0], *row[2:]) for row in rows]),
            "keyed": table(("Account", "Member", "Type", "Balance"), rows),
            "bare": f"<table>{''.join(tr(row[2], row[0], row[3]) for row in rows)}</table>",
        }
        return f"<h1>Member {m.key}</h1>{drawn[shape]}"

    with Site(lookup(everyone, record=record)) as site:
        run = balance_task(workspace, site, everyone[0])
        assert (run("1001"), run("10011"), run("2003")) == ("-45.10", "0.07", "TARGET_NOT_FOUND")


def test_columns_move_and_tables_nest(workspace):
    everyone = members()

    def record(m):
        inner = table(("Type", "Held"), [("Savings", "9.99")])
        if m is everyone[0]:
            rows = table(("Type", "Balance"), [("Checking", "2.00"), ("Savings", m.balance)])
        else:
            rows = table(
                ("Available balance", "Holds", "Balance", "Type"),
                [("5.00", inner, m.balance, "Savings"), ("6.00", inner, "2.00", "Checking")],
            )
        return f"<h1>Member {m.key}</h1>{rows}"

    with Site(lookup(everyone, record=record)) as site:
        assert balance_task(workspace, site, everyone[0])("1001") == "-45.10"


@pytest.mark.parametrize(
    ("wording", "part", "kind", "wanted"),
    [
        ("On hand: {n}", None, "integer", 12),
        ("{n} in stock", None, "integer", 12),
        ("{name} has {n} points to spend.", None, "integer", 12),
        ("Member {key} has {n} points, worth 3 stamps.", "861", "integer", 12),
        ("{name} lives in {city} and has {n} points.", "Tarragona", "string", "Leeuwarden"),
    ],
)
def test_a_value_inside_a_sentence(workspace, wording, part, kind, wanted):
    everyone = members()

    def sentence(m):
        return wording.format(n=861 if m is everyone[0] else 12, **vars(m))

    with Site(
        lookup(everyone, record=lambda m: f"<h1>Member {m.key}</h1><p>On order: 40</p><p>{sentence(m)}</p>")
    ) as site:
        teacher = opened(workspace, site, everyone[0])
        teacher.read("found", sentence(everyone[0]), kind, value=part)
        assert saved(workspace, teacher, ("861", "Odile", "Marchetti", "Tarragona", "1002"))("1001") == wanted


def test_a_table_of_one_row_does_not_go_by_the_example_s_name(workspace):
    def record(m):
        return f"<h1>Member {m.key}</h1>" + table(("Name", "City", "Balance"), [(m.name, m.city, m.balance)])

    everyone = members()
    with Site(lookup(everyone, record=record)) as site:
        assert balance_task(workspace, site, everyone[0])("1001") == "-45.10"


@pytest.mark.parametrize("layout", ["p", "div"])
def test_a_blank_last_value_is_not_the_text_after_it(workspace, layout):
    def record(m):
        lines = (f"<{layout}><b>{k}:</b> {v}</{layout}>" for k, v in (("Member", m.key), ("City", m.city)))
        return "".join(lines) + a("/", "Back to the list")

    everyone = members()
    everyone[1].city = ""
    with Site(lookup(everyone, record=record)) as site:
        teacher = opened(workspace, site, everyone[0])
        read_shown(teacher, "town", "Tarragona")
        assert saved(workspace, teacher, everyone[0])("1001") == ""
