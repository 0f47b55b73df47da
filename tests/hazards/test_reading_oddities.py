"""Things that real applications do, each in its smallest form."""

import json

import pytest

import byrote
from tests.hazards.reading import page, saved, searched, start, table, tr
from tests.site import Reply, Site
from tests.teaching import Teacher

SEARCH = "<form action=/find>Member <input name=q><button>Search</button></form>"
CITIES = {"M101": "Cork", "M102": "Leeds", "M103": "Ghent"}


def finding(results):
    return Site({"/": page(SEARCH), "/find": lambda hit: page(results(hit.query["q"]))})


def test_text_that_the_app_cut_short_is_never_the_answer(workspace):
    cut = "Leave parcels at the back ..."
    notes = {"M101": "<td>Ring first", "M102": f"<td>{cut}", "M103": f'<td title="{cut[:-3]}door">{cut}'}

    def results(key):
        return f"<table>{tr('No.', 'Note', tag='th')}" + (
            f"<tr><td>{key}{notes[key]}" if key in notes else ""
        )

    with finding(results) as site:
        teacher = searched(workspace, site, "M101")
        teacher.read("note", "Ring first")
        run = saved(workspace, teacher, ["M101"])
        assert (run("M102"), run("M103")) == ("BAD_VALUE", "Leave parcels at the back door")


def test_records_that_take_two_rows_each(workspace):
    rows = "".join(f"<tbody>{tr(key, 'open')}{tr('&nbsp;', city)}</tbody>" for key, city in CITIES.items())
    listing = f"<table>{tr('No.', 'Status', tag='th')}{tr('&nbsp;', 'City', tag='th')}{rows}</table>"
    with Site({"/": page(listing)}) as site:
        teacher = start(workspace, site, None)
        teacher.read("members", "M101", "table")
        expected = [{"No.": key, "Status": "open", "City": city} for key, city in CITIES.items()]
        assert saved(workspace, teacher, [])() == expected


def test_a_task_that_ignores_its_key_is_not_saved(workspace):
    with finding(lambda _: table(("Name", "City"), [("Hall", "Cork"), ("Mill", "Leeds")])) as site:
        teacher = searched(workspace, site, "M101")
        teacher.read("city", "Cork")
        with pytest.raises(byrote.Stop, match="gave the example's answer"):
            teacher.drive.save("city")


def test_remote_calls_that_only_read_beside_one_that_always_fails(workspace):
    body = """Member <input id=q> <button id=show>Switch</button> <div id=out></div><script>
    const call = (path, body) => fetch(path, {method: 'POST', body: JSON.stringify(body)});
    show.onclick = async () => {
      call('/bus', {channels: ['client']});
      const city = await (await call('/rpc', {method: 'model.member.read', params: [q.value]})).json();
      out.innerHTML = city ? `<dl><dt>No.<dd>${q.value}<dt>City<dd>${city}</dl>` : '<p>No record found.</p>';
    }</script>"""

    def rpc(hit):
        return json.dumps(CITIES.get(json.loads(hit.body)["params"][0]))

    with Site({"/": page(body), "/rpc": rpc, "/bus": Reply("", 501)}) as site:
        teacher = start(workspace, site, "M101", "browser")
        teacher.fill("Member", "{key}")
        teacher.click("Switch", effect="read")
        teacher.read("city", "Cork")
        run = saved(workspace, teacher, ["M101", "Cork"], "browser")
        assert (run("M102"), run("M999")) == ("Leeds", "NOT_FOUND")


def test_an_untouched_field_that_equals_the_key_by_chance_is_not_held_to_it(workspace):
    nicknames, cities = {"M101": "M101", "M102": "Bru"}, dict(CITIES)

    def form(key):
        return (
            f"<h1>Member {key}</h1><form method=post action=/save><input type=hidden name=no value={key}>"
            f"Nickname <input name=nick value={nicknames[key]}> City <input name=city><button>Save</button>"
            if key in nicknames
            else "<p>No such member.</p>"
        )

    with finding(form) as site:
        site.pages["/save"] = lambda hit: cities.update({hit.form["no"]: hit.form["city"]}) or "<p>Saved.</p>"
        with workspace.drive(
            site.url(), {"key": "M101", "city": "Bath"}, allow_writes=True, engine="direct"
        ) as drive:
            teacher = Teacher(drive)
            teacher.fill("Member", "{key}")
            teacher.click("Search")
            teacher.fill("City", "{city}")
            teacher.click("Save")
            drive.save("move")
        workspace.approve("move")
        result = workspace.replay("move", {"key": "M102", "city": "York"}, "direct", yes=True)
        assert (result.status, cities["M102"]) == ("success", "York")


def test_a_cell_is_read_without_its_hover_links_or_screen_reader_text(workspace):
    style = """<style>.acts {position: relative; left: -9999em} tr:hover .acts {position: static}
    .aloud {position: absolute; width: 1px; height: 1px; overflow: hidden}
    table {height: 90vh; width: 90%}</style>"""
    rows = [
        (f"{key}<div class=acts><a href=/e>Edit</a></div>", f"{n}<span class=aloud>{n} posts</span>")
        for n, key in enumerate(CITIES)
    ]
    home = "<a href=/list style='position: absolute; top: 50vh; left: 20%'>Members</a>"  # over a row to come
    with Site({"/": page(home), "/list": page(style + table(("No.", "Posts"), rows))}) as site:
        teacher = start(workspace, site, "M102", "browser")
        teacher.click("Members")
        teacher.act("hover", "M102")
        assert "Edit" in str(teacher.drive.observe())
        found = teacher.read("members", "M101", "table", columns={"No.": "string", "Posts": "integer"})
        assert found == [{"No.": key, "Posts": n} for n, key in enumerate(CITIES)]
