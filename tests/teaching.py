"""Teach in tests as a person would: by what the screen shows."""

from byrote.practice import USER


class Teacher:
    """A drive whose nodes are named by their text. `nth` picks among several."""

    def __init__(self, drive):
        self.drive = drive

    def ref(self, name, role=None, nth=0):
        nodes = self.drive.observe(name).nodes
        named = [n for n in nodes if n["name"] == name and role in (None, n["role"])]
        assert named, f"no {role or 'node'} {name!r} in:\n{self.drive.observe()}"
        controls = [
            n for n in named if n["role"] not in ("text", "cell", "rowheader", "heading", "columnheader")
        ]
        return (controls or named)[nth]["ref"]

    def click(self, name, role=None, nth=0, **options):
        return self.drive.act("click", self.ref(name, role, nth), **options)

    def fill(self, name, value, nth=0, **options):
        return self.drive.act("fill", self.ref(name, "textbox", nth), value, **options)

    def select(self, name, value, nth=0, **options):
        return self.drive.act("select", self.ref(name, "combobox", nth), value, **options)

    def act(self, verb, name, value=None, **options):
        return self.drive.act(verb, self.ref(name), value, **options)

    def read(self, output, text, type="string", nth=0, **options):
        return self.drive.read(output, self.ref(text, nth=nth), type, **options)[0]

    def cell(self, row, column):
        cells = next(
            node["row"] for node in self.drive.observe(row).nodes if "row" in node and node["name"] == row
        )
        return next(cell["ref"] for cell in cells if cell.get("column") == column)

    def read_cell(self, output, row, column, type="string", **options):
        return self.drive.read(output, self.cell(row, column), type, **options)[0]


def signed_in(workspace, app, params, **setting):
    """A teacher on the practice app's home page."""
    teacher = Teacher(workspace.drive(app.url(), params, secrets=["password"], **setting))
    teacher.fill("User ID", USER)
    teacher.fill("Password", "{password}")
    teacher.click("Sign In")
    return teacher


def open_member(teacher, member):
    teacher.click("Member Search")
    teacher.fill("Member No. or Name", "{member_id}")
    teacher.click("Search")
    return teacher.drive.act("click", teacher.cell(member, "Name"))


def teach_balance(workspace, app, name="savings_balance", **setting):
    teacher = signed_in(workspace, app, {"member_id": "1002"}, **setting)
    open_member(teacher, "1002")
    teacher.read_cell("savings_balance", "Savings", "Balance", "money")
    teacher.drive.save(name)
    return workspace.approve(name)


def teach_transfer(workspace, app, name="transfer", read_back=True, **setting):
    params = {"member_id": "1002", "amount:money": "12.50", "memo": "first try"}
    teacher = signed_in(workspace, app, params, allow_writes=True, **setting)
    open_member(teacher, "1002")
    teacher.click("Transfer Funds")
    teacher.select("From Account", "Savings")
    teacher.select("To Account", "Checking")
    teacher.fill("Amount", "{amount}")
    teacher.fill("Memo", "{memo}")
    teacher.click("Post Transfer")
    teacher.click("OK")
    teacher.read("reference", app.bank().transfers[-1].reference)
    if read_back:
        teacher.click("Back to Member")
        teacher.click("Transaction History")
    teacher.drive.save(name)
    return workspace.approve(name)
