"""Slips of form are mended; values are never guessed."""

import json
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from byrote.errors import UsageError
from byrote.harness import Counts
from byrote.harness.arguments import parse


class Inner(BaseModel):
    ref: str


class Arguments(BaseModel):
    text: str | None = None
    count: int = 0
    rate: float = 0
    sure: bool = False
    refs: list[str] = []
    inner: Inner | None = None
    kind: Literal["read", "write"] = "read"


@pytest.mark.parametrize(
    ("sent", "meant", "coercions"),
    [
        ("", {}, 0),
        ('{"text": "007", "rate": 2}', {"text": "007", "rate": 2.0}, 0),
        ('{"text": "[1]"}', {"text": "[1]"}, 0),
        ('{"text": 10.50}', {"text": "10.50"}, 1),
        ('{"count": "3", "rate": "1.5", "sure": "true"}', {"count": 3, "rate": 1.5, "sure": True}, 3),
        ('{"count": 3.0}', {"count": 3}, 1),
        ('{"refs": "[\\"a\\", 2]"}', {"refs": ["a", "2"]}, 2),
        ('{"inner": {"ref": 12}}', {"inner": {"ref": "12"}}, 1),
        ('"{\\"count\\": 1}"', {"count": 1}, 1),
        ('{"refs": ["a,]", "é",],}', {"refs": ["a,]", "é"]}, 0),
    ],
)
def test_slips_are_mended_and_counted(sent, meant, coercions):
    counts = Counts()
    assert parse(sent, Arguments, counts).model_dump(exclude_unset=True) == meant
    assert counts.coercions == coercions


@pytest.mark.parametrize(
    "sent",
    [
        '{"count": 3.5}',
        '{"count": true}',
        '{"count": "1,000"}',
        '{"text": 1,000}',
        '{"text": }',
        '{"text": "a}',
        '{"text": ["a"]}',
        '{"refs": "[\\"a\\""}',
        '{"kind": "wrote"}',
        '{"count": 1}{"count": 2}',
        "[]",
        "click it",
    ],
)
def test_anything_doubtful_is_refused(sent):
    with pytest.raises(UsageError):
        parse(sent, Arguments, Counts())


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text(max_size=12), st.integers())
def test_no_truncation_is_accepted_and_no_repair_changes_a_value(text, count):
    whole = json.dumps({"inner": {"ref": text}, "refs": [text], "count": count}, ensure_ascii=False)
    for end in range(1, len(whole)):
        with pytest.raises(UsageError):
            parse(whole[:end], Arguments, Counts())
    meant = parse(whole, Arguments, Counts())
    assert parse(f"```json\n{whole}\n```", Arguments, Counts()) == meant
    try:
        mended = parse(whole[:-1] + ",}", Arguments, Counts())
    except UsageError:
        return
    assert mended == meant


def test_a_pattern_that_python_cannot_read_is_left_to_the_tool():
    schema = {"properties": {"name": {"type": "string", "pattern": r"^\p{L}+$"}}}
    assert parse({"name": "Zoë"}, schema, Counts()) == {"name": "Zoë"}
    with pytest.raises(UsageError, match="dry_run"):
        parse({"name": "Zoë", "dry_run": True}, schema, Counts())
