"""A CSV, xlsx or JSON Lines file as a header and rows, however it was saved."""

import csv
import io
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from byrote.errors import UsageError

Cell = str | Decimal | date | bool
"""Only a spreadsheet or JSON gives anything but text. A blank is ""."""

Fit = Callable[[Sequence[Cell]], int]
"""How many of the wanted columns a row names."""

LARGEST = 100_000_000  # bytes, unpacked
_TITLE_ROWS = 50
_DELIMITERS = ",;\t|"
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports keep a spreadsheet from dropping zeros


@dataclass
class Sheet:
    header: list[str]
    rows: list[tuple[int, list[Cell]]]  # each with its line in the file
    delimiter: str = ","
    needs_mark: bool = False  # it came from a program that wants a byte-order mark on UTF-8


def read_sheet(path: Path, fit: Fit) -> Sheet:
    if not path.is_file():
        raise UsageError("BAD_FILE", f"There is no file {path}.")
    if path.stat().st_size > LARGEST:
        raise _unusable(path, "it is over 100 MB. Split it")
    content = path.read_bytes()
    if content.startswith(b"PK\x03\x04"):
        return _workbook(path, fit)
    if path.suffix.lower() in (".xls", ".xlsx", ".ods", ".numbers"):
        raise _unusable(path, "it is not an xlsx workbook, or has a password. Save it as xlsx or CSV")
    import charset_normalizer

    decoded = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if decoded is None:
        raise _unusable(path, "it is not text. Save it as UTF-8")
    text = str(decoded)
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith('{"'):
        return _json_lines(path, text)
    sheet = _delimited(path, text, fit)
    sheet.needs_mark = decoded.bom or decoded.encoding not in ("utf_8", "ascii")
    return sheet


def _unusable(path: Path, cause: str) -> UsageError:
    return UsageError("BAD_FILE", f"{path} cannot be used: {cause}.")


def text_of(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    return f"{cell:f}" if isinstance(cell, Decimal) else str(cell)


def _below_header(path: Path, lines: Iterable[tuple[int, list[Cell]]], fit: Fit) -> Sheet:
    """The header is the first row that names the most inputs. What stands above it is a title."""
    filled = [(number, cells) for number, cells in lines if any(text_of(cell).strip() for cell in cells)]
    if not filled:
        raise _unusable(path, "it is empty")
    start = max(range(min(len(filled), _TITLE_ROWS)), key=lambda i: (fit(filled[i][1]), -i))
    header = [text_of(cell) for cell in filled[start][1]]
    rows = [(number, cells) for number, cells in filled[start + 1 :] if cells != filled[start][1]]
    lines_kept: list[Sequence[Cell]] = [header, *(cells for _, cells in rows)]
    used = max(i + 1 for cells in lines_kept for i, cell in enumerate(cells) if cell != "")
    for number, cells in rows:
        if any(cell != "" for cell in cells[len(header) :]):
            raise _unusable(
                path, f"line {number} has more cells than the header. Quote any that hold a separator"
            )
    width = min(used, len(header))
    return Sheet(header[:width], [(n, cells[:width] + [""] * (width - len(cells))) for n, cells in rows])


def _delimited(path: Path, text: str, fit: Fit) -> Sheet:
    def lines(delimiter: str, strict: bool) -> Iterator[tuple[int, list[Cell]]]:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
        )
        try:
            for cells in reader:
                yield reader.line_num, [kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(c)) else c for c in cells]
        except csv.Error as error:
            if strict:
                raise _unusable(path, f"line {reader.line_num}: {error}. Check its quotation marks") from None

    def header_under(delimiter: str) -> tuple[int, int]:
        return max(
            ((fit(cells), len(cells)) for _, cells in islice(lines(delimiter, False), _TITLE_ROWS)),
            default=(0, 0),
        )

    delimiter = max(_DELIMITERS, key=header_under)
    sheet = _below_header(path, lines(delimiter, True), fit)
    sheet.delimiter = delimiter
    return sheet


def _json_lines(path: Path, text: str) -> Sheet:
    records = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if line.strip():
            try:
                record = json.loads(line, parse_float=Decimal, parse_int=Decimal)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise _unusable(
                    path, f"line {number} is not one JSON object. Put each row on a line of its own"
                )
            records.append((number, record))
    header = list(dict.fromkeys(name for _, record in records for name in record))
    return Sheet(header, [(n, [_json_cell(record.get(name)) for name in header]) for n, record in records])


def _json_cell(value: object) -> Cell:
    if isinstance(value, Decimal) and abs(value.adjusted()) > 100:
        return str(value)
    if isinstance(value, str | Decimal | bool):
        return value
    return "" if value is None else json.dumps(value, default=float, ensure_ascii=False)


def _workbook(path: Path, fit: Fit) -> Sheet:
    from xml.etree.ElementTree import ParseError

    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            if sum(part.file_size for part in ZipFile(file).infolist()) > LARGEST:
                raise _unusable(path, "it unpacks to over 100 MB. Split it")
            tabs = {}
            for tab in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                tab.reset_dimensions()  # some programs write them wrong, which would drop rows
                if tab.sheet_state == "visible":
                    rows = (
                        [_workbook_cell(c.value, c.number_format) for c in row] for row in tab.iter_rows()
                    )
                    tabs[tab.title] = list(enumerate(rows, 1))
    except (BadZipFile, KeyError, OSError, ValueError, ParseError):
        raise _unusable(path, "it is not an xlsx workbook. Save it as xlsx or CSV") from None
    fits = {
        name: max((fit(cells) for _, cells in rows[:_TITLE_ROWS]), default=0) for name, rows in tabs.items()
    }
    best = [name for name, score in fits.items() if score == max(fits.values())]
    if len(best) > 1 and fits[best[0]]:
        raise _unusable(
            path, f"the sheets {best[0]!r} and {best[1]!r} both have the inputs. Hide or remove one"
        )
    width = max((len(cells) for name in best[:1] for _, cells in tabs[name]), default=0)
    lines = ((n, cells + [""] * (width - len(cells))) for name in best[:1] for n, cells in tabs[name])
    return _below_header(path, lines, fit)


def _workbook_cell(value: object, shown_as: str | None) -> Cell:
    if isinstance(value, bool | str):
        return value
    if isinstance(value, int | float):
        if abs(value) >= 1e15:
            return f"{value:.14E}"  # the digits past the fifteenth are gone, and this is refused as such
        number = Decimal(f"{value:.15g}")
        padded = re.fullmatch("00+", shown_as or "") and number == int(number)
        return f"{int(number):0{len(shown_as or '')}}" if padded else number
    if isinstance(value, datetime):
        return value.date() if value.time() == time() else value.isoformat(" ")
    return value if isinstance(value, date) else "" if value is None else str(value)
