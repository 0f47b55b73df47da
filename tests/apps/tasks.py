"""Four tasks on each real application: how each is taught, and what its database says of every record."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal

from tests.teaching import Teacher

PASSWORDS = {"sql-ledger": "ledger-pass", "adminer": "adminer-pass", "redmine": "redmine-pass"}


@dataclass
class Read:
    app: str
    example: dict
    lesson: Callable
    truth: str  # the inputs, then the outputs, of every record
    unknown: dict = field(default_factory=dict)
    numbers: tuple = ()


@dataclass
class Write:
    app: str
    example: dict
    lesson: Callable
    inputs: Callable  # for the nth record
    table: str  # every row, key first; the write must change only its own
    expected: Callable  # that row's other columns afterwards, from the inputs and the row before


def start(workspace, app, task):
    teacher = Teacher(
        workspace.drive(app.url, task.example, secrets=["password"], allow_writes=isinstance(task, Write))
    )
    if app.name == "adminer":
        teacher.select("System", "SQLite 3")
        teacher.fill("Database", "office.db")
    label, user = {"sql-ledger": ("Name", "admin"), "adminer": ("Username", "clerk")}.get(
        app.name, ("Login", "clerk")
    )
    teacher.fill(label, user)
    teacher.fill("Password", "{password}")
    teacher.click("Login", "button")
    return teacher


def _search_customers(teacher):
    for name in ("Customers", "Reports", "Search"):
        teacher.click(name)
    teacher.fill("Customer Number", "{customer}")
    teacher.click("Continue")


def customer_phone(teacher):
    _search_customers(teacher)
    teacher.read("phone", "555-0107")


def customer_details(teacher):
    _search_customers(teacher)
    teacher.click("Glimmerby Bakery")
    for output, label, kind in (
        ("name", "Customer", "string"),
        ("city", "City", "string"),
        ("credit_limit", "Credit Limit", "money"),
    ):
        teacher.drive.read(output, teacher.ref(label, "textbox"), kind)


def invoice(teacher):
    for name in ("AR", "Reports", "Transactions"):
        teacher.click(name)
    teacher.fill("Invoice Number", "{invoice}")
    teacher.click("Continue")
    teacher.read_cell("date", "INV-5007", "Date", "date")
    teacher.read_cell("customer", "INV-5007", "Customer")
    teacher.read_cell("total", "INV-5007", "Total", "money")


def set_credit_limit(teacher):
    _search_customers(teacher)
    teacher.click("Glimmerby Bakery")
    teacher.fill("Credit Limit", "{limit}")
    teacher.click("Save")
    teacher.click("Glimmerby Bakery")


def _search_members(teacher, column="member_no", value="{member}"):
    teacher.click("select", nth=1)
    teacher.click("Search", "link")
    teacher.select("where[0][col]", column)
    teacher.fill("where[0][val]", value)
    teacher.click("Select", "button")


def member_balance(teacher):
    _search_members(teacher)
    teacher.read_cell("balance", "M1007", "balance", "money")


def member_by_phone(teacher):
    _search_members(teacher, "phone", "{phone}")
    teacher.read_cell("member", "555-0107", "member_no")
    teacher.read_cell("name", "555-0107", "name")


def member_branch(teacher):
    _search_members(teacher)
    teacher.drive.act("click", teacher.cell("M1007", "branch_id"))
    teacher.read("branch", "Eastmere")


def set_member_status(teacher):
    _search_members(teacher)
    teacher.click("edit")
    teacher.fill("fields[status]", "{status}")
    teacher.click("Save")


def _search_issues(teacher, value="{issue}"):
    teacher.fill("Search", value)
    teacher.drive.act("press", teacher.ref("Search", "textbox"), "Enter")


def issue_details(teacher):
    _search_issues(teacher)
    teacher.read("priority", "Normal")
    teacher.read("assignee", "Dessa Thornmere")
    teacher.read("account", "A1007")


def issue_by_account(teacher):
    _search_issues(teacher, "{account}")
    result = teacher.drive.observe("Refund request: Glimmerby").nodes[0]
    teacher.drive.act("click", result["ref"])
    teacher.read("subject", "Refund request: Glimmerby")
    teacher.read("phone", "Raised by phone from 555-0107.", value="555-0107")


def listed_issue(teacher):
    for name in ("Projects", "Back Office", "Issues"):
        teacher.click(name, "link")
    teacher.drive.act("click", teacher.drive.observe("Next").nodes[0]["ref"])
    teacher.read_cell("subject", "7", "Subject")


def resolve_issue(teacher):
    _search_issues(teacher)
    teacher.click("Edit")
    teacher.select("Status", "Resolved")
    teacher.fill("issue[notes]", "{note}")
    teacher.click("Submit")


_ACCOUNT = "(select value from custom_values where customized_id = i.id)"
_CUSTOMER, _MEMBER, _ISSUE = {"customer": "C1007"}, {"member": "M1007"}, {"issue": "7"}

TASKS = {
    task.lesson.__name__: task
    for task in (
        Read(
            "sql-ledger",
            _CUSTOMER,
            customer_phone,
            "select customernumber, phone from customer",
            {"customer": "C9999"},
        ),
        Read(
            "sql-ledger",
            _CUSTOMER,
            customer_details,
            "select customernumber, name, city, creditlimit from customer c join address on trans_id = c.id",
            {"customer": "C9999"},
            ("credit_limit",),
        ),
        Read(
            "sql-ledger",
            {"invoice": "INV-5007"},
            invoice,
            "select invnumber, transdate, name, round(amount::numeric, 2) "
            "from ar join customer c on c.id = customer_id",
            {"invoice": "INV-500"},
            ("total",),
        ),
        Write(
            "sql-ledger",
            _CUSTOMER | {"limit:money": "8200"},
            set_credit_limit,
            lambda n: {"customer": f"C{1000 + n}", "limit": f"{12000 + n}.5"},
            "select customernumber, creditlimit, name, phone, email, terms from customer",
            lambda inputs, before: (inputs["limit"], *before[1:]),
        ),
        Read(
            "adminer",
            _MEMBER,
            member_balance,
            "select member_no, balance from members",
            {"member": "M9999"},
            ("balance",),
        ),
        Read(
            "adminer",
            {"phone": "555-0107"},
            member_by_phone,
            "select phone, member_no, name from members",
            {"phone": "555-9999"},
        ),
        Read(
            "adminer",
            _MEMBER,
            member_branch,
            "select member_no, b.name from members join branches b on b.id = branch_id",
            {"member": "M9999"},
        ),
        Write(
            "adminer",
            _MEMBER | {"status": "frozen"},
            set_member_status,
            lambda n: {"member": f"M{1000 + n}", "status": ("frozen", "closed")[n % 2 and n % 13 > 0]},
            "select member_no, status, name, phone, branch_id, balance, notes from members",
            lambda inputs, before: (inputs["status"], *before[1:]),
        ),
        Read(
            "redmine",
            _ISSUE,
            issue_details,
            f"select i.id, p.name, firstname || ' ' || lastname, {_ACCOUNT} from issues i "
            "join enumerations p on p.id = priority_id join users u on u.id = assigned_to_id",
            {"issue": "9999"},
        ),
        Read(
            "redmine",
            {"account": "A1007"},
            issue_by_account,
            f"select {_ACCOUNT}, subject, substr(description, 22, 8) from issues i",
            {"account": "A9999"},
        ),
        Read("redmine", _ISSUE, listed_issue, "select id, subject from issues", {"issue": "9999"}),
        Write(
            "redmine",
            _ISSUE | {"note": "Refund sent."},
            resolve_issue,
            lambda n: {"issue": str(n), "note": f"Settled by phone, call {n}."},
            "select i.id, s.name, (select group_concat(notes) from journals where journalized_id = i.id), "
            "subject from issues i join issue_statuses s on s.id = status_id",
            lambda inputs, before: (
                "Resolved",
                ",".join(filter(None, (before[1], inputs["note"]))),
                before[2],
            ),
        ),
    )
}


def check_reads(workspace, app, name, every=1):
    task = TASKS[name]
    rows = sorted(app.sql(task.truth))
    assert len(rows) == 40
    for key, *expected in rows[::every]:
        result = workspace.replay(name, dict.fromkeys(task.example, key), url=app.url)
        assert result.status == "success", (key, result.error or result.outcome)
        for (output, value), truth in zip(result.outputs.items(), expected, strict=True):
            assert Decimal(value) == Decimal(truth) if output in task.numbers else value == truth, (
                key,
                output,
            )
    result = workspace.replay(name, task.unknown, url=app.url)
    assert (result.outcome and result.outcome.code) == "NOT_FOUND", result.error or result.outputs


def check_writes(workspace, app, name, records):
    task = TASKS[name]
    for inputs in map(task.inputs, records):
        key = next(iter(inputs.values()))
        rows = {row[0]: row[1:] for row in app.sql(task.table)}
        result = workspace.replay(name, inputs, url=app.url, yes=True)
        assert result.status == "success", (key, result.error or result.outcome)
        assert [write.effect for write in result.writes] == ["verified"]
        assert {row[0]: row[1:] for row in app.sql(task.table)} == rows | {
            key: task.expected(inputs, rows[key])
        }
