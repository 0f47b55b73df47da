"""Get a session to a capability's first step: from the page it is on, from the start, or by signing in."""

from collections.abc import Sequence
from contextlib import suppress

from byrote.capability.steps import Act, Read
from byrote.errors import Stop
from byrote.guard.effects import action_writes
from byrote.replay.player import Numbered, Player
from byrote.replay.sequel import Sequel
from byrote.replay.signing import SignIn
from byrote.screen.request import Request
from byrote.session.watch import Watch

_MOST_UP = 6


async def enter(player: Player, steps: Sequence[Numbered]) -> None:
    session, race = player.session, player.race
    firsts = _possible_firsts(steps)
    if await _can_start_here(player, steps, firsts):
        player.from_old_page = race.stale = True
        race.sequel = Sequel(None)
        session.adopt(player.permits.reading(()))
        return
    await player.open_first_page()
    if not player.plan.profile.sign_in:
        return
    sign_in = SignIn(player, firsts)
    race.signing_in, race.sequel.number = True, 0 if session.signed_in else None
    if await race.until(sign_in.is_needed):
        race.sequel.number, player.permits.signing_in = None, True
        await sign_in.perform()
        player.permits.signing_in = False
    race.signing_in, session.signed_in, race.sequel.number = False, True, 0


def _possible_firsts(steps: Sequence[Numbered]) -> list[Act | Read]:
    firsts: list[Act | Read] = []
    for _, step in steps:
        firsts.append(step)
        if isinstance(step, Read) or not (step.reveals or step.optional):
            break
    return firsts


async def _can_start_here(player: Player, steps: Sequence[Numbered], firsts: list[Act | Read]) -> bool:
    """Only if the steps load all that they read, and no other task's entries are left in a form."""
    session, capability = player.session, player.plan.capability
    if session.last_task is None or capability.name in session.reloads or "{" in capability.start:
        return False
    loads = next((i for i, (_, step) in enumerate(steps) if isinstance(step, Act) and step.sends), None)
    if loads is None:
        return False
    lead = [step for _, step in steps[: loads + 1]]
    if any(isinstance(step, Read) or step.target.keys or step.effect == "write" for step in lead):
        return False
    if any(isinstance(step, Act) and step.point for step in lead):  # a canvas keeps its state unseen
        return False
    enters = any(isinstance(step, Act) and step.value is not None for step in lead)
    if enters and (
        session.last_task != capability.name or any(not i.required for i in capability.inputs.values())
    ):
        return False
    snapshot = (await session.observe()).snapshot
    if snapshot.loading or snapshot.presumed:
        return False
    return await came_up_to(player, firsts) and not session.screen.snapshot.presumed


async def came_up_to(player: Player, steps: Sequence[Act | Read], exactly: bool = True) -> bool:
    """Whether one of these steps can be taken on this screen, or on one that it was reached from."""
    for _ in range(_MOST_UP):
        if any(player.is_ready(step, player.session.screen, exactly) for step in steps):
            return True
        if not await _went_up(player):
            break
    return False


async def _went_up(player: Player) -> bool:
    """Leave a screen by its own Exit or Menu key, where opening the app again means signing in again."""
    session, before = player.session, player.session.screen
    way = next((node for page in before.pages for node in page.controls if "@up" in node.attrs), None)
    if way is None:
        return False

    def permit(request: Request) -> str:
        carries_nothing = len(request.fields()) == 1 and not action_writes(way, way, request, False)
        return "allow" if carries_nothing else "it could write"

    with suppress(Stop):
        await session.act("click", way, "", player.context, permit)
        await Watch(session, player.meter.budget.step_seconds).look()
        return session.screen.content != before.content
    return False
