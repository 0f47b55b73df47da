"""Turns what a model sent into a tool's arguments. It mends slips of form and never guesses a value."""

import json
import re
from typing import Any

import json_repair
from pydantic import BaseModel, ValidationError

from byrote.errors import UsageError
from byrote.harness.values import Counts

FENCE = re.compile(r"\A\s*```(?:json)?|```\s*\Z")
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\w.+-]+|[^\s,]')
JSON_TYPES = {bool: "boolean", int: "integer", list: "array", dict: "object", type(None): "null"}


class _Spelled(float):
    """A number that remembers its digits, so that 10.50 sent for a string stays "10.50"."""

    def __init__(self, text: str) -> None:
        self.text = text


def parse(sent: str | dict[str, Any] | None, model: type[BaseModel], counts: Counts) -> BaseModel:
    schema = model.model_json_schema()
    data = _decoded(sent, counts) if isinstance(sent, str) and sent.strip() else sent or {}
    data = _coerced(data, schema, schema.get("$defs", {}), counts)
    try:
        return model.model_validate_json(json.dumps(data), strict=True, extra="forbid")
    except ValidationError as error:
        problems = "; ".join(
            f"{'.'.join(map(str, problem['loc'])) or 'arguments'}: {problem['msg']}"
            for problem in error.errors()
        )
        takes = ", ".join(schema.get("properties", ())) or "no arguments"
        raise UsageError("INVALID_ARGUMENTS", f"{problems}. This tool takes: {takes}.") from None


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


def _coerced(value: Any, schema: Any, definitions: dict[str, Any], counts: Counts) -> Any:
    options = _options(schema, definitions)
    if None not in options and _type(value) not in options:
        mended = _converted(value, to_text="string" in options)
        if _type(mended) in options or (_type(mended) == "integer" and "number" in options):
            counts.coercions += mended is not value
            value = mended
    shape = options.get(_type(value), {})
    if isinstance(value, list):
        return [_coerced(item, shape.get("items"), definitions, counts) for item in value]
    if isinstance(value, dict):
        fields, other = shape.get("properties", {}), shape.get("additionalProperties")
        return {k: _coerced(v, fields.get(k, other), definitions, counts) for k, v in value.items()}
    return value


def _options(schema: Any, definitions: dict[str, Any]) -> dict[str | None, dict[str, Any]]:
    """The schema's alternatives by JSON type; None stands for any type."""
    if not isinstance(schema, dict):
        return {None: {}}
    if "$ref" in schema:
        return _options(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return {kind: shape for one in schema["anyOf"] for kind, shape in _options(one, definitions).items()}
    return {schema.get("type"): schema}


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
