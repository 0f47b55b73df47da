"""A small billing app whose writes come in several makes, and fail on request."""

import json
from dataclasses import dataclass, field
from html import escape
from threading import Event

from tests.site import DROP, Reply, Site, redirect
from tests.teaching import Teacher

PAY_FIELDS = """<input type=hidden name=cid value={no}><label>Amount <input name=amt></label>
<label>Memo <input name=memo></label>"""
SEND = """fetch('/api/payments', {method: 'POST', headers: {'Content-Type': 'application/json'},
  body: JSON.stringify(Object.fromEntries(new FormData(document.forms[0])))})
  .then(r => r.text()).catch(() => '<p class=error>Network error</p>').then(t => out.innerHTML = t);"""
FORMS = {
    "plain": "<form method=post action=/payments>{fields}<button>Pay</button></form>",
    "redirecting": "<form method=post action=/payments>{fields}<button>Pay</button></form>",
    "forwarding": "<form method=post action=/old>{fields}<button>Pay</button></form>",
    "reviewing": "<form method=post action=/review>{fields}<button>Continue</button></form>",
    "one_script": """<form method=post action=/app.cgi><input type=hidden name=op value=pay>{fields}
        <button>Pay</button></form>""",
    "scripted": '<form>{fields}<button type=button onclick="send()">Pay</button></form><div id=out></div>',
    "doubling": """<form>{fields}<button type=button onclick="send(); send()">Pay</button></form>
        <div id=out></div>""",
}


@dataclass
class Customer:
    name: str
    phone: str = "555-0100"
    status: str = "Active"
    payments: list = field(default_factory=list)
    files: list = field(default_factory=list)


