"""What a screen of characters is taken to hold, and what its keys are taken to do."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byrote.guard.effects import action_writes
from byrote.screen.build import build_page
from byrote.screen.raw import Document
from byrote.surfaces.inputs import offer, screen_url
from byrote.surfaces.seam import Connection
from byrote.surfaces.terminal.line import Field, Run, View
from byrote.surfaces.terminal.picture import jpeg
from byrote.surfaces.terminal.program import Program
from byrote.surfaces.terminal.reading import Reading

HOST = Connection(("tn3270://host",), lambda _: "allow")


def page_of(reading):
    return build_page(Document(1, "", "", "", reading.title, 200, reading.root))


def screen(title, *lines, keys=""):
    """Underscores are a field."""
    rows = dict(enumerate([title.center(80), "", *lines])) | {23: keys}
    runs = tuple(Run(0, y, line.replace("_", " ")) for y, line in rows.items())
    fields = tuple(Field(m.start(), y, len(m[0]), "") for y, t in rows.items() for m in re.finditer("_+", t))
    return Reading(View(80, 24, runs, fields, (0, 0)))


def drawn(output):
    program = Program(("none",), lambda: None)
    program.show(output.encode())
    return Reading(program.view())


def test_legends_become_keys_in_their_usual_spellings():
    assert screen("A", keys="PF01=Help, PF3 = End  ENTER=Post it F12=Go back").keys == {
        "F1": "Help",
        "F3": "End",
        "Enter": "Post it",
        "F12": "Go back",
    }
    assert screen("A", "F1 Racing Ltd", keys="F2-Save  ^X Exit").keys == {"F2": "Save", "Control+x": "Exit"}


def test_a_value_keeps_its_label_and_its_sign():
    page = page_of(screen("A", "Name . . . : Ann Lee    Due: 494.36  CR", "Limit......  12.00 -   Fax:"))
    values = {node.label: node.name for node in page.nodes if node.label}
    assert values == {"Name": "Ann Lee", "Due": "494.36 CR", "Limit": "12.00 -", "Fax": ""}


def test_a_screens_address_holds_nothing_of_its_record():
    titles = ("Member 1002 Ann Lee", "Member - Bo Dijk", "MBR01 Member: Cy")
    assert {screen_url(HOST, title) for title in titles} == {"tn3270://host/member"}


def test_a_vt_form_is_found_by_its_underscores_and_its_reverse_video():
    reading = drawn(
        "\x1b[2;35HNEW PART\x1b[4;3HCode: AB___\x1b[5;3HName: \x1b[7mbolt    \x1b[m\x1b[>4;m\x1b[4;11H"
    )
    fields = [(node.name, node.value) for node in page_of(reading).controls if node.role == "textbox"]
    assert (reading.title, fields) == ("NEW PART", [("Code", "AB"), ("Name", "bolt")])


def test_a_question_that_takes_one_key_is_no_field():
    assert not drawn("Delete it (y/n)? ").fields


MENU = ("1. Member inquiry", "2. Run end of day", "Option: __")
LIST = ("4=Delete  5=Display", "Opt: _")


@pytest.mark.parametrize(
    ("reading", "key", "sent", "writes"),
    [
        (screen("MEMBER INQUIRY", "No: ____"), "Enter", {"no": "1"}, False),
        (screen("MEMBER INQUIRY/UPDATE", "No: ____"), "Enter", {"no": "1"}, True),
        (screen("CLOSE ACCOUNT", "No: ____"), "Enter", {"no": "1"}, True),
        (screen("MEMBER", "No: ____"), "Enter", {"no": "1"}, True),
        (screen("MEMBER", "No: ____", keys="Enter=Search"), "Enter", {"no": "1"}, False),
        (screen("MEMBER INQUIRY", "Are you sure?"), "Enter", {}, True),
        (screen("MEMBER INQUIRY", keys="F9=Capitalise"), "F9", {}, True),
        (screen("MEMBER INQUIRY"), "F9", {}, True),
        (screen("MEMBER", "Phone: ____", keys="F3=End"), "F3", {}, False),
        (screen("MEMBER", "Phone: ____", keys="F3=End"), "F3", {"phone": "1"}, True),
        (screen("MEMBER", "Phone: ____", keys="F12=Cancel"), "F12", {"phone": "1"}, False),
        (screen("MEMBER", keys="F12=Cancel card"), "F12", {}, True),
        (screen("MAIN", *MENU), "Enter", {"option": "1"}, False),
        (screen("MAIN", *MENU), "Enter", {"option": "2"}, True),
        (screen("MEMBER LIST", *LIST), "Enter", {"opt": "5"}, False),
        (screen("MEMBER LIST", *LIST), "Enter", {"opt": "4"}, True),
        (screen("MEMBER LIST", *LIST), "Enter", {"opt": "9"}, True),
        (screen("MEMBER LIST", *LIST), "Enter", {"opt": "4", "from": "A"}, True),
    ],
)
def test_a_key_reads_only_if_it_or_its_screen_says_so(reading, key, sent, writes):
    request = offer(HOST, screen_url(HOST, reading.title), reading.wording(key), sent.items())
    assert bool(action_writes(None, page_of(reading).whole, request, False)) == writes


PARTS = ["Ab", "1.", " ", "  ", ":", "__", "F3=X", "< OK >", "│", "┌─", "─┐", "\r\n", "名", "[*] a", "-", "?"]
CODES = [
    "\x1b[7m",
    "\x1b[m",
    "\x1b[1m",
    "\x1b[44m",
    "\x1b[3;78H",
    "\x1b[24;1H",
    "\x1b[H",
    "\x1b[?4m",
    "\x1b[",
]


@settings(derandomize=True, max_examples=120, deadline=None)
@given(st.lists(st.sampled_from(PARTS + CODES), max_size=40))
def test_any_output_can_be_read_and_drawn(parts):
    reading = drawn("".join(parts))
    assert sum(node.role == "textbox" for node in page_of(reading).controls) == len(reading.fields)
    assert jpeg(reading, reading.pieces)
