"""Get a session to a capability's first step: from the page it is on, from the start, or by signing in."""

from collections.abc import Sequence

from byrote.capability.steps import Act, Read
from byrote.errors import Stop
from byrote.locate.target import Missing
from byrote.replay.checkpoint import not_found
from byrote.replay.player import Numbered, Player
from byrote.replay.race import Sequel
from byrote.screen.messages import headline
from byrote.screen.tree import Screen


async def enter(player: Player, steps: Sequence[Numbered]) -> None:
    session, race = player.session, player.race
    firsts = _possible_firsts(steps)
    if await _can_start_here(player, steps, firsts):
        player.from_old_page = race.stale = True
        race.sequel = Sequel(None)
        session.adopt(player.permits.reading(()))
        return
    await player.open_first_page()
    sign_in = player.plan.profile.sign_in
    if not sign_in:
        return

    def needs_sign_in(screen: Screen) -> bool | Stop:
        form = player.is_ready(sign_in[0], screen)
        ready = any(player.is_ready(step, screen, exactly=True) for step in firsts)
        if form and not (ready and session.signed_in and not race.sign_in_form(screen)):
            return True
        return False if ready or session.signed_in else not_found(sign_in[0], Missing("absent"))

    race.signing_in, race.sequel.number = True, 0 if session.signed_in else None
    if await race.until(needs_sign_in):
        race.sequel.number = None
        await _sign_in(player, sign_in, firsts)
    race.signing_in, session.signed_in, race.sequel.number = False, True, 0


async def _sign_in(player: Player, steps: tuple[Act, ...], firsts: list[Act | Read]) -> None:
    race = player.race

    def form_is_gone(screen: Screen) -> bool | Stop:
        typed = (step for step in steps if step.do == "fill" and "{" in (step.value or ""))
        still_there = any(
            player.is_ready(step, screen, exactly=True) for step in typed if not step.target.keys
        )
        if not still_there or any(player.is_ready(step, screen, exactly=True) for step in firsts):
            return True
        said = headline(screen, race.sequel.before)
        return Stop("SIGN_IN_FAILED", f'The app did not accept the sign-in ("{said}"). Check the secrets.')

    try:
        await player.play([(None, step) for step in steps])
        await race.until(form_is_gone)
    except Stop as stop:
        sent = race.sequel.step is not None and race.sequel.step.sends
        if (
            stop.code in ("TARGET_NOT_FOUND", "APP_ERROR")
            and sent
            and (race.sequel.alert or stop.code != "APP_ERROR")
        ):
            raise Stop("SIGN_IN_FAILED", f"The sign-in did not go on. {stop.message}") from None
        raise


async def sign_out(player: Player) -> None:
    player.race.signing_in, player.race.sequel = True, Sequel(None)
    await player.play([(None, step) for step in player.plan.profile.sign_out])
    await player.race.until(lambda _: True)
    player.session.signed_in = False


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
    if (
        session.last_task is None
        or not firsts
        or capability.name in session.reloads
        or "{" in capability.start
    ):
        return False
    loads = next((i for i, (_, step) in enumerate(steps) if isinstance(step, Act) and step.sends), None)
    if loads is None:
        return False
    lead = [step for _, step in steps[: loads + 1]]
    if any(isinstance(step, Read) or step.target.keys or step.effect == "write" for step in lead):
        return False
    enters = any(isinstance(step, Act) and step.value is not None for step in lead)
    if enters and (
        session.last_task != capability.name or any(not i.required for i in capability.inputs.values())
    ):
        return False
    screen = await session.observe()
    return not screen.snapshot.loading and any(player.is_ready(step, screen, exactly=True) for step in firsts)
