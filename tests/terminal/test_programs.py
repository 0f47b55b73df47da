"""Programs behind term:, and where their commands may come from."""

import getpass
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import byrote
from byrote.errors import SetupError, Stop, UsageError
from byrote.service.mcp.teaching import Start, Teaching
from tests.real import free_port
from tests.teaching import Teacher
from tests.terminal.hosts import need, python, term

STOCK = Path(__file__).with_name("stock.sh")
LEDGER = """
import getpass
if getpass.getpass("Key: ") == "open sesame":
    while number := input("Search for account: "):
        found = f"Account:  {number}\\nBalance:  {int(number) * 2}.50  CR"
        print(found if number < "5" else "No such account.")
"""


@pytest.fixture
def stock(tmp_path, monkeypatch):
    need("dialog")
    folder = tmp_path / "stock"
    folder.mkdir()
    for number in range(100, 116):
        (folder / f"P{number}").write_text(str(number * 7))
    (folder / "password").write_text("open sesame")
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "open sesame")
    return folder


def in_stock_room(workspace, url, params, **setting):
    teacher = Teacher(workspace.drive(url, params, secrets=["password"], **setting))
    teacher.fill("Password", "{password}")
    teacher.click("OK")
    return teacher


def saved(workspace, teacher, name):
    teacher.drive.save(name)
    workspace.approve(name)


@pytest.mark.real_app
def test_a_dialog_menu_is_scrolled_to_its_key(workspace, stock):
    teacher = in_stock_room(workspace, term("sh", STOCK, stock), {"part": "P101"})
    with pytest.raises(Stop, match="This would write"):
        teacher.click("Delete all parts")
    teacher.click("List parts")
    teacher.click("P101 bin-101")
    teacher.read("count", "707", "integer")
    saved(workspace, teacher, "count")
    assert workspace.replay("count", {"part": "P114"}).outputs == {"count": 798}
    assert workspace.replay("count", {"part": "P11"}).outcome.code == "NOT_FOUND"
    assert not (stock / "log").exists()


@pytest.mark.real_app
def test_a_dialog_form_is_written_once(workspace, stock, monkeypatch):
    params = {"part": "P101", "quantity": "25"}
    teacher = in_stock_room(workspace, term("sh", STOCK, stock), params, allow_writes=True)
    teacher.click("Receive stock")
    teacher.fill("Quantity", "{quantity}")
    teacher.fill("Part", "{part}")
    teacher.click("OK")
    saved(workspace, teacher, "receive")
    inputs = {"part": "P1 ë", "quantity": "3"}
    assert workspace.replay("receive", inputs, yes=True).status == "success"
    assert workspace.replay("receive", inputs, yes=True).error.code == "DUPLICATE"
    assert workspace.replay("receive", inputs | {"part": "P1\n"}, yes=True).error.code == "UNSUPPORTED"
    assert (stock / "log").read_text() == "P101,25\nP1 ë,3\n"

    (stock / "sign-ins").unlink()
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "another one")
    assert {workspace.replay("receive", inputs, dry_run=True).error.code for _ in "12"} == {"SIGN_IN_FAILED"}
    assert (stock / "sign-ins").read_text() == "attempt\n"


@pytest.mark.real_app
def test_a_dialog_checklist_is_ticked(workspace, tmp_path):
    ask = f"{need('dialog')} --title Search --checklist Kinds 10 40 3 new '' on used '' off 2>{tmp_path}/out"
    teacher = Teacher(workspace.drive(term("sh", "-c", ask)))
    teacher.act("check", "used", "true")
    teacher.act("check", "new", "false")
    teacher.click("OK")
    assert (tmp_path / "out").read_text() == "used"


@pytest.mark.real_app
def test_a_lookup_runs_over_ssh(workspace, stock, tmp_path):
    sshd, ssh, port = need("sshd", "openssh-server"), need("ssh", "openssh-client"), free_port()
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    (tmp_path / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nAuthorizedKeysFile {tmp_path}/user.pub\n"
        f"StrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nPidFile none\n"
        f"ForceCommand sh {STOCK} {stock}\nKexAlgorithms curve25519-sha256\nSetEnv HOME={tmp_path}\n"
    )
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
    options = (
        "-F",
        "none",
        "-i",
        tmp_path / "user",
        "-o",
        f"UserKnownHostsFile={tmp_path}/known",
        "-p",
        port,
    )
    with subprocess.Popen([sshd, "-D", "-e", "-f", tmp_path / "config"], stderr=subprocess.PIPE) as server:
        try:
            assert b"listening" in server.stderr.readline()
            url = term(ssh, *options, f"{getpass.getuser()}@127.0.0.1")
            teacher = in_stock_room(workspace, url, {"part": "P101"})
            teacher.click("Find a part")
            teacher.fill("Part number", "{part}")
            teacher.drive.act("press", "Enter")
            teacher.read("count", "707", "integer")
            saved(workspace, teacher, "count")
            assert workspace.replay("count", {"part": "P105"}).outputs == {"count": 735}
            assert workspace.replay("count", {"part": "P9"}).outcome.code == "NOT_FOUND"
            assert workspace.replay("count", {"part": "~."}).error.code == "UNSUPPORTED"
        finally:
            server.terminate()


