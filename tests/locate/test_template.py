"""Text with holes."""

from hypothesis import given, settings
from hypothesis import strategies as st

from byrote.locate.template import Binding, Context, anyones, escape, names_in, pick

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
TEXTS = st.text("ab1 {}*#.(\\$é-", max_size=12).map(lambda text: " ".join(text.split()))
KEYS = TEXTS.filter(bool)


def context(key):
    return Context({"key": Binding.of(key)})


@seeded
@given(TEXTS, KEYS)
def test_escaped_text_and_filled_values_stay_text(text, key):
    assert names_in(escape(text)) == ()
    assert context(key).fill(escape(text) + "{key}") == text + key
    assert context(key).matches(escape(text), text)


@seeded
@given(TEXTS, KEYS, TEXTS)
def test_generalised_text_gives_itself_back(before, key, after):
    text = f"{before} {key} {after}".strip()
    template = context(key).generalise(text)
    assert names_in(template) == ("key",)
    assert context(key).fill(template) == text
    assert context(key).matches(template, text)
    assert Context().matches(anyones(template), text)


@seeded
@given(st.text("ab10", min_size=1, max_size=4), st.sampled_from("a01"), st.sampled_from(["", ".", "-"]))
def test_a_key_never_matches_a_longer_one(key, extra, joint):
    for template in ("{key}", "No. {key}", "{*} {key} {*}"):
        lead = "" if template == "{key}" else "No. "
        assert context(key).matches(template, lead + key.upper())
        assert not context(key).matches(template, lead + key + joint + extra)
        assert not context(key).matches(template, lead + extra + joint + key)


@seeded
@given(KEYS)
def test_a_value_is_picked_whole(value):
    assert pick("{*} owes {value} today", f"Ann Lee owes {value} today") == value
