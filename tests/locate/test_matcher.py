"""Properties of describing a control and finding it again."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from byrote.locate.describe import describe
from byrote.locate.example import Example
from byrote.locate.find import find
from byrote.locate.target import Found, Missing
from byrote.locate.template import Context
from byrote.screen.raw import Document, Snapshot
from byrote.screen.tree import Screen

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
LABELS = ["Amount", "Other amount", "Fee amount", "Memo", "City", "From account", "To account", "Account"]
labels = st.lists(st.sampled_from(LABELS), min_size=2, unique=True)
HANDLES = itertools.count()


def element(tag, *children, **attrs):
    return tag, attrs, next(HANDLES), list(children)


def screen(*children):
    url = "http://app.test/home"
    return Screen(Snapshot((Document(1, "", url, url, "", 200, element("body", *children)),)))


def field(label, name=None, **attrs):
    return element(
        "p", element("label", label, element("input", name=name or label.replace(" ", "_"), **attrs))
    )


def form(*children):
    return screen(element("form", *children, action="save"))


def button(text, **attrs):
    return element("input", type="submit", value=text, **attrs)


def link(text, href):
    return element("p", element("a", text, href=href))


def taught(page, name, about_record=False):
    node = next(node for node in page.pages[0].controls if node.name == name)
    return describe(node, page, Example(Context(), about_record))


def name_found(target, page, writes=False):
    found = find(target, page, Context(), writes)
    return found.node.name if isinstance(found, Found) else None


@quick
@given(labels, labels, st.text("abcxyz", min_size=4, max_size=8))
def test_a_field_is_found_among_any_others_or_not_at_all(before, after, fresh_id):
    target = taught(form(*(field(label, id=f"{fresh_id}-{label}") for label in before)), before[0])
    assert name_found(target, form(*map(field, after))) == (before[0] if before[0] in after else None)
    assert len(target.unlike) <= 6


@quick
@given(labels, st.randoms(use_true_random=False))
def test_numbered_field_names_never_lead_to_a_neighbour(before, random):
    def numbered(names):
        return form(*(field(label, f"f{number}") for number, label in enumerate(names)))

    wanted = random.choice(before)
    target = taught(numbered(before), wanted)
    assert name_found(target, numbered(random.sample(before, len(before)))) == wanted
    assert name_found(target, numbered([label for label in before if label != wanted])) is None


@quick
@given(
    st.sampled_from(
        ["Submit all", "Reset", "Cancel", "Delete", "Submit as draft", "Submit and close", "Reject"]
    ),
    st.booleans(),
    st.booleans(),
)
def test_a_button_that_does_something_else_never_stands_in(other, same_code, writes):
    attrs = {"name": "go", "id": "go"} if same_code else {}
    target = taught(form(field("Memo"), button("Submit", **attrs)), "Submit")
    assert name_found(target, form(field("Memo"), button(other, **attrs)), writes) is None


def test_a_write_button_whose_wording_is_the_command_cannot_be_renamed():
    target = taught(form(button("Pay", name="action")), "Pay")
    assert name_found(target, form(button("Schedule", name="action")), writes=True) is None


def test_two_labels_that_have_changed_places_stop_the_run():
    target = taught(form(field("Debit", "dr"), field("Credit", "cr")), "Debit")
    found = find(target, form(field("Credit", "dr"), field("Debit", "cr")), Context())
    assert isinstance(found, Missing)


def test_an_address_that_fits_other_links_too_cannot_vouch_for_a_new_name():
    tabs = [link("Loans", "view?tab=1"), link("Cards", "view?tab=2")]
    target = taught(screen(*tabs), "Loans", about_record=True)
    assert name_found(target, screen(*reversed(tabs))) == "Loans"
    assert name_found(target, screen(tabs[1])) is None


def test_a_renamed_link_must_lead_to_exactly_the_same_place():
    target = taught(screen(link("Orders", "orders")), "Orders")
    near = link("Archive", "orders?archived=yes"), link("Partner", "//elsewhere.test/orders")
    assert name_found(target, screen(*near, link("Sales", "/orders/"))) == "Sales"
    assert name_found(target, screen(*near)) is None


def test_an_identifier_keeps_its_shape_under_a_label_that_means_the_same():
    def receipt(*lines):
        return screen(*(element("dl", element("dt", label), element("dd", text)) for label, text in lines))

    def described(page):
        return describe(page.nodes[1], page, Example(Context()), around="")

    target = described(receipt(("Reference", "R100")))
    assert name_found(target, receipt(("Ref #", "R200"))) == "R200"
    assert name_found(target, receipt(("Confirmation no.", "R200"))) == "R200"
    for line in (("Ref #", "77-1"), ("Batch reference", "R200"), ("Batch no.", "R200")):
        assert name_found(target, receipt(line)) is None
    both = described(receipt(("Reference", "R100"), ("Confirmation", "C100")))
    assert name_found(both, receipt(("Confirmation", "C200"))) is None


def test_a_password_never_goes_to_another_kind_of_field():
    target = taught(form(field("PIN", "pin", type="password")), "PIN")
    assert name_found(target, form(field("PIN", "hint"))) is None
