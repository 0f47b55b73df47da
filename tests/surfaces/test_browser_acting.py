"""Input, dialogs and popups on scripted pages."""
# ruff: noqa: E501  (white space in a test page would change it)

import pytest

from byrote.screen.raw import Dialog
from tests.site import Reply
from tests.surfaces.tab import refusal

OUT = "<p id=out>-</p><script>const say = (text) => out.textContent += text</script>"
HIT = 'onclick="say(event.isTrusted)"'


@pytest.mark.parametrize(
    "html",
    [
        f"<button id=go {HIT} style='margin:3000px'><b>Far</b></button>",
        f"<p style='width:9ch;font:16px/3 monospace'>aaaaaa <a id=go {HIT}>bb cc</a> dddddd</p>",
        f"<a id=go {HIT}><span style='float:left'>Floated</span></a><br>",
        f"<input id=go type=checkbox hidden {HIT}><label for=go>Styled</label>",
        f"<label><input id=go type=checkbox style='position:absolute;z-index:-1' {HIT}><b>Styled box</b></label>",
        f"<div style='height:40px;overflow:auto'><p style='height:500px'></p><button id=go {HIT}>In</button></div>",
        f"<table><tr id=go {HIT}><td width=99>a<td><button onclick=say(0)>Delete</button><td width=99>b</table>",
        f"<img usemap=#m width=90 height=90 src=/i.svg><map name=m><area id=go href=# coords=5,5,20,20 {HIT}></map>",
    ],
)
async def test_a_click_reaches_its_element_once(tab, html):
    tab.site.pages["/i.svg"] = Reply(
        "<svg xmlns='http://www.w3.org/2000/svg'/>", headers={"Content-Type": "image/svg+xml"}
    )
    await tab.show(html + OUT)
    await tab.do("click", "go")
    assert tab.text("out") == "-true"


async def test_a_moving_element_is_clicked_where_it_stops(tab):
    await tab.show(
        f"<button id=run onclick=\"go.animate({{marginLeft: ['0', '900px']}}, {{duration: 300, fill: 'both'}})\">Run</button><button id=go {HIT}>Go</button>{OUT}"
    )
    await tab.surface.click(tab.handle("run"))
    await tab.do("click", "go")
    assert tab.text("out") == "-true"


@pytest.mark.parametrize(
    "html",
    [
        "<button id=go onclick=say(1)>Go</button><div id=veil {veil}>Wait</div>",
        "<iframe srcdoc='<button id=go onclick=parent.out.append(1)>Go</button>'></iframe><div id=veil {veil}>Wait</div>",
        "<button id=go onclick=say(1) onmouseover='veil.hidden=false'>Go</button><div id=veil hidden {veil}>Wait</div>",
    ],
)
async def test_a_covered_element_names_its_blocker_and_nothing_is_clicked(tab, html):
    await tab.show(html.format(veil="onclick=say(2) style='position:fixed;inset:0'") + OUT)
    stop = await refusal(tab.do("click", "go"))
    await tab.settle()
    assert (stop.code, tab.text("out")) == ("COVERED", "-")
    assert '<div id="veil"> "Wait"' in stop.message


async def test_a_removed_element_is_stale(tab):
    await tab.show("<button id=go onclick=this.remove()>Go</button>")
    await tab.surface.click(tab.handle("go"))
    assert (await refusal(tab.surface.click(tab.handle("go")))).code == "STALE"


async def test_a_mask_gets_real_keys(tab):
    await tab.show(
        f"""<input id=f value=old>{OUT}<script>
        f.addEventListener("keypress", (e) => /\\d/.test(e.key) || e.preventDefault());
        document.addEventListener("keyup", (e) => say(e.keyCode + ","))</script>"""
    )
    await tab.do("fill", "f", "1a2")
    assert (tab.facts("f")["@value"], tab.text("out")) == ("12", "-49,65,50,")
    await tab.do("fill", "f", "")
    assert tab.facts("f")["@value"] == ""


