"""A date input reaches the server as the same day, however the app takes dates."""

import pytest

import byrote
from byrote.errors import Stop
from tests.desk import form

CALENDAR = """<script>
let year = 2031, month = 2;
const two = (n) => String(n).padStart(2, '0');
function turn(months) {
  const to = new Date(year, month + months);
  year = to.getFullYear(); month = to.getMonth(); draw();
}
function draw() {
  const first = new Date(year, month), length = new Date(year, month + 1, 0).getDate();
  let cells = '';
  for (let n = 1 - first.getDay(); n <= 42 - first.getDay(); n++) {
    const day = new Date(year, month, n).getDate();
    cells += ((n + first.getDay()) % 7 == 1 ? '<tr>' : '') + CELL;
  }
  const title = first.toLocaleString('en', {month: 'long', year: 'numeric'});
  box.innerHTML = `<div>${ARROWS}</div><table><tr><th>Su<th>Mo<th>Tu<th>We<th>Th<th>Fr<th>Sa${cells}</table>`;
  box.hidden = false;
}
function choose(n) {
  const day = new Date(year, month, n), home = (opener ?? window).document.forms[0];
  home.shown.value = `${two(day.getDate())}/${two(day.getMonth() + 1)}/${day.getFullYear()}`;
  home.due.value = home.shown.value.split('/').reverse().join('-');
  box.hidden = true;
  if (opener) close();
}
</script><div id=box hidden style="position:absolute;top:2em;background:#fff"></div>"""
LINKS = CALENDAR.replace(
    "CELL", "(n < 1 || n > length ? '<td>' : `<td><a href=# onclick='choose(${n});return false'>${day}</a>`)"
).replace(
    "${ARROWS}", "<a href=# onclick=turn(-1)>Prev</a> <b>${title}</b> <a href=# onclick=turn(1)>Next</a>"
)
CELLS = CALENDAR.replace("CELL", "`<td onclick=choose(${n})>${day}`").replace(
    "${ARROWS}",
    "<button onclick=turn(-12)>«</button><button onclick=turn(-1)>‹</button>${title}"
    "<button onclick=turn(1)>›</button><button onclick=turn(12)>»</button>",
)
FIELD = "Due <input name=shown readonly {}><input type=hidden name=due> "
ICON = FIELD.format("") + '<a href=# title=Calendar onclick="{};return false">▦</a>'


@pytest.mark.parametrize("taught_by", ["typing", "clicking"])
@pytest.mark.parametrize(
    ("page", "opener", "onward"),
    [
        (form(FIELD.format("onclick=draw()")) + LINKS, "Due", "Next"),
        (form(ICON.format("draw()")) + CELLS, "Calendar", "›"),
        (form(ICON.format("window.open('/calendar')")), "Calendar", "Next"),
    ],
    ids=["links", "cells", "popup"],
)
def test_a_read_only_field_takes_any_date_from_its_picker(desk, page, opener, onward, taught_by):
    desk.pages |= {"/": page, "/calendar": LINKS + "<script>draw()</script>"}
    teacher = desk.teach({"due:date": "2031-04-16"})
    if taught_by == "typing":
        teacher.fill("Due", "{due}")
    else:
        for name in (opener, onward, "16"):
            teacher.click(name)
    desk.submit()
    assert desk.verbs == ["fill", "click"]
    for due in ("2031-03-01", "2032-02-29", "2030-12-05"):
        assert desk.written(due=due)["due"] == due


def test_a_date_given_as_text_is_picked_as_it_is_spelled(desk):
    desk.pages["/"] = form(FIELD.format("onclick=draw()")) + LINKS
    desk.teach({"due": "16/04/2031"}).fill("Due", "{due}")
    desk.submit()
    assert desk.written(due="02/05/2031")["due"] == "2031-05-02"


def test_a_read_only_date_without_a_picker_is_left_alone(desk):
    desk.pages["/"] = form("Posted <input name=posted readonly value=2031-01-01>")
    with pytest.raises(Stop, match="read-only"):
        desk.teach({"due:date": "2031-04-16"}).fill("Posted", "{due}")


def test_a_calendar_that_stays_open_over_the_button_is_closed(desk):
    field = "Due <input name=due onfocus=draw() onkeydown=\"if (event.key == 'Escape') box.hidden = true\">"
    desk.pages["/"] = form(field) + CELLS
    desk.teach({"due:date": "2031-04-16"}).fill("Due", "16.04.2031")
    desk.submit()
    assert desk.written(due="2031-02-03") == {"due": "03.02.2031"}


def test_each_field_gets_its_own_spelling(desk):
    desk.pages["/"] = form(
        "<p>Opened: 25/12/2030<p>From <input name=a type=date> To <input name=b placeholder=MM/DD/YYYY>"
        " Paid <input name=c> Due <input name=d>"
    )
    teacher = desk.teach({f"{name}:date": f"2031-04-{day}" for day, name in enumerate("abcd", 16)})
    for label, value in {"From": "{a}", "To": "{b}", "Paid": "18 Apr 2031", "Due": "2031-04-19"}.items():
        teacher.fill(label, value)
    desk.submit()
    sent = desk.written(**dict.fromkeys("abcd", "2031-02-03"))
    assert sent == {"a": "2031-02-03", "b": "02/03/2031", "c": "3 Feb 2031", "d": "2031-02-03"}


def test_the_machines_time_zone_and_locale_do_not_move_the_day(desk, monkeypatch):
    send = "this.form.sent.value = new Date(value).toLocaleDateString()"
    desk.pages["/"] = form(f'Due <input type=date onchange="{send}"><input type=hidden name=sent>')
    desk.teach({"due:date": "2031-04-16"}).fill("Due", "{due}")
    desk.submit()
    for name, value in {"TZ": "America/Los_Angeles", "LANG": "de_DE.UTF-8", "LANGUAGE": "de"}.items():
        monkeypatch.setenv(name, value)
    with byrote.Workspace(desk.root) as desk.workspace:
        assert desk.written(due="2031-02-03") == {"sent": "2/3/2031"}
