from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from byrote.worlds import Call, Nothing, Tool
from byrote.worlds.catalogue import worlds
from byrote.worlds.contract import check_world
from byrote.worlds.stockroom import stockroom


@pytest.mark.parametrize("name", worlds())
async def test_every_world_keeps_the_contract(name):
    on_the_practice_app = "-" in name
    await check_world(worlds()[name], [1] if on_the_practice_app else range(5))


def test_the_example_plug_in_is_found_by_its_entry_point():
    assert worlds()["procurement"].__module__ == "procurement_world"


async def _full_marks(_):
    return 1.0


async def _no_marks(_):
    return 0.0


def _sloppy(scene):
    yield Call("count", {"items": '["bolts"]'})
    yield from scene.oracle()


_ticks = count()
FLAWS = {
    "noop must score 0": lambda scene: {"score": _full_marks},
    "oracle must score 1": lambda scene: {"score": _no_marks},
    "two different states": lambda scene: {"state": lambda: next(_ticks)},
    "changed with no approval": lambda scene: {"tools": [replace(t, read_only=True) for t in scene.tools]},
    "never uses these write tools: burn": lambda scene: {
        "tools": [*scene.tools, Tool("burn", "", Nothing, _no_marks, read_only=False)]
    },
    "own calls led to coercions": lambda scene: {"oracle": lambda: _sloppy(scene)},
}


@pytest.mark.parametrize("breach", FLAWS)
async def test_a_flawed_world_is_caught(breach):
    @asynccontextmanager
    async def flawed(seed):
        async with stockroom(seed) as scene:
            yield replace(scene, **FLAWS[breach](scene))

    with pytest.raises(AssertionError, match=breach):
        await check_world(flawed, [0])


async def test_a_world_that_ignores_its_seed_is_caught():
    with pytest.raises(AssertionError, match="Different seeds"):
        await check_world(lambda seed: stockroom(0))


async def test_the_manual_s_world_keeps_the_contract():
    manual = (Path(__file__).parents[2] / "docs" / "worlds.md").read_text()
    names = {}
    exec(manual.split("```python\n")[1].split("```")[0], names)
    await check_world(names["thermostat"])
