"""Two records with one name, on different pages of a list."""

from tests.hazards.reading import a, page, saved, start, table
from tests.hazards.test_reading_lists import HEADINGS, paged
from tests.site import Site


def only_onwards(number, last):
    return a(f"/?p={number + 1}", "Next") if number < last else ""


def task(workspace, site, engine):
    teacher = start(workspace, site, "Bolt", engine)
    teacher.read_cell("price", "Bolt", "Price", "money")
    return saved(workspace, teacher, ("Bolt",), engine)


def rows(names):
    return [(f"P-{n}", name, f"{n}.50") for n, name in enumerate(names.split())]


def test_a_twin_on_a_later_page_stops_the_run(workspace):
    with Site(paged(rows("Washer Bolt Rivet Nut Pin Clip Hinge Screw Rivet Pin Cap"), only_onwards)) as site:
        run = task(workspace, site, "direct")
        answers = [run(name) for name in ("Nut", "rivet", "Pin", "Clip", "Cap")]
        assert answers == ["3.50", "AMBIGUOUS", "AMBIGUOUS", "5.50", "10.50"]


def test_a_sorted_list_is_turned_only_for_its_last_row(workspace, monkeypatch):
    monkeypatch.setattr("tests.hazards.test_reading_lists.SIZE", 5)
    with Site(paged(rows("Axle Bolt Cap Clip Nut Nut Pin"), only_onwards)) as site:
        run = task(workspace, site, "direct")
        site.hits.clear()
        assert (run("Cap"), len(site.hits)) == ("2.50", 1)
        assert run("Nut") == "AMBIGUOUS"


def test_the_next_of_a_wizard_is_not_taken_for_a_pager(workspace):
    first = page(table(HEADINGS, rows("Washer Bolt Nut")) + a("/stock", "Next"))
    with Site({"/": first, "/stock": page("<dl><dt>Depot<dd>Leeds</dl>")}) as site:
        teacher = start(workspace, site, "Bolt")
        teacher.read_cell("price", "Bolt", "Price", "money")
        teacher.click("Next")
        teacher.read("depot", "Leeds")
        saved(workspace, teacher, ("Bolt",))
        site.hits.clear()
        assert workspace.replay("task", {"key": "Nut"}, "direct").outputs == {
            "price": "2.50",
            "depot": "Leeds",
        }
        assert [hit.path for hit in site.hits] == ["/", "/stock"]
