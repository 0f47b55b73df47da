"""Other hosts: ones that we did not write, ones behind TLS, and ones that answer oddly."""

import asyncio
import socket
import ssl
import subprocess

import pytest
import trustme

import byrote
from byrote.errors import Stop, UsageError
from tests.real import free_port
from tests.teaching import Teacher
from tests.terminal.hosts import hosting, need, panel
from tests.terminal.teaching import open_member, signed_in

UNLOCK = b"\xf1\xc2\xff\xef"


@pytest.mark.real_app
def test_s3270_sees_what_byrote_sees(workspace, app):
    keys = ["String(teller)", "Tab", "String(practice-pass)", "Enter", "String(1)", "Enter", "String(1002)"]
    keys += ["Enter", "Tab", "String(S)", "Enter", "Ascii"]
    script = "\n".join([f"Connect(127.0.0.1:{app.terminal_port})", "Wait(InputField)", *keys, "Quit"])
    said = subprocess.run([need("s3270"), "-model", "2"], input=script, capture_output=True, text=True).stdout
    theirs = " ".join(line[6:] for line in said.splitlines() if line.startswith("data:")).split()
    view = open_member(signed_in(workspace, app.terminal_url(), {"member_id": "1002"}))
    cells = [node["name"] for node in view.nodes if "column" in node]
    assert len(cells) >= 10 and " ".join(cells) in " ".join(theirs)
    assert f"{app.bank().balance('1002'):,}" in cells and not any("TAX-ID" in word for word in theirs)


@pytest.mark.real_app
def test_hercules_logo_is_read_by_its_labels(workspace, tmp_path):
    port = free_port()
    settings = (
        f"CPUSERIAL 000001\nCPUMODEL 3090\nMAINSIZE 2\nNUMCPU 1\nARCHMODE S/370\nCNSLPORT 127.0.0.1:{port}\n"
    )
    (tmp_path / "h.cnf").write_text(settings + "".join(f"070{n} 3270\n" for n in range(8)))
    command = [need("hercules"), "-d", "-f", "h.cnf"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hercules:
        try:
            assert any(b"Waiting for console connection" in line for line in hercules.stdout)
            teacher = Teacher(workspace.drive(f"tn3270://127.0.0.1:{port}"))
            teacher.read("host", socket.gethostname())
            teacher.drive.save("logo")
            workspace.approve("logo")
            assert workspace.replay("logo", {}).outputs == {"host": socket.gethostname()}
        finally:
            hercules.kill()


def test_a_certificate_and_its_name_are_checked(workspace, tmp_path):
    authority, heard = trustme.CA(), []
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    trusting = {"network": {"ca_file": str(tmp_path / "ca.pem")}}

    async def converse(terminal, _):
        heard.append(True)
        await terminal.ask(panel("WELCOME"))

    def title(name, **setting):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name).configure_cert(tls)
        with hosting(converse, tls) as port:
            return workspace.drive(f"tn3270s://127.0.0.1:{port}", **setting).observe().title

    for name, setting in (("127.0.0.1", {}), ("other.test", trusting)):
        with pytest.raises(Stop) as stop:
            title(name, **setting)
        assert (stop.value.code, heard) == ("TLS", [])
    assert title("127.0.0.1", **trusting) == "WELCOME"


