"""Write a batch's results beside its rows, in a form that no spreadsheet will run."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain
from pathlib import Path

from byrote.batch.sheet import Sheet, text_of
from byrote.guard.private import write_private

_FORMULA = re.compile(r"\s*[=+@-]\s*\S|[\t\r]")
_NUMBER = re.compile(r"[-+][$€£]?\d[\d.,]*%?")


def write_results(path: Path, sheet: Sheet, added: list[str], results: Iterable[list[object]]) -> None:
    """`added` names the columns that follow the input's. The format follows the file's ending."""
    header = list(sheet.header)
    for name in added:
        while name.casefold() in (taken.strip().casefold() for taken in header):
            name += "_out"
        header.append(name)
    rows: Iterator[Sequence[object]] = (
        [*cells, *result] for (_, cells), result in zip(sheet.rows, results, strict=True)
    )
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        lines = (
            json.dumps(dict(zip(header, row, strict=True)), default=_as_json, ensure_ascii=False)
            for row in rows
        )
        content = "".join(f"{line}\n" for line in lines).encode()
    elif path.suffix.lower() == ".xlsx":
        content = _workbook(header, rows)
    else:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=sheet.delimiter)
        writer.writerows([_inert(_text(cell)) for cell in row] for row in chain([header], rows))
        content = text.getvalue().encode("utf-8-sig" if sheet.needs_mark else "utf-8")
    write_private(path, content)


def _as_json(cell: object) -> object:
    return int(cell) if isinstance(cell, Decimal) and cell.as_tuple().exponent == 0 else text_of(cell)


def _text(cell: object) -> str:
    return (
        ""
        if cell is None
        else json.dumps(cell, ensure_ascii=False)
        if isinstance(cell, list)
        else text_of(cell)
    )


def _inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text.strip()) else text


def _workbook(header: list[str], rows: Iterator[Sequence[object]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    tab = book.create_sheet("Results")
    for row in chain([header], rows):
        cells = [WriteOnlyCell(tab, ILLEGAL_CHARACTERS_RE.sub("", _text(cell))) for cell in row]
        for cell in cells:
            cell.data_type = "s"  # or text that starts with = would be stored as a formula
        tab.append(cells)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
