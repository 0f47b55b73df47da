"""Read-backs that could be looking at the wrong thing."""

from tests.hazards.shop import Shop, at_customer, enter_payment, saved, teach_payment, told
from tests.site import DROP, Site, redirect
from tests.teaching import Teacher


def test_a_row_that_was_searched_for_is_read_back_by_the_search(workspace):
    phones, answers = {str(no): "none" for no in range(3001, 3020)}, [redirect("/?q=3002"), DROP]

    def listing(hit):
        found = [no for no in phones if hit.query.get("q", "") in no][:3]
        rows = "".join(f'<tr><td>{no}<td>{phones[no]}<td><a href="/edit?no={no}">edit</a>' for no in found)
        return f"""<form><label>Number <input name=q></label><button>Search</button></form>
            <table><tr><th>Member<th>Phone<th>Action</tr>{rows}</table>"""

    def form(hit):
        return f"""<h1>Member {hit.query["no"]}</h1><form method=post action="/save?no={hit.query["no"]}">
            <label>Phone <input name=phone></label><button>Save</button></form>"""

    def save(hit):
        phones[hit.query["no"]] = hit.form["phone"]
        return answers.pop(0)

    with Site({"/": listing, "/edit": form, "/save": save}) as site:
        example = {"member": "3002", "phone": "555-0102"}
        teacher = Teacher(workspace.drive(site.url(), example, allow_writes=True, engine="direct"))
        teacher.fill("Number", "{member}")
        teacher.click("Search")
        teacher.click("edit")
        teacher.fill("Phone", "{phone}")
        teacher.click("Save")
        saved(workspace, teacher, "phone")
        result = workspace.replay("phone", {"member": "3017", "phone": "555-0117"}, "direct", yes=True)
        assert (told(result), phones["3017"]) == (("success", "verified"), "555-0117")


def test_a_look_taken_by_an_older_version_settles_nothing(workspace):
    with Shop() as shop:
        shop.edit = lambda html: html.replace("<th>Memo</th>", "<th></th>")
        teach_payment(workspace, shop)
        inputs = {"customer": "2042", "amount": "3", "memo": "rent"}
        shop.fault = "drop_first"
        assert workspace.replay("pay", inputs, "direct", yes=True).status == "uncertain"
        shop.reset()
        teacher = at_customer(workspace, shop, {"amount:money": "9.50", "memo": "again"})
        enter_payment(teacher, shop)
        teacher.click("Statement")
        saved(workspace, teacher, "pay")
        shop.customers["2042"].payments.append(("3", "rent"))
        assert workspace.replay("pay", inputs, "direct", yes=True).error.code == "UNSETTLED"
