"""Whatever a field does to what is entered, the server gets the caller's value or nothing."""

from urllib.parse import parse_qsl

import pytest

from tests.desk import form
from tests.site import Reply


def test_a_formatter_may_change_the_spelling_but_not_the_meaning(desk):
    money = "value = (+value).toLocaleString('en', {minimumFractionDigits: 2, maximumFractionDigits: 2})"
    desk.pages["/"] = form(f'Amount <input name=amount onblur="{money}"> Memo <input name=memo maxlength=8>')
    teacher = desk.teach({"amount:decimal": "12.5", "memo": "rent"})
    teacher.fill("Amount", "{amount}")
    teacher.fill("Memo", "{memo}")
    desk.submit()
    assert desk.written(amount="1234.5", memo="gas") == {"amount": "1,234.50", "memo": "gas"}
    assert desk.stop(amount="1.239", memo="gas", seconds=2).code == "ENTRY_CHANGED"
    assert desk.stop(amount="3", memo="far too long", seconds=2).code == "ENTRY_CHANGED"


def test_a_field_is_checked_before_a_wizard_hides_it(desk):
    desk.pages["/"] = """<form method=post action=/save><div id=a>Memo <input name=memo maxlength=8>
        <button type=button onclick="a.hidden = true; b.hidden = false">Next</button></div>
        <div id=b hidden><button>Save</button></div></form>"""
    teacher = desk.teach({"memo": "rent"})
    teacher.fill("Memo", "{memo}")
    teacher.click("Next")
    desk.submit()
    assert desk.written(memo="gas") == {"memo": "gas"}
    assert desk.stop(memo="far too long", seconds=2).code == "ENTRY_CHANGED"


CITIES = {"Norway": ["Oslo", "Bergen"], "Peru": ["Lima", "Cusco"], "": []}


def options(names, chosen=""):
    return "".join(f"<option{' selected' * (name == chosen)}>{name}</option>" for name in names)


@pytest.mark.parametrize("build", ["postback", "late options"])
def test_a_select_that_rebuilds_the_form_is_waited_for(desk, build):
    change = {
        "postback": "form.action = '/'; form.submit()",
        "late options": "setTimeout(async () => { form.city.innerHTML = "
        "await (await fetch('/cities?of=' + value)).text(); form.note.value = '' }, 150)",
    }[build]

    def page(hit):
        country = hit.form.get("country", "")
        return form(f"""<table><tr><td>Country<td><select name=country onchange="{change}">
            {options(["", "Norway", "Peru"], country)}</select>
            <tr><td>City<td><select name=city>{options(CITIES[country])}</select>
            <tr><td>Note<td><input name=note></table>""")

    desk.pages |= {"/": page, "/cities": lambda hit: options(CITIES[hit.query["of"]])}
    teacher = desk.teach({"country": "Norway", "city": "Bergen", "note": "first"})
    teacher.fill("Note", "{note}")
    teacher.select("Country", "{country}")
    teacher.fill("Note", "{note}")
    teacher.select("City", "{city}")
    desk.submit()
    wanted = {"country": "Peru", "city": "Cusco", "note": "second"}
    assert desk.written(**wanted) == wanted
    assert desk.stop(country="Peru", city="Oslo", note="x", seconds=2).code == "NO_OPTION"


def test_a_field_that_is_emptied_only_at_replay_is_typed_again(desk):
    fields = "Note <input name=note> Kind <select name=kind {}><option>A<option>Gift</select>"
    desk.pages["/"] = form(fields.format(""))
    teacher = desk.teach({"note": "first"})
    teacher.fill("Note", "{note}")
    teacher.select("Kind", "Gift")
    desk.submit()
    desk.pages["/"] = form(fields.format("onchange=\"form.note.value = ''\""))
    assert desk.written(note="second") == {"note": "second", "kind": "Gift"}


@pytest.mark.parametrize("choice", ["Savings 1002-01 ($5.00)", "{kind}"])
def test_options_that_carry_a_records_own_text(desk, choice):
    def page(hit):
        member = hit.query["id"]
        kinds = ["Checking", "Savings"][:: 1 if member == "1002" else -1]
        listed = (
            f"<option value={k}>{k} {member}-0{n} (${int(member) - 997}.00)" for n, k in enumerate(kinds)
        )
        return form(f"<h1>Member {member}</h1>From <select name=from>{''.join(listed)}</select>")

    desk.pages["/"] = page
    chosen = {"kind": "Savings"} if choice == "{kind}" else {}
    desk.teach({"member": "1002", **chosen}, "/?id=1002").select("From", choice)
    desk.submit()
    assert desk.written(member="2417", **chosen) == {"from": "Savings"}
    if chosen:
        assert desk.written(member="2417", kind="Checking") == {"from": "Checking"}


