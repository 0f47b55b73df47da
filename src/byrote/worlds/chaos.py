"""A script with seeded slips of form, of the kinds that models make and the harness must absorb."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from random import Random
from typing import Any

from byrote.harness import Call, Tool
from byrote.worlds.world import Script

COUNTED_AS = {
    "number_as_string": "coercions",
    "array_as_string": "coercions",
    "whole_float": "coercions",
    "fenced_json": "repairs",
    "trailing_comma": "repairs",
    "unknown_tool": "unknown_tools",
    "invalid_argument": "invalid_arguments",
}
_REFUSED = ("unknown_tool", "invalid_argument")  # the right call has to follow


def with_slips(script: Script, tools: Sequence[Tool], seed: int, slips: Counter[str]) -> Script:
    """Makes one slip in each call, of the kind that it has made least, and tallies it in `slips`."""
    random = Random(seed)
    fields = {tool.name: tool.schema.get("properties", {}) for tool in tools}
    with suppress(StopIteration):
        call = next(script)
        for number in count():
            options = _slips_in(call, fields[call.tool], number)
            kind = min(options, key=lambda kind: (slips[kind], random.random()))
            slips[kind] += 1
            result = yield options[kind]
            if kind in _REFUSED:
                result = yield call
            call = script.send(result)


def _slips_in(call: Call, fields: Mapping[str, Any], number: int) -> dict[str, Call]:
    """`number` keeps refused calls apart, since the harness stops at the third of a kind."""
    tool, arguments = call.tool, call.arguments
    assert isinstance(arguments, dict)
    text = json.dumps(arguments)
    slips = {
        "fenced_json": Call(tool, f"```json\n{text}\n```"),
        "unknown_tool": Call(f"{tool}_v{number}", arguments),
        "invalid_argument": Call(tool, arguments | {f"option_{number}": True}),
    }
    for name, value in arguments.items():
        slips["trailing_comma"] = Call(tool, text[:-1] + ",}")
        kind = fields[name].get("type")
        if kind in ("integer", "number"):
            slips["number_as_string"] = Call(tool, arguments | {name: str(value)})
        if kind == "integer":
            slips["whole_float"] = Call(tool, arguments | {name: float(value)})
        if kind == "array":
            slips["array_as_string"] = Call(tool, arguments | {name: json.dumps(value)})
    return slips
