from datetime import date, datetime
from decimal import Decimal

import pytest
from babel.numbers import format_currency
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from byrote.capability.values import (
    Formats,
    absent_like,
    date_pattern,
    enter_value,
    identity_form,
    learn_formats,
    means,
    parse_input,
    read_value,
    value_span,
)
from byrote.errors import Stop, UsageError

UNKNOWN = Formats()
GERMAN = Formats(decimal=",", date="dd.MM.yyyy")
AMERICAN = Formats(decimal=".", date="MM/dd/yyyy", credit="negative")
KINDS = ["string", "integer", "decimal", "money", "date", "boolean"]
seeded = settings(derandomize=True, deadline=None, max_examples=200)


@pytest.mark.parametrize(
    "text",
    [
        *("-$1,045.10", "$-1,045.10", "(1,045.10)", "($1,045.10)", "$(1,045.10)", "1045.10-", "<1,045.10>"),
        *("−1.045,10 €", "-1\u00a0045,10\u00a0€", "CHF-1’045.10", "-USD 1,045.10", "(1,045.10 USD)"),
        *("Balance: (1,045.10)", "Balance -1045.10", "Change (-1,045.10)", "1.045,10- EUR", "- R 1 045.10"),
        *("1045.10 -", "1045.10-EUR", "(1 045,10 $US)", "1045.10- overdue", "-Rs.1,045.10"),
    ],
)
def test_negative_amounts(text):
    assert read_value("money", text, UNKNOWN) == "-1045.10"


@pytest.mark.parametrize(
    ("kind", "text", "formats", "value"),
    [
        ("money", "₹12,34,567.80", UNKNOWN, "1234567.80"),
        ("money", "$1,234", UNKNOWN, "1234"),
        ("money", "1.234", GERMAN, "1234"),
        ("money", "45,- €", UNKNOWN, "45"),
        ("money", "45.10 CR", AMERICAN, "-45.10"),
        ("money", "45.10DR", AMERICAN, "45.10"),
        ("money", "Cr 45.10", Formats(credit="positive"), "45.10"),
        ("money", "45.10 CAD", UNKNOWN, "45.10"),
        ("money", "45.10 - paid", UNKNOWN, "45.10"),
        ("money", "-0.00", UNKNOWN, "0.00"),
        ("money", "You owe $.50.", UNKNOWN, "0.50"),
        ("decimal", "0,125", UNKNOWN, "0.125"),
        ("decimal", "-" + "1234567890" * 4 + ".5", UNKNOWN, "-" + "1234567890" * 4 + ".5"),
        ("integer", "On hand: 861", UNKNOWN, 861),
        ("integer", "Open orders (3)", UNKNOWN, 3),
        ("integer", "30-day terms", UNKNOWN, 30),
        ("integer", "1,204 units", AMERICAN, 1204),
        ("integer", "12.00", UNKNOWN, 12),
        ("date", "01/02/2024", AMERICAN, "2024-01-02"),
        ("date", "1.2.2024 14:30", GERMAN, "2024-02-01"),
        ("date", "Due 25/12/2024", UNKNOWN, "2024-12-25"),
        ("date", "2024-01-02T23:10:00-05:00", GERMAN, "2024-01-02"),
        ("date", "Tuesday, January 2nd, 2024 at 3:15 PM", GERMAN, "2024-01-02"),
        ("date", "2 Jan 2024 10:30", UNKNOWN, "2024-01-02"),
        ("date", "2. März 2024", UNKNOWN, "2024-03-02"),
        ("date", "15-JAN-24", Formats(date="dd-MMM-yy"), "2024-01-15"),
        ("date", "20240102", UNKNOWN, "2024-01-02"),
        ("boolean", "Active: No", UNKNOWN, False),
        ("string", " a\u00a0 b\n", UNKNOWN, "a b"),
        ("string", " ", UNKNOWN, ""),
    ],
)
def test_reading(kind, text, formats, value):
    assert read_value(kind, text, formats) == value


