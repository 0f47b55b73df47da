"""The smallest world: four tools over a dictionary."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from copy import deepcopy
from random import Random
from typing import Literal

from pydantic import BaseModel, Field

from byrote.errors import UsageError
from byrote.harness import Call, Tool
from byrote.worlds.world import DECLINE, Scene, Script, finish_tool

_ITEMS = "bolts clamps drills fuses gloves hinges lamps nails".split()


class Count(BaseModel):
    items: list[str]


class Move(BaseModel):
    item: str
    quantity: int = Field(gt=0)
    to: Literal["shelf", "back"]


@asynccontextmanager
async def stockroom(seed: int) -> AsyncIterator[Scene]:
    random = Random(seed)
    stock = {item: {"shelf": random.randrange(20, 40), "back": random.randrange(20, 90)} for item in _ITEMS}
    shifts = {item: random.choice((-1, 1)) * random.randrange(1, 20) for item in random.sample(_ITEMS, 3)}
    wanted = deepcopy(stock)
    for item, shift in shifts.items():
        wanted[item]["shelf"] += shift
        wanted[item]["back"] -= shift

    def places(item: str) -> dict[str, int]:
        if item not in stock:
            raise UsageError("UNKNOWN_ITEM", f"There is no {item!r}. Use one of: {', '.join(stock)}.")
        return stock[item]

    async def count(call: Count) -> str:
        return json.dumps({item: places(item) for item in call.items})

    async def move(call: Move) -> str:
        held, source = places(call.item), "back" if call.to == "shelf" else "shelf"
        if call.quantity > held[source]:
            raise UsageError("TOO_FEW", f"The {source} has only {held[source]} {call.item}. Move fewer.")
        held[source] -= call.quantity
        held[call.to] += call.quantity
        return json.dumps(held)

    def oracle() -> Script:
        counted = json.loads((yield Call("count", {"items": list(shifts)})))
        for item, held in counted.items():
            lacking = wanted[item]["shelf"] - held["shelf"]
            to = "shelf" if lacking > 0 else "back"
            yield Call("move", {"item": item, "quantity": abs(lacking), "to": to})
        yield Call("finish")

    async def score(_: object) -> float:
        return float(stock == wanted)

    targets = ", ".join(f"{wanted[item]['shelf']} {item}" for item in shifts)
    yield Scene(
        f"Move stock between the shelf and the back room until the shelf holds exactly {targets}.",
        [
            Tool("count", "Count items, on the shelf and in the back.", Count, count, read_only=True),
            Tool("move", "Move some of an item from the other place.", Move, move),
            finish_tool(),
            DECLINE,
        ],
        oracle,
        lambda: deepcopy(stock),
        score,
    )
