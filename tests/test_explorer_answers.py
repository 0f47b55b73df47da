import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byrote.errors import UsageError
from byrote.teach.explore.answers import Expected


@pytest.mark.parametrize("text", ["$5", "360.33", "1,045.10", "(45.10)", "45.10-", "-$45.10", "1.234,50 €"])
def test_an_amount_is_money(text):
    assert Expected.of("x", text).type == "money"


@pytest.mark.parametrize("text", ["555-0107", "861", "1.2.10", "28.06.24", "3.141", "A10.50", "Open"])
def test_anything_else_is_a_string(text):
    assert Expected.of("x", text).type == "string"


@settings(derandomize=True, max_examples=50)
@given(st.decimals(-(10**9), 10**9, places=2))
def test_any_figure_with_two_decimals_is_money_unless_a_type_is_given(amount):
    assert Expected.of("x", f"{amount:,}").type == "money"
    assert Expected.of("x:string", f"{amount:,}").type == "string"


@pytest.mark.parametrize(("key", "text"), [("x:colour", "red"), ("x", " "), ("no good", "1")])
def test_a_bad_expectation_is_refused(key, text):
    with pytest.raises(UsageError):
        Expected.of(key, text)