@pytest.mark.parametrize(
    ("kind", "text", "formats", "code", "advice"),
    [
        *[
            ("money", text, UNKNOWN, "BAD_VALUE", "")
            for text in (
                "",
                "\u00a0",
                "1.2k",
                "$3 million",
                "3 of 4",
                "1,23,4",
                "<5",
                "-5 CR",
                "1e5",
            )
        ],
        ("integer", "12.50", UNKNOWN, "BAD_VALUE", "decimal"),
        ("integer", "99+", UNKNOWN, "BAD_VALUE", "string"),
        *[
            ("money", text, UNKNOWN, "AMBIGUOUS_VALUE", "negative")
            for text in ("-Lek 5", "(5 Lek)", "5 Lek-")
        ],
        ("money", "Fee - 5.00", UNKNOWN, "AMBIGUOUS_VALUE", "negative"),
        ("money", "Savings ($5.00)", UNKNOWN, "AMBIGUOUS_VALUE", "negative"),
        ("money", "1.234", UNKNOWN, "AMBIGUOUS_VALUE", "formats.decimal"),
        ("money", "1,234 €", UNKNOWN, "AMBIGUOUS_VALUE", "formats.decimal"),
        ("money", "45.10 CR", UNKNOWN, "AMBIGUOUS_VALUE", "formats.credit"),
        ("money", "45.10", GERMAN, "BAD_VALUE", "formats.decimal"),
        ("date", "01/02/2024", UNKNOWN, "AMBIGUOUS_VALUE", "formats.date"),
        ("date", "01.02.2024", AMERICAN, "AMBIGUOUS_VALUE", "formats.date"),
        ("date", "25/12/2024", AMERICAN, "BAD_VALUE", "formats.date"),
        ("date", "2024-02-30", UNKNOWN, "BAD_VALUE", ""),
        ("date", "2024-01-02 to 2024-01-03", UNKNOWN, "BAD_VALUE", ""),
        ("boolean", "", UNKNOWN, "BAD_VALUE", ""),
    ],
)
def test_refusals(kind, text, formats, code, advice):
    with pytest.raises(Stop) as stop:
        read_value(kind, text, formats)
    assert stop.value.code == code
    assert advice in stop.value.message


@pytest.mark.parametrize(
    ("kind", "raw", "canonical"),
    [
        ("money", "1,200.50", "1200.50"),
        ("money", "$10", "10"),
        ("money", 10.1, "10.1"),
        ("decimal", "1.234", "1.234"),
        ("decimal", Decimal("1E+3"), "1000"),
        ("integer", 7.0, "7"),
        ("money", 9999999999999.99, "9999999999999.99"),
        ("date", datetime(2024, 1, 2), "2024-01-02"),
        ("date", "2 Jan 2024", "2024-01-02"),
        ("boolean", "Yes", "true"),
        ("boolean", False, "false"),
        ("string", " 007\n", " 007\n"),
        ("string", 1001, "1001"),
    ],
)
def test_inputs(kind, raw, canonical):
    assert parse_input(kind, raw) == canonical


@pytest.mark.parametrize(
    ("kind", "raw"),
    [
        *[("string", raw) for raw in (None, " ", "a\x00", "\x1b[0m", "x" * 10_001, True, 1.5, ["a"])],
        *[("money", raw) for raw in ("1,200", "1.200", "NaN", float("inf"), "about 5", "5 EUR", True, "5%")],
        *[("money", raw) for raw in (0.1 + 0.2, 100 * 1.1, float("400000000000000.01"))],
        ("decimal", Decimal("1E+999999")),
        ("integer", "1.5"),
        ("date", "01/02/2024"),
        ("boolean", 2),
    ],
)
def test_bad_inputs(kind, raw):
    with pytest.raises(UsageError) as error:
        parse_input(kind, raw)
    assert error.value.code == "BAD_INPUT"


def test_identity_ignores_only_trailing_zeros():
    assert {identity_form("money", text) for text in ("10", "10.0", "10.00")} == {"10"}
    assert identity_form("money", "100") == "100"
    assert identity_form("string", "1.10") == "1.10"


def test_span_holds_sign_and_currency():
    text = "Balance: -$45.10 (today)"
    assert text[slice(*value_span("money", text))] == "-$45.10"
    assert value_span("integer", "QTY 5") == (4, 5)
    assert value_span("integer", "3 of 4") is None