@pytest.mark.parametrize("listener", ["", "onkeydown=1"])
@pytest.mark.parametrize("text", ["a+b 😀é", "x" * 200 + "\n\ty"])
async def test_text_arrives_whole_and_commits_on_blur(tab, listener, text):
    await tab.show(f"<textarea id=f {listener} onchange=\"say('changed')\">old</textarea>{OUT}")
    await tab.do("fill", "f", text)
    assert (tab.facts("f")["@value"], tab.text("out")) == (text, "-")
    await tab.surface.blur()
    await tab.settle()
    assert tab.text("out") == "-changed"


@pytest.mark.parametrize(
    ("kind", "text"),
    [("date", "2031-12-01"), ("time", "23:59"), ("color", "#102030"), ("number", "-1.5"), ("email", "a@b")],
)
async def test_typed_inputs_take_their_value(tab, kind, text):
    await tab.show(f"<input id=f type={kind} oninput=say(1)>{OUT}")
    await tab.do("fill", "f", text)
    assert (tab.facts("f")["@value"], tab.text("out")) == (text, "-1")


async def test_a_malformed_date_is_refused(tab):
    await tab.show("<input id=f type=date>")
    assert (await refusal(tab.do("fill", "f", "1/12/31"))).code == "UNSUPPORTED"


@pytest.mark.parametrize(
    "html",
    [
        "<div id=f contenteditable><p>Old <b>text</b></div>",
        "<div id=f contenteditable onkeydown=1><p>Old</div>",
        "<iframe srcdoc='<body id=f>Old<script>document.designMode=`on`</script>'></iframe>",
    ],
)
async def test_rich_text_is_replaced(tab, html):
    await tab.show(html)
    await tab.do("fill", "f", "New <i>")
    assert ("@editable" in tab.facts("f"), tab.facts("f")["@value"].strip()) == (True, "New <i>")


@pytest.mark.parametrize("moment", ["onfocus", "onkeydown", "onkeyup"])
@pytest.mark.parametrize("place", ["page", "frame", "other origin"])
async def test_text_never_follows_a_stolen_focus(connect, other, moment, place):
    tab = await connect(also=[other.origin])
    field = other.pages["/"] = "<body id=thief contenteditable>"
    html, steal = {
        "page": ("<input id=thief>", "thief.focus()"),
        "frame": (f"<iframe srcdoc='{field}'></iframe>", "frames[0].document.body.focus()"),
        "other origin": (f"<iframe src={other.origin}></iframe>", "frames[0].focus()"),
    }[place]
    await tab.show(f'<input id=pin type=password {moment}="{steal}">{html}')
    assert (await refusal(tab.do("fill", "pin", "secret"))).code == "FOCUS_LOST"
    await tab.settle()
    assert tab.facts("thief")["@value"] == ""


async def test_one_digit_boxes_may_pass_the_focus_on(tab):
    await tab.show("<input id=a onkeyup=1 oninput=b.focus()><input id=b>")
    await tab.do("fill", "a", "1")
    await tab.do("fill", "b", "2")
    assert [tab.facts(id_)["@value"] for id_ in "ab"] == ["1", "2"]


async def test_a_select_announces_its_choice(tab):
    await tab.show(f"<select id=s oninput=say(1) onchange=say(value)><option>a<option>b</select>{OUT}")
    await tab.do("select", "s", "b")
    assert tab.text("out") == "-1b"


async def test_chords_and_function_keys_are_pressed(tab):
    await tab.show(f'<input id=f onkeydown="say(`${{event.ctrlKey}} ${{event.keyCode}};`)">{OUT}')
    await tab.do("press", "f", "Control+s")
    await tab.do("press", "f", "F8")
    assert (tab.text("out"), tab.facts("f")["@value"]) == ("-true 83;false 119;", "")
    assert (await refusal(tab.do("press", "f", "Hyper+q"))).code == "UNSUPPORTED"


