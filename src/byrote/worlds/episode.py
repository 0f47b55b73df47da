"""One policy on one seed of one world, through the harness."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from byrote import harness
from byrote.capability.budget import Budget
from byrote.errors import Stop
from byrote.guard.budget import Meter
from byrote.harness import Call, Counts, Episode, Model, Policy, Turn
from byrote.worlds.chaos import with_slips
from byrote.worlds.world import Scene, Script

STUCK = "scripted-stuck"
SCRIPTED = {"oracle": 1.0, "noop": 0.0, "chaos": 1.0, STUCK: 0.0}  # and what each must score
_IDLE = "There is nothing more that I will do."


@dataclass
class Played:
    world: str
    policy: str
    seed: int
    task: str
    score: float = 0.0
    stop: str | None = None  # why the harness or a tool cut it short
    counts: Counts = field(default_factory=Counts)
    tokens: int = 0
    cost: Decimal | None = None
    slips: Counter[str] = field(default_factory=Counter)  # those that chaos made
    flags: list[str] | None = None  # the progress flags that went up, where there is a screen
    turns: list[Turn] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return self.score != SCRIPTED.get(self.policy, 1.0)

    async def conclude(self, scene: Scene, ending: object) -> None:
        self.flags = sorted(scene.progress.raised) if scene.progress else None
        self.stop = f"{ending.code}: {ending.message}" if isinstance(ending, Stop) else None
        self.score = await scene.score(ending)


async def play(world: str, scene: Scene, seed: int, who: str | Model, budget: Budget) -> Played:
    played, episode = Played(world, str(who), seed, scene.task), Episode()
    try:
        await harness.run(
            who if isinstance(who, Model) else _scripted(who, scene, played),
            instructions=scene.instructions,
            task=scene.task,
            tools=scene.tools,
            meter=Meter(budget),
            on_event=played.turns.append,
            approve=scene.approve,
            episode=episode,
        )
    except Stop as stop:
        episode.value = stop
    played.counts, played.tokens, played.cost = episode.counts, episode.tokens, episode.cost
    await played.conclude(scene, episode.value)
    return played


def _scripted(name: str, scene: Scene, played: Played) -> Policy:
    if name == "oracle":
        return _following(scene.oracle())
    if name == "chaos":
        return _following(with_slips(scene.oracle(), scene.tools, played.seed, played.slips))
    if name == STUCK and scene.stuck:
        return _following(scene.stuck())
    return lambda turns: _IDLE


def _following(script: Script) -> Policy:
    def policy(turns: Sequence[Turn]) -> Call | str:
        try:
            return script.send(turns[-1].error or turns[-1].result or "") if turns else next(script)
        except StopIteration:
            return _IDLE

    return policy