def test_means_needs_the_whole_text():
    assert means("money", "10", "$10.00", UNKNOWN)
    assert means("string", "Ann Lee", " ANN  lee", UNKNOWN)
    assert means("date", "2024-01-02", "1/2/2024 12:00 AM", AMERICAN)
    assert not means("money", "10", "Fee 10.00", UNKNOWN)
    assert not means("money", "10", "-10.00", UNKNOWN)
    assert not means("decimal", "1.234", "1.234", GERMAN)
    assert not means("date", "2024-02-01", "01/02/2024", AMERICAN)


def test_learning_formats():
    noise = [
        "192.168.100.200",
        "Version: 3.12",
        "Ledger 4.8",
        "555.123.4567",
        "1.234",
        "01/02/2024",
        "1.2.13",
    ]
    assert learn_formats(noise, UNKNOWN) == UNKNOWN
    assert learn_formats([*noise, "1.234,50 €", "25.12.2024"], UNKNOWN) == GERMAN
    assert learn_formats(["45.10", "45,10", "25/12/2024", "12/25/2024"], UNKNOWN) == UNKNOWN
    assert learn_formats(["45.10", "12/25/2024"], GERMAN) == GERMAN


@pytest.mark.parametrize(
    ("canonical", "typed", "pattern"),
    [
        ("2024-02-01", "01/02/2024", "dd/MM/yyyy"),
        ("2024-01-25", "1/25/24", "M/d/yy"),
        ("2024-01-15", "15-JAN-2024", "dd-MMM-yyyy"),
        ("2024-01-15", "20240115", "yyyyMMdd"),
        ("2024-01-01", "01/01/2024", None),
        ("2024-01-01", "02/03/2024", None),
    ],
)
def test_date_pattern(canonical, typed, pattern):
    assert date_pattern(canonical, typed) == pattern


def test_date_patterns_that_would_lose_the_day_are_refused():
    with pytest.raises(ValidationError):
        Formats(date="mm/dd/yyyy")
    with pytest.raises(Stop):
        enter_value("date", "1920-01-02", Formats(date="dd/MM/yy"))


def test_absent_values_keep_their_shape():
    assert absent_like("string", "C1007") == "C9873"
    assert absent_like("string", "C9873") == "C9768"
    assert absent_like("integer", "7") == "98736"
    assert absent_like("string", "Ann Lee") == "Zqx Jvk"
    assert absent_like("string", "ann1@example.com") == "zqxjvk@example.com"
    for kind, example in (("date", "2024-01-02"), ("money", "5.00"), ("boolean", "true")):
        assert parse_input(kind, absent_like(kind, example)) != example


@seeded
@given(
    st.decimals(-(10**8), 10**8, places=2).filter(bool),
    st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "nl_NL", "sv_SE", "pt_BR"]),
    st.sampled_from(["USD", "EUR", "CHF", "INR"]),
    st.sampled_from(["standard", "accounting"]),
)
def test_amounts_in_any_locale_are_read_exactly(amount, locale, currency, style):
    text = format_currency(amount, currency, locale=locale, format_type=style)
    assert read_value("money", text, UNKNOWN) == str(amount)


@seeded
@given(
    st.dates(date(1900, 1, 1), date(2100, 1, 1)),
    st.sampled_from(["dd/MM/yyyy", "M/d/yyyy", "yyyyMMdd", "ddMMyyyy", "d MMM yyyy", "MMMM d, yyyy"]),
)
def test_an_entered_date_reads_back(day, pattern):
    formats = Formats(date=pattern)
    assert read_value("date", enter_value("date", day.isoformat(), formats), formats) == day.isoformat()


@seeded
@given(st.sampled_from(KINDS), st.text("0123456789.,-/()$ CRJan:٣²") | st.text())
def test_any_text_gives_a_value_or_a_typed_error(kind, text):
    assert means(kind, "1", text, AMERICAN) in (True, False)
    Formats.model_validate(learn_formats([text], UNKNOWN).model_dump())
    try:
        canonical = parse_input(kind, text)
    except UsageError:
        return
    assert means(kind, canonical, enter_value(kind, canonical, GERMAN), GERMAN)