class Shop(Site):
    """`fault` strikes the next write. `edit` rewrites each page on its way out."""

    def __init__(self, make="plain"):
        self.make = make
        names = ["Ines Marlow", "Oskar Brandt", "Yuki Tanabe", "Femi Okoro", "Rosa Villar"]
        self.customers = {str(2041 + i): Customer(names[i % 5]) for i in range(40)}
        self.locked = set()
        self.arrived, self.proceed = Event(), Event()
        self.reset()
        routes = {
            "/": self.home, "/app.cgi": self.script, "/customer": self.customer, "/pay": self.pay_form,
            "/review": self.review, "/payments": self.pay, "/api/payments": self.pay,
            "/history": self.history, "/old": lambda hit: redirect("/payments", 307),
            "/paid": lambda hit: self.receipt(hit.query["no"]),
            "/edit": self.edit_form, "/update": self.update, "/release": self.release, "/do": self.suspend,
            "/list": self.listing, "/remove": self.remove, "/new": self.new_form, "/create": self.create,
            "/attach": self.attach, "/ping": lambda hit: "",
        }  # fmt: skip
        super().__init__({path: self._edited(page) for path, page in routes.items()})

    def reset(self):
        self.fault, self.edit, self.page_size, self.cached = None, lambda html: html, None, False
        self.arrived.clear()
        self.proceed.clear()

    def _edited(self, page):
        return lambda hit: self.edit(html) if isinstance(html := page(hit), str) else html

    def commit(self, change, answer):
        fault, self.fault = self.fault, None
        if callable(fault):
            return fault(change, answer)
        if fault == "hold":
            self.arrived.set()
            self.proceed.wait(60)
        if fault not in ("lie", "error_first", "drop_first"):
            change()
        if fault in ("error", "error_first"):
            return Reply("<h1>Internal Server Error</h1>", 500)
        return DROP if fault in ("drop", "drop_first") else answer()

    def home(self, hit):
        form = "<form action=/customer><label>Customer <input name=no></label>"
        if self.make == "one_script":
            form = """<form method=post action=/app.cgi><input type=hidden name=op value=find>
                <label>Customer <input name=no></label>"""
        return f"<h1>Billing</h1>{form}<button>Search</button></form><a href=/list>All customers</a>"

    def script(self, hit):
        return self.customer(hit) if hit.form["op"] == "find" else self.pay(hit)

    def customer(self, hit):
        no = (hit.query | hit.form)["no"]
        if no not in self.customers:
            return "<p class=message>No such customer.</p>"
        each = self.customers[no]
        facts = {"Name": each.name, "Phone": each.phone, "Status": each.status}
        rows = "".join(f"<tr><th>{label}:</th><td>{escape(text)}</td></tr>" for label, text in facts.items())
        files = "".join(f"<li>{escape(name)}</li>" for name, _ in each.files)
        flash = "<p class=flash>Changes saved.</p>" * ("ok" in hit.query)
        return f"""<h1>Customer {no}</h1>{flash}<table>{rows}</table><ul>{files}</ul>
            <a href="/pay?no={no}">New payment</a> <a href="/history?no={no}">Statement</a>
            <a href="/edit?no={no}">Edit</a> <a href="/do?what=4&no={no}">Suspend</a>
            <form method=post action=/attach enctype=multipart/form-data>
            <input type=hidden name=cid value={no}>
            <label>Document <input type=file name=doc></label><button>Upload</button></form>"""

    def pay_form(self, hit, problem=""):
        no = (hit.query | hit.form).get("no") or hit.form["cid"]
        form = FORMS[self.make].replace("{fields}", PAY_FIELDS.format(no=no))
        script = f"<script>function send() {{ {SEND} }}</script>" * ("send()" in form)
        return f'<h1>Payment for {no}</h1>{problem}{form}<a href="/history?no={no}">Statement</a>{script}'

    def review(self, hit):
        if not float(hit.form["amt"]):
            return self.pay_form(hit, "<p class=error>The amount must not be zero.</p>")
        hidden = "".join(f'<input type=hidden name={n} value="{escape(v)}">' for n, v in hit.form.items())
        return f"""<h1>Review the payment for {hit.form["cid"]}</h1>
            <table><tr><th>Amount:</th><td>{hit.form["amt"]}</td></tr></table>
            <form method=post action=/payments>{hidden}<button>Confirm</button></form>"""

    def pay(self, hit):
        sent = hit.form or json.loads(hit.body)
        no, by_script = sent["cid"], not hit.form
        if float(sent["amt"]) > 1000:
            problem = "<p class=error>Insufficient credit.</p>"
            return problem if by_script else self.pay_form(hit, problem)

        def answer():
            if by_script:
                return "<p class=flash>Payment recorded.</p>"
            return redirect(f"/paid?no={no}", 303) if self.make == "redirecting" else self.receipt(no)

        return self.commit(lambda: self.customers[no].payments.append((sent["amt"], sent["memo"])), answer)

    def receipt(self, no):
        return f"""<h1>Customer {no}</h1><p class=flash>Payment recorded.</p>
            <a href="/history?no={no}">Statement</a>"""

    def history(self, hit):
        no = hit.query["no"]
        payments = self.customers[no].payments
        rows = "".join(f"<tr><td>{a}</td><td>{escape(m)}</td></tr>" for a, m in payments[: self.page_size])
        table = (
            f"<table><tr><th>Amount</th><th>Memo</th></tr>{rows}</table>" if rows else "<p>Nothing yet.</p>"
        )
        more = f'<a href="/history?no={no}&page=2">Next</a>' * (len(payments) > (self.page_size or 999))
        page = f"<h1>Statement of {no}</h1>{table}{more}"
        return Reply(page, headers={"Cache-Control": "max-age=600"}) if self.cached else page

    def edit_form(self, hit):
        no = hit.query["no"]
        self.locked.add(no)
        return f"""<h1>Edit customer {no}</h1><form method=post action=/update>
            <input type=hidden name=cid value={no}>
            <label>Phone <input name=phone value="{escape(self.customers[no].phone)}"></label>
            <button>Save</button> <a href="/release?no={no}">Cancel</a></form>"""

    def release(self, hit):
        self.locked.discard(hit.query["no"])
        return redirect(f"/customer?no={hit.query['no']}")

    def update(self, hit):
        no = hit.form["cid"]
        self.locked.discard(no)
        return self._set(no, "phone", hit.form["phone"][:20])

    def suspend(self, hit):
        return self._set(hit.query["no"], "status", "Suspended")

    def _set(self, no, name, value):
        return self.commit(
            lambda: setattr(self.customers[no], name, value), lambda: redirect(f"/customer?no={no}&ok=1")
        )

    def attach(self, hit):
        no = hit.form["cid"]
        return self.commit(
            lambda: self.customers[no].files.append(hit.files["doc"]),
            lambda: redirect(f"/customer?no={no}&ok=1"),
        )

    def listing(self, hit):
        rows = "".join(
            f"""<tr><td>{no}</td><td>{escape(each.name)}</td><td><form method=post action=/remove>
            <input type=hidden name=cid value={no}><button>Delete</button></form></td></tr>"""
            for no, each in self.customers.items()
        )
        flash = "<p class=flash>Done.</p>" * ("ok" in hit.query)
        return f"""<h1>Customers</h1>{flash}<a href=/new>New customer</a>
            <table><tr><th>Number</th><th>Name</th><th>Action</th></tr>{rows}</table>"""

    def remove(self, hit):
        return self.commit(lambda: self.customers.pop(hit.form["cid"]), lambda: redirect("/list?ok=1"))

    def new_form(self, hit):
        return """<h1>New customer</h1><form method=post action=/create>
            <label>Name <input name=name></label><button>Create</button></form>"""

    def create(self, hit):
        no, made = str(int(max(self.customers)) + 1), Customer(hit.form["name"])
        return self.commit(lambda: self.customers.update({no: made}), lambda: redirect("/list?ok=1"))


def at_customer(workspace, shop, params, no="2041", **setting):
    setting.setdefault("engine", "browser" if shop.make in ("scripted", "doubling") else "direct")
    teacher = Teacher(workspace.drive(shop.url(), {"customer": no, **params}, allow_writes=True, **setting))
    teacher.fill("Customer", "{customer}")
    teacher.click("Search")
    return teacher


def saved(workspace, teacher, name, **how):
    teacher.drive.save(name, **how)
    return workspace.approve(name)


def enter_payment(teacher, shop):
    teacher.click("New payment")
    teacher.fill("Amount", "{amount}")
    teacher.fill("Memo", "{memo}")
    if shop.make == "reviewing":
        teacher.click("Continue")
    teacher.click("Confirm" if shop.make == "reviewing" else "Pay")


def teach_payment(workspace, shop, name="pay", read_back=True, **setting):
    teacher = at_customer(workspace, shop, {"amount:money": "12.50", "memo": "first lesson"}, **setting)
    enter_payment(teacher, shop)
    if read_back:
        teacher.click("Statement")
    return saved(workspace, teacher, name)


def told(result):
    """A result in brief: its status, its code if it has one, and what became of each write."""
    ending = result.error or result.outcome
    return (result.status, *([ending.code] if ending else []), *(write.effect for write in result.writes))