@pytest.mark.parametrize(
    "radio",
    [
        "<label><input type=radio name=speed value={0} id=r{0}> {1}</label>",
        "<input type=radio name=speed value={0}> {1} ({0}.00)<br>",
    ],
)
def test_an_input_chooses_a_radio_button(desk, radio):
    speeds = "".join(radio.format(n, name) for n, name in enumerate(["Standard", "Express", "Overnight"], 1))
    desk.pages["/"] = form(f"<fieldset><legend>Speed</legend>{speeds}</fieldset>")
    drive = desk.teach({"speed": "Express"}).drive
    drive.act("click", next(n["ref"] for n in drive.observe("Express").nodes if n["role"] == "radio"))
    desk.submit()
    assert desk.written(speed="Overnight") == {"speed": "3"}
    assert desk.stop(speed="Pigeon", seconds=2).code == "TARGET_NOT_FOUND"


@pytest.mark.parametrize(
    "entry",
    [
        "<li role=option data-id=${id}>${name}</li>",
        "<div style=cursor:pointer data-id=${id}>${name} (${id})</div>",
    ],
)
def test_autocomplete_takes_the_suggestion_that_is_the_input(desk, entry):
    desk.pages["/payees"] = '{"71": "Acme Tools", "72": "Acme", "73": "Birch Ltd", "74": "Birch"}'
    desk.pages["/"] = form(
        """Payee <input id=payee autocomplete=off><input type=hidden name=id><ul id=list></ul><script>
        let timer;
        payee.onkeyup = () => { clearTimeout(timer); timer = setTimeout(async () => {
          const all = Object.entries(await (await fetch('/payees?q=' + payee.value)).json());
          list.innerHTML = all.filter(([, name]) => name.includes(payee.value))
            .map(([id, name]) => `ENTRY`).join('');
        }, 100) };
        payee.onblur = () => list.innerHTML = '';
        list.onmousedown = (e) => { payee.form.id.value = e.target.dataset.id;
          payee.value = e.target.innerText };
        </script>""".replace("ENTRY", entry)
    )
    teacher = desk.teach({"payee": "Acme"})
    teacher.fill("Payee", "{payee}")
    teacher.click("Acme" if "role" in entry else "Acme (72)")
    desk.submit()
    assert desk.written(payee="Birch") == {"id": "74"}
    assert desk.written(payee="Birch Ltd") == {"id": "73"}
    assert desk.replay(payee="Bir", seconds=2).status != "success"
    assert desk.site.to("/save") == []


def test_a_suggestion_that_shows_only_a_name_is_taken_only_when_it_is_the_one_for_the_key(desk):
    desk.pages["/"] = form(
        """Customer <input id=code><input type=hidden name=id><ul id=list role=listbox></ul><script>
        const names = {C1007: 'Gus Quist', C1003: 'Ida Marsh', C2040: 'Leo Brandt'};
        code.oninput = () => list.innerHTML = Object.keys(names).filter((key) => key.includes(code.value))
          .map((key) => `<li role=option data-id=${key}>${names[key]}</li>`).join('')
          || '<li role=option>No results found</li>';
        list.onclick = (e) => { code.form.id.value = e.target.dataset.id; list.innerHTML = '' };
        </script>"""
    )
    teacher = desk.teach({"customer": "C1007"})
    teacher.fill("Customer", "{customer}")
    teacher.click("Gus Quist")
    desk.teacher.click("Save")
    desk.teacher.drive.save(desk.name)
    desk.workspace.approve(desk.name, waive_record_check=True)
    assert desk.written(customer="C1003") == {"id": "C1003"}
    for partial_or_unknown in ("C100", "C204", "C9999"):
        assert desk.replay(customer=partial_or_unknown, seconds=1).status != "success"
        assert desk.site.to("/save") == []


