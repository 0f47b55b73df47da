"""Properties of the shapes of addresses."""

from urllib.parse import quote

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from byrote.locate.links import address, likeness, shape_of
from byrote.locate.template import Binding, Context
from byrote.screen.words import has_digit

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)
BASE = "http://app.test/office/"
keys = st.text("abcXYZ0189é&+%#{} .@-", min_size=1, max_size=8).map(lambda text: f"k{text.strip()}7")
places = st.sampled_from(["member?no={}&tab=main", "members/{}/edit", "#/people/{}", "/office/a.php?id={}"])


def keyed(key, base=BASE):
    return Context({"key": Binding.of(key)}, base)


def address_for(place, key, base=BASE):
    return address(place.format(quote(key, safe="")), base, base)


@quick
@given(places, keys, keys)
def test_a_shape_fits_the_asked_record_on_any_host_and_no_other_record(place, example, asked):
    assume(not Binding.of(example).means(asked))
    shape = shape_of(address_for(place, example), keyed(example), has_digit)
    elsewhere = "https://south.test/office/"
    assert "{key}" in shape
    assert "app.test" not in shape
    assert likeness(shape, address_for(place, asked, elsewhere), keyed(asked, elsewhere)) == "same"
    for other in (example, asked + "1"):
        assert likeness(shape, address_for(place, other), keyed(asked)) == "sibling"


@quick
@given(st.text("ab1/?&=#%{}*:;[]. é", max_size=20))
def test_any_address_fits_its_own_shape(reference):
    found = address(reference, BASE, BASE)
    assert likeness(shape_of(found, Context(), has_digit), found, Context()) == "same"


def test_a_token_is_never_kept():
    assert shape_of(address("out?csrf=abc", BASE, BASE), Context(), lambda _: False) == "out?csrf=*"
