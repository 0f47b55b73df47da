"""The commands of examples/README.md. They are not in tests/docs, so as to share the running application."""

import shutil

from tests.docs.pages import ROOT, block
from tests.docs.shell import Shell


def test_the_page_s_commands_find_the_customer(sql_ledger, tmp_path):
    workspace = shutil.copytree(ROOT / "examples/sql-ledger", tmp_path / "examples/sql-ledger")
    for profile in workspace.glob("apps/*.yaml"):
        profile.write_text(profile.read_text().replace("http://127.0.0.1:8101/login.pl", sql_ledger.url))
    launch, _, commands = block("examples/README.md", "byrote show customer_phone").partition("\n")
    assert launch.startswith("tests/apps/sql-ledger 8101 ")
    ((phone,),) = sql_ledger.sql("select phone from customer where customernumber = 'C1012'")
    assert f"phone: {phone}\n" in Shell(tmp_path, {}).follow(commands)
