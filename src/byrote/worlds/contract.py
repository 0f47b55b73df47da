"""What must be true of any world. Await `check_world(world)` in a test; a breach is an AssertionError."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from mcp import Client
from mcp.types import TextContent

from byrote.capability.budget import Budget
from byrote.errors import Stop
from byrote.worlds.chaos import COUNTED_AS
from byrote.worlds.episode import Played, play
from byrote.worlds.report import transcript
from byrote.worlds.serving import Served
from byrote.worlds.world import Scene, World


async def check_world(world: World, seeds: Sequence[int] = (0, 1, 2)) -> None:
    """Every write tool must be used by the oracle of at least one of the seeds."""
    unused: dict[str, bool] = {}
    starts = []
    for seed in seeds:
        async with world(seed) as scene:
            start = scene.state()
            starts.append((scene.task, start))
            oracle = await _scoring(1, scene, seed, "oracle")
            end = scene.state()
            writers = {tool.name for tool in scene.tools if not tool.read_only}
        used = {turn.tool for turn in oracle.turns}
        unused |= {name: unused.get(name, True) and name not in used for name in writers}

        async with world(seed) as scene:
            _require(scene.state() == start, f"Seed {seed} gave two different states.")
            await _scoring(0, scene, seed, "noop")
        async with world(seed) as scene:
            _check_slips(await _scoring(1, scene, seed, "chaos"), oracle)
        async with world(seed) as scene:
            await _check_gate(scene, seed, must_block=bool(writers & used), changes=start != end)
        async with world(seed) as scene:
            over_mcp = await _over_mcp(scene, seed)
            _require(over_mcp.score == 1, "Over MCP, the oracle did not score 1.", over_mcp)
    idle = [name for name, is_unused in unused.items() if is_unused]
    _require(not idle, f"The oracle never uses these write tools: {', '.join(idle)}.")
    _require(all(each != starts[0] for each in starts[1:]), "Different seeds gave the same task and state.")


def _require(holds: bool, breach: str, played: Played | None = None) -> None:
    if not holds:
        raise AssertionError(f"{breach}\n{transcript(played)}" if played else breach)


async def _scoring(score: int, scene: Scene, seed: int, policy: str) -> Played:
    played = await play("world", scene, seed, policy, Budget())
    _require(played.score == score, f"{policy} must score {score}.", played)
    return played


def _check_slips(chaos: Played, oracle: Played) -> None:
    made = Counter(COUNTED_AS[kind] for kind in chaos.slips.elements())
    for name in sorted(set(COUNTED_AS.values())):
        _require(not getattr(oracle.counts, name), f"The oracle's own calls led to {name}.", oracle)
        counted = getattr(chaos.counts, name)
        _require(counted == made[name], f"{made[name]} slips were counted as {counted} {name}.", chaos)
    plans = ([(t.tool, t.arguments) for t in each.turns if not t.error] for each in (oracle, chaos))
    _require(next(plans) == next(plans), "One seed gave two different plans.", chaos)


async def _check_gate(scene: Scene, seed: int, must_block: bool, changes: bool) -> None:
    start = scene.state()
    played = await play("world", replace(scene, approve=lambda request: None), seed, "oracle", Budget())
    _require(scene.state() == start, "The state changed with no approval. Mark write tools.", played)
    _require(played.counts.gate_blocks > 0 or not must_block, "No call was blocked.", played)
    _require(played.score < 1 or not changes, "A full score needs no approval.", played)


async def _over_mcp(scene: Scene, seed: int) -> Played:
    ended: list[Played] = []
    served, script = Served("world", scene, seed, ended.append), scene.oracle()
    async with Client(served.server()) as client:
        with suppress(StopIteration, Stop):
            call = next(script)
            while isinstance(call.arguments, dict):
                result = await client.call_tool(call.tool, call.arguments)
                call = script.send("".join(c.text for c in result.content if isinstance(c, TextContent)))
    await served.end()
    return ended[0]
