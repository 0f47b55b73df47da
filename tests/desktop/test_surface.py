"""What is particular to a desktop: its processes, its focus, its pictures and its person."""

import asyncio
import subprocess
import sys
from io import BytesIO

import psutil
import pytest
import xcffib
from PIL import Image

import byrote
from byrote.errors import SetupError
from byrote.surfaces.desktop import DesktopSurface, widgets
from byrote.surfaces.seam import Connection
from tests.console.people import Attended
from tests.desktop.homebank import outlasting
from tests.surfaces.tab import refusal
from tests.teaching import Teacher

FAR = "<p>Line</p>" * 40


async def test_input_reaches_only_its_field_on_its_own_display(surface, monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "hunter2")
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    monkeypatch.setenv("DISPLAY", ":4321")
    form = "<form method=post action=/save><input name=pin type=password steal=memo><input name=memo>"
    await surface.show(f"{form}{FAR}<input name=far><button>Save</button>", save="Saved")
    (program,) = (p for p in psutil.Process().children() if surface.site.url() in p.cmdline())
    given = program.environ()
    assert "hunter2" not in str(given) and given["DISPLAY"] != ":4321"
    with pytest.raises(xcffib.ConnectionException):  # nobody else has its cookie
        xcffib.connect(given["DISPLAY"])

    await surface.do("fill", "pin", "s3cret")
    await surface.do("fill", "far", "out of view")
    surface.verdicts["action=Save"] = "block"
    await surface.do("click", "save")
    assert not surface.site.to("/save")
    surface.verdicts.clear()
    await surface.do("click", "save")
    assert [hit.form for hit in surface.site.to("/save")] == [
        {"pin": "s3cret", "memo": "", "far": "out of view"}
    ]
    assert surface.request("action=Save").fields()[1:] == [("pin", "***"), ("far", "out of view")]

    program.kill()
    assert (await refusal(surface.until(lambda _: False))).code == "SURFACE_LOST"


async def test_a_picture_hides_what_it_is_told_to(surface):
    await surface.show("<input name=card value=4111111111111111>")
    handle = surface.handle("card")
    place = surface.surface.widget(handle)[1].box.centre
    plain, masked = [Image.open(BytesIO(await surface.surface.picture(each))) for each in ([], [handle])]
    assert max(masked.getpixel(place)) < 60 and plain.tobytes() != masked.tobytes()


@pytest.mark.parametrize(
    ("command", "path", "code", "advice"),
    [
        (("no-such-program",), None, "NO_PROGRAM", "Install it"),
        (("sh", "-c", "echo no licence >&2; exit 7"), None, "NO_PROGRAM", 'code 7, after "no licence"'),
        (("true",), "", "NO_DISPLAY", "apt install xvfb"),
    ],
)
async def test_what_is_missing_is_named(monkeypatch, command, path, code, advice):
    if path is not None:
        monkeypatch.setenv("PATH", path)
    surface = DesktopSurface(Connection(("desktop://it",), lambda _: "allow", command=command))
    with pytest.raises(SetupError) as error:
        await surface.open("")
        while (await surface.snapshot()).loading:
            await asyncio.sleep(0.01)
    await surface.close()
    assert error.value.code == code and advice in error.value.message


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['dbus_fast'] = None; import byrote.surfaces.desktop"
    assert ".[desktop]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def test_a_row_is_found_beyond_those_read_at_once(site, client_url, workspace, monkeypatch):
    monkeypatch.setattr(widgets, "MOST_CELLS", 40)
    rows = "".join(f"<tr><td>P{number}<td>{number * 3}" for number in range(100, 150))
    site.pages["/"] = f"<table><tr><th>Part<th>Stock{rows}</table>"
    teacher = Teacher(workspace.drive(client_url, {"part": "P101"}))
    teacher.read_cell("stock", "P101", "Stock", "integer")
    teacher.drive.save("stock")
    workspace.approve("stock")
    assert workspace.replay("stock", {"part": "P149"}).outputs == {"stock": 447}
    assert not outlasting(site.url())


def test_an_old_record_is_not_read_and_a_person_can_clear_the_way(site, client_url, tmp_path):
    def member(hit):
        number = hit.query.get("member", "1000")
        search = f"<form action=/ delay={delay}><input name=member><button>Search</button></form>"
        known = number in ("1000", "1200", "3400")
        return search + (f"<p>Balance:|{int(number) / 100:.2f}" if known else "<p>No member found.")

    site.pages["/"], delay = member, 0
    with byrote.Workspace(tmp_path / "workspace") as workspace:
        teacher = Teacher(workspace.drive(client_url, {"member": "1200"}))
        teacher.fill("member", "{member}")
        teacher.click("Search")
        teacher.read("balance", "12.00", "money")
        teacher.drive.save("balance")
        workspace.approve("balance")

        delay = 900  # the first record stays up meanwhile
        site.pages["/"] = "<form action=/in><input name=pin type=password><button>Sign in</button></form>"
        site.pages["/in"] = lambda hit: (site.pages.update({"/": member}), member(hit))[1]
        attended = Attended()
        attended.start(workspace.replay, "balance", {"member": "3400"})
        person = attended.person()
        shown = list(attended.console._handoffs.values())[-1].desk.drive.session.surface.view.parents
        for kind in ("password", "button"):
            x, y = next(each.box.centre for each in shown if each.kind == kind)
            person.do("down", x=x, y=y)
            person.do("up", x=x, y=y)
            for key in ("9", "x", "Backspace", "é", "7", "1") if kind == "password" else ():
                person.do("key", value=key)
        person.ref("Search")
        assert Image.open(BytesIO(person.fetch(path="/picture")[1])).size == (1280, 900)
        person.do("resume")
        result = attended.result()
        assert (result.status, result.outputs) == ("success", {"balance": "34.00"})
        assert [hit.query for hit in site.to("/in")] == [{"pin": "9é71"}]
        record = workspace.runs.load(result.run_id).model_dump_json()
        assert "9é71" not in record and "clicked" in record