@pytest.mark.parametrize("manner", ["locked", "unlocks first", "asks to wait", "unlocks long before"])
def test_the_last_record_is_never_read_while_the_next_is_on_its_way(workspace, manner):
    """The screen shows the key only in the field that it was typed into."""

    def inquiry(number, *more):
        drawn = panel("PART INQUIRY", "Part:", f"On hand:   {int(number or 0) * 3}", *more)
        drawn.entry(2, 10, "part", 6, number)
        return drawn

    async def converse(terminal, writer):
        shown = ""
        while True:
            asked = (await terminal.ask(inquiry(shown)))[1]["part"]
            if shown and asked == "205":
                if manner == "asks to wait":
                    terminal.show(inquiry(shown, "PLEASE WAIT"))
                elif manner != "locked":
                    writer.write(UNLOCK)
                await asyncio.sleep(5 if manner == "unlocks long before" else 0.2)
            shown = asked

    with hosting(converse) as port:
        teacher = Teacher(workspace.drive(f"tn3270://127.0.0.1:{port}", {"part": "101"}))
        teacher.fill("Part", "{part}")
        teacher.drive.act("press", "Enter")
        teacher.read("count", "303", "integer")
        teacher.drive.save("count")
        workspace.approve("count")
        counts = [workspace.replay("count", {"part": part}).outputs for part in ("104", "205")]
    assert counts == [{"count": 312}, {"count": 615}]


def test_a_key_goes_only_to_the_screen_that_it_was_taught_on(workspace):
    titles, pressed = ["PART INQUIRY"], []

    async def converse(terminal, _):
        pressed.append((await terminal.ask(panel(titles[-1])))[0])
        await terminal.ask(panel("PARTS", "Count:  12"))

    with hosting(converse) as port:
        teacher = Teacher(workspace.drive(f"tn3270://127.0.0.1:{port}"))
        teacher.drive.act("press", "Enter")
        teacher.read("count", "12")
        teacher.drive.save("count")
        workspace.approve("count")
        titles.append("PURGE FILES")
        pressed.clear()
        with byrote.Workspace(workspace.root) as cold:
            result = cold.replay("count", {}, budget={"step_seconds": "1"})
    assert (result.error.code, pressed) == ("TARGET_NOT_FOUND", [])


def test_a_list_with_more_and_no_key_to_it_never_says_not_found(workspace):
    async def converse(terminal, _):
        drawn = panel("PART LIST", "Part   Bin   Count", "P101   A     12", "P102   B     7", "", "More...")
        await terminal.ask(drawn)

    with hosting(converse) as port:
        teacher = Teacher(workspace.drive(f"tn3270://127.0.0.1:{port}", {"part": "P101"}))
        teacher.read_cell("count", "P101", "Count", "integer")
        teacher.drive.save("count")
        workspace.approve("count")
        assert workspace.replay("count", {"part": "P102"}).outputs == {"count": 7}
        assert workspace.replay("count", {"part": "P103"}).error.code == "INCOMPLETE_LIST"


def test_a_transaction_is_typed_on_a_cleared_screen(workspace):
    async def converse(terminal, writer):
        writer.write(b"\xf5\xc3\xff\xef")
        record = await terminal._reader.readuntil(b"\xff\xef")
        await terminal.ask(panel(record[record.index(0x7D) + 3 : -2].decode("cp273")))

    with hosting(converse) as port:
        drive = workspace.drive(f"tn3270://127.0.0.1:{port}?codepage=cp273")
        (field,) = (node["ref"] for node in drive.observe().nodes if node["role"] == "textbox")
        drive.act("fill", field, "INQY")
        assert drive.act("press", "Enter", effect="read").title == "INQY"


def test_a_host_that_is_down_or_garbled_is_a_typed_stop(workspace):
    async def converse(_, writer):
        writer.write(b"\xf5\xc3\x11\xff\xef")
        await asyncio.sleep(5)

    with hosting(converse) as port, pytest.raises(Stop) as garbled:
        workspace.drive(f"tn3270://127.0.0.1:{port}")
    with pytest.raises(Stop) as down:
        workspace.drive(f"tn3270://127.0.0.1:{port}")
    assert {garbled.value.code, down.value.code} == {"UNREACHABLE"}


@pytest.mark.parametrize("rest", ["", "me@127.0.0.1:1", "127.0.0.1:1?codepage=utf-8", "127.0.0.1:1?lu=a%ffb"])
def test_a_bad_address_is_refused(workspace, rest):
    with pytest.raises(UsageError):
        workspace.drive(f"tn3270://{rest}")