@pytest.mark.parametrize(
    "editor",
    [
        "<div id=e contenteditable oninput='body.value = e.innerText' style='min-height:3em'></div>",
        """<iframe id=e></iframe><script>e.contentDocument.write('<body></body>'); e.contentDocument.close();
        e.contentDocument.designMode = 'on';
        document.forms[0].onsubmit = () => { body.value = e.contentDocument.body.innerText }</script>""",
    ],
    ids=["contenteditable", "frame"],
)
def test_rich_text(desk, editor):
    desk.pages["/"] = form(f"<p>Note:</p><textarea id=body name=text hidden></textarea>{editor}").replace(
        "body.value", "document.forms[0].text.value"
    )
    drive = desk.teach({"note": "first note"}).drive
    drive.act("fill", next(n["ref"] for n in drive.observe().nodes if n["role"] == "textbox"), "{note}")
    desk.submit()
    assert desk.written(note="<b>x</b> & y\nnext")["text"].split() == ["<b>x</b>", "&", "y", "next"]


@pytest.mark.parametrize(
    "box",
    [
        "<label><input type=checkbox name=vip {} style='display:none'><i></i> Priority</label>",
        "<label onclick='let b = this.control; if (event.target != b) b.checked = !b.checked'>"
        "<input type=checkbox name=vip {} "
        "style='opacity:0;position:absolute;left:-9px;width:1px'> Priority</label>",
        "<input type=checkbox name=vip id=real {} hidden><div role=checkbox id=fake tabindex=0 "
        "onclick='this.ariaChecked = real.checked = !real.checked'>Priority</div>"
        "<script>fake.ariaChecked = real.checked</script>",
    ],
    ids=["hidden", "toggles twice", "aria"],
)
def test_a_checkbox_is_set_and_never_toggled(desk, box):
    desk.pages["/"] = form(box.format(""))
    desk.teach({"vip": True}).act("check", "Priority", "{vip}")
    desk.submit()
    desk.pages["/"] = form(box.format("checked"))
    assert desk.written(vip=True) == {"vip": "on"}
    assert desk.written(vip=False) == {}


def test_text_reaches_only_its_field_when_a_script_moves_the_focus(desk):
    fields = "Code <input name=code {}> Memo <input name=memo>"
    desk.pages["/"] = form(fields.format(""))
    desk.teach({"code": "first"}).fill("Code", "{code}")
    desk.submit()
    once = 'onkeyup="if (!window.stolen && value.length == 2) { stolen = true; form.memo.focus() }"'
    desk.pages["/"] = form(fields.format(once))
    assert desk.written(code="second") == {"code": "second", "memo": ""}
    desk.pages["/"] = form(fields.format('onfocus="form.memo.focus()"'))
    assert desk.stop(code="third", seconds=2).code == "FOCUS_LOST"


@pytest.mark.parametrize("engine", ["browser", "direct"])
def test_accents_quotes_and_braces_on_a_windows_1252_page(desk, engine):
    def page(html):
        return Reply(html.encode("cp1252"), headers={"Content-Type": "text/html; charset=windows-1252"})

    def saved(hit):
        name = dict(parse_qsl(hit.body.decode(), encoding="cp1252"))["name"]
        return page(f"<p class=msg>Saved.</p><table><tr><td>Name:<td>{name}</table>")

    desk.pages |= {"/": page(form("Prénom <input name=name>")), "/save": saved}
    teacher = desk.teach({"name": "Zoë"}, engine=engine)
    teacher.fill("Prénom", "{name}")
    teacher.click("Save")
    teacher.read("stored", "Zoë")
    desk.save()
    name = 'Müller’s "{name}" {{€}} d\'Œuf \\ 100%'
    assert desk.outputs(name=name, engine=engine) == {"stored": name}


def test_a_scripted_list_opens_whatever_choice_it_shows(desk):
    def page(hit):
        present = {"1002": "Open", "2417": "Frozen"}.get(hit.query["id"], "Open")
        listed = "".join(f"<li role=option>{each}" for each in ("Open", "Frozen", "Closed", "Closed early"))
        return form(f"""<h1>Member {hit.query["id"]}</h1><input type=hidden name=state value={present}>
            <p>State</p><div role=combobox onclick="list.hidden = false">{present}</div>
            <ul id=list hidden onclick="this.previousElementSibling.innerText =
              document.forms[0].state.value = event.target.innerText; this.hidden = true">{listed}</ul>""")

    desk.pages["/"] = page
    teacher = desk.teach({"id": "1002", "state": "Frozen"}, "/?id=1002")
    teacher.click("Open")
    teacher.click("Frozen")
    desk.submit()
    assert desk.written(id="2417", state="Closed") == {"state": "Closed"}