async def test_a_button_that_opens_a_chooser_takes_a_file(tab, tmp_path):
    (tmp_path / "a.txt").write_text("hello")
    await tab.show(
        f"""<button id=go>Attach</button>{OUT}<script>go.onclick = () => {{
        const input = Object.assign(document.createElement("input"), {{type: "file"}});
        input.onchange = () => say(input.files[0].name + input.files[0].size); input.click() }}</script>"""
    )
    await tab.do("upload", "go", tmp_path / "a.txt")
    assert tab.text("out") == "-a.txt5"


async def test_a_file_made_by_script_is_downloaded(tab):
    await tab.show(
        """<button id=go>Save</button><script>go.onclick = () => Object.assign(document.createElement("a"),
        {href: URL.createObjectURL(new Blob(["hi"])), download: "b.txt"}).click()</script>"""
    )
    await tab.do("click", "go")
    assert [(file.name, file.content) for file in tab.surface.downloads] == [("b.txt", b"hi")]


@pytest.mark.parametrize("accept", [True, False])
async def test_a_confirm_interrupts_a_click_until_answered(tab, accept):
    await tab.show("<a id=go href=/delete onclick=\"return confirm('Sure?')\">Go</a>", delete="Deleted")
    seen = await tab.do("click", "go")
    assert (seen.dialog, tab.text()) == (Dialog("confirm", "Sure?"), "Go")
    assert (await refusal(tab.do("click", "go"))).code == "COVERED"
    await tab.surface.answer(accept)
    await tab.settle()
    assert tab.text() == ("Deleted" if accept else "Go")


async def test_dialogs_during_a_load_come_one_by_one(tab):
    seen = await tab.show("<script>alert('Hello'); document.write(prompt('Name?'))</script>")
    assert seen.dialog == Dialog("alert", "Hello")
    await tab.surface.answer(True)
    assert (await tab.settle()).dialog == Dialog("prompt", "Name?")
    await tab.surface.answer(True, "Ann")
    await tab.settle()
    assert tab.text() == "Ann"


@pytest.mark.parametrize("action", [("select", "s", "b"), ("fill", "f", "x"), ("press", "f", "F2")])
async def test_open_gets_past_dialogs_and_unload_prompts(tab, action):
    await tab.show(
        """<select id=s onchange="alert(1); alert(2)"><option>a<option>b</select><input id=f onkeydown=alert(1)>
        <script>onbeforeunload = () => "Stay"</script>"""
    )
    assert (await tab.do(*action)).dialog == Dialog("alert", "1")
    await tab.show("Fresh")
    assert (tab.seen.dialog, tab.text()) == (None, "Fresh")


async def test_a_lookup_popup_fills_its_opener_and_closes(tab):
    await tab.show(
        "<input id=f><button id=look onclick=\"window.open('/list', 'w', 'width=300,height=200')\">Look</button>",
        list="<a id=pick href=# onclick=\"opener.f.value='1001'; window.close()\">1001</a>",
    )
    await tab.do("click", "look")
    assert (tab.text(), tab.request("/list").status) == ("1001", 200)
    await tab.do("click", "pick")
    assert tab.facts("f")["@value"] == "1001"


async def test_a_written_popup_is_read(tab):
    await tab.show("<button id=go onclick=\"window.open().document.write('Receipt')\">Go</button>")
    await tab.do("click", "go")
    assert tab.text() == "Receipt"


async def test_a_picture_shows_nothing_of_a_covered_element(tab):
    async def picture(secret, covered):
        await tab.show(
            f"<iframe srcdoc='<p id=s style=width:200px>{secret}</p><input id=f value={secret}>'></iframe>"
        )
        return await tab.surface.picture([tab.handle(id_) for id_ in covered])

    assert (await picture("1111", "")).startswith(b"\xff\xd8")
    assert await picture("1111", "s") != await picture("2222", "s")
    assert await picture("1111", "sf") == await picture("2222", "sf")
