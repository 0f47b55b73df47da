from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byrote.capability.files import as_yaml, parse
from byrote.capability.schema import Capability
from byrote.errors import UsageError

SMALLEST = """\
format: 1
name: phone
version: 1
app: office
outputs:
  phone: {type: string}
steps:
- do: read
  output: phone
  target: {role: text, label: Phone}
provenance: {taught_by: drive, taught_on: 2027-01-02}
"""


def load(text):
    return parse(Capability, text if isinstance(text, bytes) else text.encode(), Path("v1.yaml"))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(min_size=1) | st.sampled_from(["no", "010", "null", "~", "1e3", "2024-01-01", "a: b", " x "]))
def test_any_wording_survives_saving(label):
    data = load(SMALLEST).model_dump()
    data["steps"][0]["target"]["label"] = label
    capability = Capability.model_validate(data)
    assert load(as_yaml(capability)) == capability


@pytest.mark.parametrize("label", ["no", "010", "1.50", "On"])
def test_unquoted_wording_stays_text(label):
    assert load(SMALLEST.replace("Phone", label)).steps[0].target.label == label


@pytest.mark.parametrize(
    "saved", [SMALLEST.replace("\n", "\r\n").encode("utf-8-sig"), SMALLEST.encode("utf-16")]
)
def test_a_file_saved_on_windows_reads_the_same(saved):
    assert load(saved) == load(SMALLEST)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SMALLEST.replace("label", "lable"), "lable"),
        (SMALLEST + "name: other\n", "twice"),
        (SMALLEST.replace("format: 1", "format: 2"), "newer byrote"),
        (SMALLEST.replace("output: phone", "output: fax"), "not an output"),
        (SMALLEST + "start: http://elsewhere.example/\n", "relative"),
        (SMALLEST + "description: &a [*a]\n", "alias"),
        (SMALLEST + "description: " + "[" * 100_000, "nest"),
        (SMALLEST + "#" * 1_000_001, "bytes"),
        (SMALLEST.replace("  output", "\toutput"), "line 9"),
        ("", "the file"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(UsageError, match=cause):
        load(text)
