"""The approved capabilities, described as tools."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

from byrote.capability.library import Library, Plan
from byrote.capability.result import Result
from byrote.capability.schema import Capability, Input, Output
from byrote.errors import ByroteError, UsageError

KEY = "idempotency_key"
UPLOADS = "uploads"
Schema = dict[str, Any]

_EXACT = {"type": "string", "description": "An exact number as text, such as -1045.10."}
_SCHEMAS: dict[str, Schema] = {
    "string": {"type": "string"},
    "integer": {"type": "integer"},
    "boolean": {"type": "boolean"},
    "decimal": _EXACT,
    "money": _EXACT,
    "date": {"type": "string", "description": "A date as YYYY-MM-DD."},
    "file": {"type": "string", "description": "A file's path."},
}
_UPLOADED_FILE = {"type": "string", "description": f"A file in the workspace's {UPLOADS} folder."}
_INLINE_FILE = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "base64": {"type": "string"}},
    "required": ["name", "base64"],
}
_KEY_SCHEMA = {
    "type": "string",
    "description": "The same key never writes twice. Keep it for a retry; a new key means write again.",
}
_WRITES = (
    "It changes records, once a person has approved. If its status is `uncertain`, "
    "tell the user and do not write again."
)


def approved_plans(library: Library) -> dict[str, Plan]:
    """A draft or a broken file takes only its own tool away."""
    plans = {}
    for name in library.names():
        with suppress(ByroteError):
            plans[name] = library.approved(name)
    return plans


def description(capability: Capability) -> str:
    sentences = [(capability.description or capability.name.replace("_", " ")).rstrip(".") + "."]
    if capability.outputs:
        sentences.append(f"Gives: {', '.join(capability.outputs)}.")
    if codes := dict.fromkeys(outcome.code for outcome in capability.outcomes):
        sentences.append(f"May answer with an outcome, which is final: {', '.join(codes)}.")
    return " ".join([*sentences, _WRITES] if capability.write_steps else sentences)


def takes_key(capability: Capability) -> bool:
    return bool(capability.write_steps) and KEY not in capability.inputs


def split_key(capability: Capability, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], str | None]:
    """A tool call's inputs, and its idempotency key."""
    inputs = dict(arguments)
    key = inputs.pop(KEY, None) if takes_key(capability) else None
    if not isinstance(key, str | None):
        raise UsageError("BAD_KEY", f"{KEY} must be a string.")
    return inputs, key


def input_schema(capability: Capability, with_key: bool = True, files_inline: bool = False) -> Schema:
    kinds = _SCHEMAS | {"file": _INLINE_FILE if files_inline else _UPLOADED_FILE}
    properties = {name: _described(kinds[spec.type], spec) for name, spec in capability.inputs.items()}
    return {
        "type": "object",
        "properties": properties | ({KEY: _KEY_SCHEMA} if with_key and takes_key(capability) else {}),
        "required": [name for name, spec in capability.inputs.items() if spec.required],
        "additionalProperties": False,
    }


def output_schema(capability: Capability) -> Schema:
    """The result, with this capability's outputs. None is required, since an outcome has none."""
    schema = Result.model_json_schema()
    outputs = {name: _described(_given(spec), spec) for name, spec in capability.outputs.items()}
    schema["properties"]["outputs"] = {"type": "object", "properties": outputs}
    return schema


def exported(capability: Capability, form: Literal["openai", "anthropic"]) -> Schema:
    named = {"name": capability.name, "description": description(capability)}
    if form == "anthropic":
        return named | {"input_schema": input_schema(capability)}
    return {"type": "function", "function": named | {"parameters": input_schema(capability)}}


def for_a_model(result: Result) -> str:
    """The result as JSON, less what only a maintainer reads."""
    return result.model_dump_json(exclude={"steps", "recoveries", "ms"}, exclude_defaults=True)


def _given(spec: Output) -> Schema:
    if spec.type == "table":
        cells = {heading: _or_blank(_SCHEMAS[kind]) for heading, kind in spec.columns.items()}
        return {"type": "array", "items": {"type": "object", "properties": cells}}
    return _or_blank(_SCHEMAS[spec.type])


def _or_blank(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}  # some hosts refuse a list of types


def _described(schema: Schema, spec: Input | Output) -> Schema:
    text = " ".join(filter(None, (spec.description, schema.get("description"))))
    return schema | {"description": text} if text else schema
