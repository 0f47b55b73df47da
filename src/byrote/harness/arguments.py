"""Turns what a model sent into a tool's arguments. It mends slips of form and never guesses a value."""

import json
import re
from collections.abc import Iterable
from typing import Any

import json_repair
from pydantic import BaseModel, ValidationError

from byrote.errors import UsageError
from byrote.harness.values import Counts

FENCE = re.compile(r"\A\s*```(?:json)?|```\s*\Z")
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\w.+-]+|[^\s,]')
COMPOSED = ("$ref", "allOf", "anyOf", "oneOf", "if")
JSON_TYPES = {bool: "boolean", int: "integer", list: "array", dict: "object", type(None): "null"}


class _Spelled(float):
    """A number that remembers its digits, so that 10.50 sent for a string stays "10.50"."""

    def __init__(self, text: str) -> None:
        self.text = text


def parse(
    sent: str | dict[str, Any] | None, shape: type[BaseModel] | dict[str, Any], counts: Counts
) -> BaseModel | dict[str, Any]:
    """An instance of a model, or a dict that fits a JSON Schema."""
    schema = shape if isinstance(shape, dict) else shape.model_json_schema()
    data = _decoded(sent, counts) if isinstance(sent, str) and sent.strip() else sent or {}
    text = json.dumps(_coerced(data, schema, schema, counts))
    if isinstance(shape, dict):
        plain: dict[str, Any] = json.loads(text)
        if not (problems := _breaches(plain, schema)):
            return plain
    else:
        try:
            return shape.model_validate_json(text, strict=True, extra="forbid")
        except ValidationError as error:
            problems = [(problem["loc"], problem["msg"]) for problem in error.errors()]
    listed = "; ".join(f"{'.'.join(map(str, place)) or 'arguments'}: {what}" for place, what in problems)
    takes = ", ".join(schema.get("properties", ())) or "no arguments"
    raise UsageError("INVALID_ARGUMENTS", f"{listed}. This tool takes: {takes}.")


def _breaches(data: Any, schema: dict[str, Any]) -> list[tuple[Iterable[str | int], str]]:
    from jsonschema.validators import Draft202012Validator, extend, validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # A misspelt option, such as that for a dry run, must not be dropped in silence.
    is_closed = schema.get("properties") and schema.keys().isdisjoint(COMPOSED)
    schema = {"type": "object", **({"additionalProperties": False} if is_closed else {}), **schema}
    # Patterns are JavaScript's, such as \p{L}, which Python misreads or refuses. The tool checks those.
    usual = validator_for(schema, Draft202012Validator)
    kind = extend(usual, {"pattern": lambda *_: ()})  # type: ignore[no-untyped-call]
    validator = kind(schema, registry=Registry())  # fetches nothing
    try:
        return [(error.absolute_path, error.message) for error in validator.iter_errors(data)]
    except Unresolvable as error:
        return [((), f"cannot be checked, since the tool's schema lacks {error.ref}")]


def _decoded(text: str, counts: Counts) -> Any:
    try:
        return json.loads(text, parse_float=_Spelled)
    except ValueError:
        text = FENCE.sub("", text)
    try:
        mended = json_repair.repair_json(text)
        # The library also closes cut-off strings and invents missing values. Let it touch only commas.
        if _tokens(mended) == _tokens(text):
            data = json.loads(mended, parse_float=_Spelled)
            counts.repairs += 1
            return data
    except ValueError:
        pass
    raise UsageError(
        "INVALID_ARGUMENTS", "The arguments are cut off or are not JSON. Send one complete JSON object."
    )


def _tokens(text: str) -> list[str]:
    return [json.dumps(json.loads(token)) if token[0] == '"' else token for token in TOKEN.findall(text)]


def _coerced(value: Any, schema: Any, root: dict[str, Any], counts: Counts) -> Any:
    options = _options(schema, root)
    fits = _type(value) in options or (_type(value) == "integer" and "number" in options)
    if None not in options and not fits:
        mended = _converted(value, to_text="string" in options)
        if _type(mended) in options or (_type(mended) == "integer" and "number" in options):
            counts.coercions += mended is not value
            value = mended
    shape = options.get(_type(value), options.get(None, {}))
    if isinstance(value, list):
        return [_coerced(item, shape.get("items"), root, counts) for item in value]
    if isinstance(value, dict):
        fields, other = shape.get("properties", {}), shape.get("additionalProperties")
        return {k: _coerced(v, fields.get(k, other), root, counts) for k, v in value.items()}
    return value


def _options(schema: Any, root: dict[str, Any]) -> dict[str | None, dict[str, Any]]:
    """The schema's alternatives by JSON type; None stands for any type."""
    if not isinstance(schema, dict):
        return {None: {}}
    if "$ref" in schema:
        target: Any = root
        for part in schema["$ref"].split("/")[1:]:
            target = target.get(part) if isinstance(target, dict) else None
        return _options(target, root)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        options: dict[str | None, dict[str, Any]] = {}
        for kind, shape in (each for one in choices for each in _options(one, root).items()):
            options[kind] = {} if kind in options else shape  # which of two shapes was meant is a guess
        return options
    kinds = schema.get("type")
    return dict.fromkeys(kinds if isinstance(kinds, list) else [kinds], schema)


def _converted(value: Any, to_text: bool) -> Any:
    if to_text and isinstance(value, int | float):
        return value.text if isinstance(value, _Spelled) else json.dumps(value)
    if isinstance(value, str):
        try:
            value = json.loads(value, parse_float=_Spelled)
        except ValueError:
            return value
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _type(value: Any) -> str:
    return "number" if isinstance(value, float) else JSON_TYPES.get(type(value), "string")
