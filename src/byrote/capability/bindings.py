"""Check a caller's inputs against a capability, and bind them for typing and for recognising."""

from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from pathlib import Path

from byrote.capability.formats import Formats
from byrote.capability.schema import Capability, InputType
from byrote.capability.values import enter_value, identity_form, means, parse_input
from byrote.errors import UsageError
from byrote.locate.template import Binding

_LARGEST_UPLOAD = 50_000_000  # bytes


def checked_inputs(capability: Capability, given: Mapping[str, object]) -> dict[str, str]:
    """Canonical text for each input given. Nothing has a default."""
    declared = capability.inputs
    takes = f"{capability.name} takes: {', '.join(declared) or 'no inputs'}."
    if unknown := [name for name in given if name not in declared]:
        raise UsageError("BAD_INPUT", f"There is no input {unknown[0]!r}. {takes}")
    values = {}
    for name, spec in declared.items():
        raw = given.get(name)
        if raw is None and spec.required:
            raise UsageError("BAD_INPUT", f"The input {name!r} is missing. {takes}")
        if spec.required or raw not in (None, ""):
            values[name] = canonical(name, spec.type, raw)
    return values


def canonical(name: str, kind: InputType, raw: object) -> str:
    if kind == "file":
        path = Path(str(raw)).expanduser().absolute()
        if not path.is_file() or path.stat().st_size > _LARGEST_UPLOAD:
            raise UsageError("BAD_INPUT", f"Input {name!r}: {path} is not a file of up to 50 MB.")
        return str(path)
    try:
        return parse_input(kind, raw)
    except UsageError as error:
        raise UsageError(error.code, f"Input {name!r}: {error.message}") from None


def as_text(output: object) -> str:
    """An output as canonical text, to be entered or passed on."""
    return str(output).lower() if isinstance(output, bool) else str(output)


def bind(kind: InputType, value: str, formats: Formats) -> Binding:
    if kind == "string":
        return Binding.of(value)
    if kind == "file":
        shown = Binding.of(Path(value).name)
        return Binding(value, shown.spellings, shown.means)
    typed = enter_value(kind, value, formats)
    spellings = [typed, value] if kind == "date" else [typed]
    if kind in ("integer", "decimal", "money"):
        number = Decimal(value)
        forms = [identity_form(kind, value), f"{number:,f}"]
        if kind != "integer" and number == round(number, 2):
            forms += [f"{number:.2f}", f"{number:,.2f}"]
        swap = str.maketrans(",.", ".," if formats.decimal == "," else ",.")
        spellings += [form.translate(swap) for form in forms]
    return Binding(typed, tuple(dict.fromkeys(spellings)), partial(means, kind, value, formats=formats))


def layered(*formats: Formats) -> Formats:
    """Each setting from the first that has it."""
    settings = ((name, getattr(each, name)) for each in reversed(formats) for name in Formats.model_fields)
    return Formats(**{name: value for name, value in settings if value})
