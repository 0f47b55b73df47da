"""Files as people save them give the same inputs as clean ones, or an error that names the cause."""

import csv
import io
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byrote.batch.output import write_results
from byrote.batch.rows import read_rows
from byrote.batch.sheet import Sheet
from byrote.capability.formats import Formats
from byrote.capability.schema import Capability
from byrote.errors import UsageError

PAY = Capability.model_validate(
    {
        "format": 1,
        "name": "pay",
        "version": 1,
        "app": "office",
        "inputs": {"member_id": {"type": "string"}, "amount": {"type": "money"}, "due": {"type": "date"}},
        "steps": [{"do": "click", "target": {"role": "button", "name": "Pay"}}],
        "provenance": {"taught_by": "drive", "taught_on": "2027-01-02"},
    }
)
CLEAN = "member_id,amount,due\n0012,1234.50,2024-02-01\nÉ-7,-5.25,2024-02-13\n"
INPUTS = [
    {"member_id": "0012", "amount": "1234.50", "due": "2024-02-01"},
    {"member_id": "É-7", "amount": "-5.25", "due": "2024-02-13"},
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="rows.csv", **formats):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_rows(path, PAY, {}, Formats(**formats), lambda _: None)[1]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", " , "),
        "Payments, February\n,,\n" + CLEAN.replace("\n", "\n\n") + ",,\n",
        "sep=;\nMember ID;AMOUNT;Due\n0012;1.234,50;01.02.2024\nÉ-7;-5,25;13.02.2024\n",
        'due,note,member_id,amount,\n2/1/2024,"a, b",="0012","$1,234.50",\n2/13/2024,,É-7,(5.25),\n',
        '{"member_id": "0012", "amount": 1234.50, "due": "2024-02-01"}\n\n'
        '{"due": "13 Feb 2024", "amount": "-5.25", "member_id": "É-7"}',
    ],
)
def test_every_saved_form_reads_alike(read, content):
    assert read(content) == INPUTS


def test_a_workbook_keeps_its_zeros_and_dates(read):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes only"])
    tab = book.create_sheet("Payments")
    for row in (
        ["February"],
        [],
        ["Member ID", "Amount", "Due"],
        [12, 0.1 + 0.2, datetime(2024, 2, 1)],
        [1001.0, 5, "2024-02-13"],
    ):
        tab.append(row)
    tab["A4"].number_format = "0000"
    book.save(saved)
    assert read(saved.getvalue(), "rows.xlsx") == [
        {"member_id": "0012", "amount": "0.3", "due": "2024-02-01"},
        {"member_id": "1001", "amount": "5", "due": "2024-02-13"},
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,5,01/02/2024", r"line 2: due .* --date-format"),
        ("1,1.234,2024-02-01", r"line 2: amount .* --decimal"),
        ("1,5,2024-02-01\n2,,2024-02-01\n3,five,2024-02-01", r"line 3: .*blank[\s\S]*line 4"),
        ("1,1,234.50,2024-02-01", "line 2 has more cells"),
        ("1.23457E+11,5,2024-02-01", "spoiled"),
        ('"1,5,2024-02-01\n2,5,2024-02-01', "quotation marks"),
        ("1,5 or so,2024-02-01", "line 2: amount"),
    ],
)
def test_a_doubtful_row_is_named(read, rows, cause):
    with pytest.raises(UsageError, match=cause):
        read(f"member_id,amount,due\n{rows}\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("id,amount,due\n1,2,3", "no column for member_id"),
        ("due,amount,member_id,Due\n", "twice"),
    ],
)
def test_a_doubtful_file_is_refused(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(content)


def test_an_option_settles_what_the_values_do_not(read):
    rows = read("member_id;amount;due\n1;1.234;01/02/2024\n", decimal=",", date="dd/MM/yyyy")
    assert rows == [{"member_id": "1", "amount": "1234", "due": "2024-02-01"}]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text('ab,;"\té 0', min_size=1).filter(str.strip), st.sampled_from(",;\t|"))
def test_any_text_survives_any_delimiter(tmp_path_factory, member, delimiter):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([list(PAY.inputs), [member, "5", "2024-02-01"]])
    assert read_rows(path, PAY, {}, Formats(), lambda _: None)[1][0]["member_id"] == member.strip()


def test_only_a_formula_is_quoted_and_a_clashing_name_gets_out(tmp_path):
    cells = ["=1+1", "@SUM(A1)", "+1 555-0100", "-2+3", "-45.10", "-", "plain"]
    sheet = Sheet(["status"], [(2, [cell]) for cell in cells], ";")
    write_results(tmp_path / "out.csv", sheet, ["status", "note"], [["success", cell] for cell in cells])
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines(), delimiter=";")
    assert header == ["status", "status_out", "note"]
    assert [row[0] for row in rows] == [row[2] for row in rows] == [f"'{c}" for c in cells[:4]] + cells[4:]
    write_results(tmp_path / "out.xlsx", sheet, [], [[]] * len(cells))
    first = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (first.value, first.data_type) == ("=1+1", "s")
