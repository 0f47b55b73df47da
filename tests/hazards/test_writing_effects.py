"""Which actions a teacher may take without leave to write. Judged by what reaches the server."""

import pytest

import byrote
from byrote.errors import Stop
from tests.site import Site
from tests.teaching import Teacher

OTHER_LINKS = "<a href=/a>Home</a> <a href=/b>Help</a> <a href=/c>About</a>"
RECORD = "<input name=a value=Ines><input name=b value=Marlow><input name=c value=Leeds>"
WRITES = {
    "by its wording": ("<a href=/x>Approve</a>", "Approve"),
    "by its address": ('<a href="/x?action=delete&id=4">Bin</a>', "Bin"),
    "by a token": (f'{OTHER_LINKS} <a href="/x?id=4&csrf=a81f">Flag</a>', "Flag"),
    "by its method": ("<button onclick=\"fetch('/x', {method: 'DELETE'})\">Bin</button>", "Bin"),
    "a form sent by GET": ("<form action=/x><input name=a value=1><button>Update</button></form>", "Update"),
    "a record's form": (f"<form method=post action=/x>{RECORD}<button>Go</button></form>", "Go"),
    "any other submit": ("<form method=post action=/x><input name=a><button>OK</button></form>", "OK"),
    "a mutation": (
        "<a href=# onclick=\"fetch('/x', {method: 'POST', body: JSON.stringify({query: 'mutation {a}'})})\">"
        "Star</a>",
        "Star",
    ),
}
READS = {
    "a posted search": ("<form method=post action=/x><input name=a><button>Find</button></form>", "Find"),
    "a report": (
        "<title>Report</title><form method=post action=/x><button>Continue</button></form>",
        "Continue",
    ),
    "a link to a form": ('<a href="/x?action=edit&id=4">Edit</a>', "Edit"),
    "a link that posts": (
        "<form method=post action=/x></form><a href=# onclick=document.forms[0].submit()>2</a>",
        "2",
    ),
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with byrote.Workspace(tmp_path_factory.mktemp("effects")) as workspace:
        yield workspace


@pytest.mark.parametrize("case", WRITES)
def test_a_write_is_refused_and_nothing_is_sent(shared, case):
    page, name = WRITES[case]
    with Site({"/": page, "/x": "Done"}) as site, shared.drive(site.url()) as drive:
        with pytest.raises(Stop, match=r"This would write: .*--allow-writes"):
            Teacher(drive).click(name)
        assert site.to("/x") == []


@pytest.mark.parametrize("case", READS)
def test_a_read_goes_through(shared, case):
    page, name = READS[case]
    with Site({"/": page, "/x": "Done"}) as site, shared.drive(site.url()) as drive:
        Teacher(drive).click(name)
        assert len(site.to("/x")) == 1


def test_the_teacher_can_say_that_a_submit_only_reads(shared):
    with Site({"/": WRITES["any other submit"][0], "/x": "Done"}) as site, shared.drive(site.url()) as drive:
        Teacher(drive).click("OK", effect="read")
        assert len(site.to("/x")) == 1
