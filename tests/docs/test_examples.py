"""The pages' examples, run as they are written. The README teaches what the other pages use."""

import csv
import json
import shutil

import openpyxl
import pytest
import yaml

import byrote
from byrote.practice import PASSWORD, PracticeApp
from tests import real
from tests.docs.pages import block, blocks, examples
from tests.docs.shell import Shell, teaching_in
from tests.teaching import teach_transfer

pytestmark = pytest.mark.xdist_group("docs")


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readme")
    with PracticeApp() as app, pytest.MonkeyPatch.context() as patch:
        with teaching_in(folder, {"http://127.0.0.1:8765/north/": app.url()}) as shell:
            shell.follow(block("README.md", "byrote drive start"))
        patch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
        with byrote.Workspace(folder) as workspace:
            teach_transfer(workspace, app, engine="direct")
    return folder


@pytest.fixture
def shell(taught, app, tmp_path):
    """In a copy of that workspace, with a fresh app as both of its tenants."""
    shutil.copytree(taught, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".byrote"))
    (path,) = tmp_path.glob("apps/*.yaml")
    tenants = {name: {"url": app.url()} for name in ("default", "south")}
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"tenants": tenants}))
    with byrote.Workspace(tmp_path) as workspace:
        for name in ("savings_balance", "transfer"):
            workspace.approve(name)
    shell = Shell(tmp_path, {})
    shell.environment["BYROTE_SECRET_PASSWORD"] = PASSWORD
    return shell


def test_the_readme(shell):
    shell.follow(block("README.md", "$ byrote replay"))
    shell.python(block("README.md", "import byrote"))


def test_replaying(shell, app):
    setting = "import byrote\nfrom decimal import Decimal\npath = '.'\n"
    shell.python(setting + block("docs/replaying.md", "byrote.Workspace(path)"))
    assert [each.memo for each in app.bank().transfers].count("rent") == 1
    shell.swaps["RUN_ID"] = run_id = shell.run("byrote runs").split()[0]
    shell.follow(block("docs/replaying.md", "byrote runs export"))
    assert (shell.folder / f"{run_id}.html").exists()


def test_batches(shell, app):
    book = openpyxl.Workbook()
    for row in (["Member ID"], [1009]):
        book.active.append(row)
    book.save(shell.folder / "members.xlsx")
    (shell.folder / "payments.csv").write_text("member_id,amount,memo\n1005,2.00,fee\n")
    shell.follow(block("docs/batch.md", "byrote batch"))
    (row,) = csv.DictReader((shell.folder / "balances.csv").read_text().splitlines())
    assert row["savings_balance"].lstrip("'") == str(app.bank().balance("1009"))
    assert [each.memo for each in app.bank().transfers].count("fee") == 1


def test_upkeep(shell):
    checks = shell.folder / "capabilities/savings_balance/checks.yaml"
    checks.write_text(block("docs/upkeep.md", "examples:"))
    shell.run("byrote check --times 1")  # the page's own commands, at three times each, take too long


def test_the_service_and_its_keys(shell, app):
    shell.swaps["8740"] = real.free_port()
    export, serve = examples(block("docs/service.md", "byrote serve --port"))
    shell.follow(export.command)
    with shell.serving(serve.command):
        answer = shell.follow(block("docs/service.md", "curl -H").replace("curl", "curl --silent"))
    assert json.loads(answer)["outputs"] == {"savings_balance": str(app.bank().balance("1009"))}
    shell.follow(block("docs/access.md", "byrote keys add"))


@pytest.mark.real_app
@pytest.mark.timeout(real.START_SECONDS)
def test_the_tutorial(tmp_path):
    with real.running("redmine") as redmine:
        with teaching_in(tmp_path, {"http://127.0.0.1:8103": redmine.url.removesuffix("/login")}) as shell:
            shell.follow("".join(blocks("docs/tutorial.md", "console")))
        notes = redmine.sql("select journalized_id, notes from journals order by id")
    assert notes == [("7", "Refund sent"), ("13", "Address changed")]
