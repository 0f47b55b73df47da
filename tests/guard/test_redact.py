import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byrote.guard.redact import Redactor

ENCODINGS = [
    str,
    str.upper,
    quote,
    quote_plus,
    lambda text: quote(quote(text)),
    html.escape,
    lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    lambda text: json.dumps(text)[1:-1],
    lambda text: base64.b64encode(text.encode()).decode(),
    lambda text: base64.urlsafe_b64encode(text.encode()).decode(),
]


def knowing(**secrets):
    redactor = Redactor()
    for name, value in secrets.items():
        redactor.add_secret(name, value)
    return redactor


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text("abZ19 &<'\"/+%é€😀\\?", min_size=4, max_size=16), st.sampled_from(ENCODINGS))
def test_a_secret_is_hidden_in_every_encoding(middle, encode):
    secret = f"p{middle}w"
    assert knowing(pw=secret).secrets(f"q={encode(secret)};") == "q={pw};"


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_secret_is_hidden_inside_a_basic_auth_header(user):
    header = base64.b64encode(f"{user}:correct horse".encode()).decode()
    assert len(knowing(pw="correct horse").secrets(header).replace("{pw}", "")) <= 9


def test_short_overlapping_and_self_named_secrets():
    assert knowing(pin="42").secrets("42 of 1420") == "{pin} of 1420"
    assert knowing(a="abc4ef", b="4efghi", c="bc4e").secrets("abc4efghi") == "{a}{b}"
    assert knowing(password="password").secrets("Password: password") == "Password: {password}"
    assert knowing(otp="otpauth://totp/x?secret=JBSWY3DPEHPK3PXP").secrets("jbswy3dpehpk3pxp") == "{otp}"
    assert knowing(empty="").secrets("text") == "text"


def test_a_word_is_hidden_only_where_it_could_be_the_secret():
    assert knowing(user="clerk").secrets("Clerk, clerkship") == "{user}, clerkship"
    assert knowing(pw="admin").secrets("Admin /admin/?pwd=admin") == "Admin /admin/?pwd={pw}"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("4111 1111 1111 1111", "••••1111"),
        ("3782-822463-10005", "••••0005"),
        ("card=4111111111111111&", "card=••••1111&"),
        ("DE89 3704 0044 0532 0130 00", "••••3000"),
        ("GB82WEST12345698765432", "••••5432"),
        ("SSN 078-05-1120.", "SSN ••••1120."),
        ("QQ 12 34 56 C", "••••456C"),
        ("ACC000123456789", "ACC••••6789"),
    ],
)
def test_private_numbers_are_masked_in_evidence_only(text, masked):
    assert Redactor().private(text) == masked
    assert Redactor().secrets(text) == text


@pytest.mark.parametrize(
    "text", ["2024-01-02 10:30", "$1,045.10", "C1007", "1001 1002 1003 1005", "0.123456789"]
)
def test_ordinary_numbers_stay(text):
    assert Redactor().private(text) == text


def test_sensitive_values_belong_to_one_run():
    shared = knowing(pw="hunter22")
    run = knowing(pw="hunter22")
    run.add_sensitive("1001")
    data = {"id": 1001, "rows": [["10011", "id%3D1001", "hunter22"]], "n": 3, "ok": True, "none": None}
    assert run.tree(data) == data | {"id": "••••", "rows": [["10011", "id%3D••••", "{pw}"]]}
    assert shared.private("1001") == "1001"
