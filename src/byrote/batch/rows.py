"""Turn a sheet's rows into a capability's inputs. Every row is checked before any is run."""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path

from byrote.batch.sheet import Cell, Sheet, read_sheet, text_of
from byrote.capability.bindings import as_text, checked_inputs, layered
from byrote.capability.formats import Formats
from byrote.capability.schema import Capability, InputType
from byrote.capability.values import learn_formats, means, read_value
from byrote.errors import ByroteError, Stop, UsageError
from byrote.screen.words import plain

_MOST_LISTED = 10
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")
_BROKEN = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)|#{3,}")


def read_rows(
    path: Path,
    capability: Capability,
    fixed: Mapping[str, object],
    formats: Formats,
    allowed: Callable[[dict[str, str]], None],
) -> tuple[Sheet, list[dict[str, str]]]:
    """`fixed` inputs hold for every row. `formats` settle what the file's own values do not."""
    wanted = {plain(name): name for name in capability.inputs}

    def fit(cells: Sequence[Cell]) -> int:
        return len({plain(cell) for cell in cells if isinstance(cell, str)} & wanted.keys())

    sheet = read_sheet(path, fit)
    columns = _columns(path, sheet.header, wanted, capability, fixed)
    spelled = {name: _column_formats(sheet, index, formats) for name, index in columns.items()}
    inputs, problems = [], []
    for line, cells in sheet.rows:
        try:
            given = {
                name: _value(name, capability.inputs[name].type, cells[index], spelled[name], path)
                for name, index in columns.items()
            }
            inputs.append(checked_inputs(capability, {**fixed, **given}))
            allowed(inputs[-1])
        except ByroteError as error:
            problems.append(f"line {line}: {error.message}")
    if problems:
        more = [f"and {len(problems) - _MOST_LISTED} more"] if len(problems) > _MOST_LISTED else []
        listed = "\n  ".join([f"Nothing was run. Mend {path.name}:", *problems[:_MOST_LISTED], *more])
        raise UsageError("BAD_ROWS", listed)
    return sheet, inputs


def _columns(
    path: Path, header: list[str], wanted: dict[str, str], capability: Capability, fixed: Mapping[str, object]
) -> dict[str, int]:
    columns: dict[str, int] = {}
    for index, heading in enumerate(header):
        if name := wanted.get(plain(heading)):
            if name in columns or name in fixed:
                raise UsageError(
                    "BAD_FILE", f"{name} is given twice, once as column {index + 1} of {path.name}."
                )
            columns[name] = index
    needed = [n for n, spec in capability.inputs.items() if spec.required and n not in (*columns, *fixed)]
    if needed or not columns:
        name = (needed or [*capability.inputs, "an input"])[0]
        raise UsageError(
            "BAD_FILE",
            f"{path.name} has no column for {name}. Its header reads: {', '.join(header)[:200]}. Name a "
            "column after each input, or give one for all rows with --param.",
        )
    return columns


def _column_formats(sheet: Sheet, index: int, given: Formats) -> Formats:
    texts = (cell for _, cells in sheet.rows if isinstance(cell := cells[index], str))
    return layered(given, learn_formats(texts, Formats()))


def _value(name: str, kind: InputType, cell: Cell, formats: Formats, path: Path) -> object:
    if not isinstance(cell, str):
        return text_of(cell) if kind == "string" else cell
    text = re.sub(r"\r\n?", "\n", cell).replace("\xa0", " ").strip().strip("\ufeff\u200b")
    if _ROUNDED.fullmatch(text) or _BROKEN.fullmatch(text):
        raise UsageError(
            "BAD_INPUT", f"{name} is {text}: a spreadsheet has spoiled it. Write the value out in full."
        )
    if kind == "file":
        return text and path.parent / text
    if kind == "string" or not text:
        return text
    try:
        value = as_text(read_value(kind, text, formats))
    except Stop as stop:
        if stop.code == "AMBIGUOUS_VALUE":
            option = "--date-format, such as dd/MM/yyyy" if kind == "date" else "--decimal . or --decimal ,"
            raise UsageError(
                "BAD_INPUT", f'{name} "{text}" can be read in two ways. Pass {option}.'
            ) from None
        raise UsageError("BAD_INPUT", f'{name} "{text[:60]}" is not of the type {kind}.') from None
    if not means(kind, value, text, formats):
        raise UsageError("BAD_INPUT", f'{name} "{text[:60]}" holds other text.')
    return Decimal(value) if kind in ("money", "decimal") else value