def test_a_command_comes_only_from_the_teacher_and_the_approved_profile(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_KEY", "open sesame")
    url, other = python(tmp_path, LEDGER), term("touch", tmp_path / "ran")
    teacher = Teacher(workspace.drive(url, {"number": "21"}, secrets=["key"]))
    assert 'password "Key"]' in str(teacher.drive.observe())
    teacher.fill("Key", "{key}")
    teacher.drive.act("press", "Enter")
    with pytest.raises(Stop, match="no addresses"):
        teacher.drive.act("navigate", other)
    teacher.fill("Search for account", "{number}")
    teacher.drive.act("press", "Enter")
    teacher.read("balance", "42.50 CR")
    saved(workspace, teacher, "balance")
    for number, shown in (("30", "60.50 CR"), ("11", "22.50 CR")):
        assert workspace.replay("balance", {"number": number}).outputs == {"balance": shown}

    for refused in (other, "desktop:true", "term://0123456789ab", "http://127.0.0.1:1/"):
        with pytest.raises(UsageError):
            workspace.replay("balance", {"number": "30"}, url=refused)
    with pytest.raises(UsageError, match="among them"):
        workspace.drive(term("touch", tmp_path) + "/{name}", {"name": "ran"})
    (profile,) = (workspace.root / "apps").iterdir()
    profile.write_text(profile.read_text().replace("program.py", "other.py"))
    assert workspace.replay("balance", {"number": "30"}).error.code == "NOT_APPROVED"
    assert not (tmp_path / "ran").exists()


async def test_a_model_over_mcp_names_no_command(tmp_path):
    command = term("touch", tmp_path / "ran")
    async with byrote.AsyncWorkspace(tmp_path) as workspace:
        with pytest.raises(UsageError):
            Teaching(workspace, [command], {})
        with pytest.raises(Stop, match="teaches only on"):
            await Teaching(workspace, ["tn3270://127.0.0.1:1"], {})._start(Start(url=command))
    assert not (tmp_path / "ran").exists()


def test_a_program_gets_no_secret_and_shows_no_concealed_text(workspace, tmp_path, monkeypatch):
    for name in ("BYROTE_SECRET_PASSWORD", "BYROTE_API_KEY", "OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "leaked")
    source = "import os\nprint('Leaks:', list(os.environ.values()).count('leaked'), '\\033[8mveiled\\033[m')"
    assert [node["name"] for node in workspace.drive(python(tmp_path, source)).observe().nodes][:2] == [
        "Leaks:",
        "0",
    ]
    assert "veiled" not in str(workspace.drive(python(tmp_path, source)).observe())


def test_text_that_a_program_takes_for_commands_stops_at_its_first_character(workspace, tmp_path):
    source = f"""
import os, tty
tty.setraw(0)
os.write(1, b"Command: ")
while key := os.read(0, 1):
    open({str(tmp_path / "keys")!r}, "ab", 0).write(key)
    os.write(1, b"\\r\\nDone\\r\\n")
"""
    with pytest.raises(Stop, match="for a command"):
        Teacher(workspace.drive(python(tmp_path, source))).fill("Command", "quux")
    assert (tmp_path / "keys").read_text() == "q"


@pytest.mark.parametrize("ending", ["closed", "killed"])
def test_a_program_does_not_outlive_byrote(tmp_path, ending):
    url = term("sh", "-c", 'trap "" HUP TERM; sleep 60 & printf "Name: "; sleep 60')
    source = (
        f"import byrote\nwith byrote.Workspace({str(tmp_path)!r}) as w: w.drive({url!r}); input('open\\n')"
    )
    with subprocess.Popen(
        [sys.executable, "-c", source], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        assert parent.stdout.readline() == b"open\n"
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(signal.SIGKILL) if ending == "killed" else parent.communicate(b"\n")

    def alive():
        return [each for each in family if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]

    for _ in range(200):
        psutil.wait_procs(alive(), timeout=0.1)
    assert len(family) >= 3 and alive() == []


def test_what_is_missing_is_named(workspace):
    with pytest.raises(SetupError, match="Cannot run no-such-program"):
        workspace.drive("term:no-such-program --help")
    source = "import sys; sys.modules['pyte'] = None; import byrote.surfaces.terminal"
    said = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True).stderr
    assert "SetupError" in said and "pip install '.[terminal]'" in said
