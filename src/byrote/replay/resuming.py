"""Find, by the steps' checkpoints, where an operator has left a run."""

from collections.abc import Sequence
from dataclasses import dataclass

from byrote.capability.steps import ENTERING, Act, Read
from byrote.locate.shown import holds
from byrote.locate.template import names_in
from byrote.replay.checkpoint import wrong_record
from byrote.replay.player import Numbered, Player
from byrote.screen.model import Node
from byrote.screen.request import Request
from byrote.screen.tree import Screen
from byrote.screen.words import says

_GOES_ON = frozenset(
    "ok okay continue proceed next skip later close dismiss accept agree acknowledge got".split()
)


@dataclass(frozen=True)
class Deed:
    """Something that the operator did. For a `read`, `value` names the output."""

    verb: str
    value: str | None
    node: Node
    screen: Screen
    after: Screen
    requests: Sequence[Request] = ()
    result: object = None


def only_cleared(deeds: Sequence[Deed], stuck: Screen, before: Screen | None) -> bool:
    """Whether all that they used came up with the stop, and was gone afterwards."""
    usual = before.texts if before else frozenset()
    return all(
        deed.verb in ("click", "check", "press")
        and (deed.screen.snapshot.dialog or deed.node.page.document.id in _documents(stuck))
        and deed.node.name in stuck.texts
        and not deed.node.row
        and (deed.node.role != "link" or len(deed.node.name) < 2 or says(deed.node.name, _GOES_ON))
        and not (deed.node.name in usual and deed.node.name in deeds[-1].after.texts)
        for deed in deeds
    )


def _documents(screen: Screen) -> set[int]:
    return {page.document.id for page in screen.pages}


class Finder:
    def __init__(self, player: Player, steps: Sequence[Numbered], deeds: Sequence[Deed]) -> None:
        self._player = player
        self._steps = steps
        self._deeds = deeds
        self._screen = player.session.screen

    def position(self, first: int, stuck: int | None) -> int | None:
        """The index to go on from, `first` or later; `stuck` is trusted if given. None if none is safe."""
        steps = [step for _, step in self._steps]
        stops = (i for i in range(first, len(steps)) if self._must_be_taken(steps[i]))
        last = next(stops, len(steps))
        if last == len(steps) and steps and isinstance(steps[-1], Read):
            return last  # every output has been read
        for index in reversed(range(first, min(last + 1, len(steps)))):
            if self._can_take(steps[index]) and (index == stuck or self._is_vouched(index)):
                return self._start_of_form(index, first)
        return None

    def _can_take(self, step: Act | Read) -> bool:
        player, screen = self._player, self._screen
        return player.is_ready(step, screen) and not wrong_record(step.given, screen, player.context)

    def _must_be_taken(self, step: Act | Read) -> bool:
        if isinstance(step, Read):
            return step.output not in self._player.report.outputs
        return step.effect == "write"

    def _is_vouched(self, index: int) -> bool:
        """Whether the screen, or the operator's own entries, answer for all that the earlier steps chose."""
        start = self._start_of_form(index, 0)
        here = [step for _, step in self._steps[start : index + 1]]
        context, given = self._player.context, [shown for step in here for shown in step.given]
        given = [shown for shown in given if context.values.keys() >= set(names_in(shown.text))]
        if not all(holds(shown, self._screen, context) for shown in given):
            return False
        shown = {name for each in given for name in names_in(each.text)}
        shown |= {name for step in here if step.target for name in step.target.keys}
        typed = {(deed.node.page.document.id, deed.node.handle): deed.value for deed in self._deeds}.values()
        for number, step in self._steps[:start]:
            if isinstance(step, Read) or step.effect == "write" or self._player.lacks_input(step):
                continue
            if not shown >= set(step.target.keys):
                return False
            on_screen = bool(names_in(step.value or "")) and shown >= set(names_in(step.value or ""))
            checked_later = number in here[-1].holds and number in self._player.entered
            if step.do in ENTERING and not (on_screen or checked_later or step.value in typed):
                return False
        return True

    def _start_of_form(self, index: int, first: int) -> int:
        """The fields before a step are entered again, since the operator may have changed them."""
        while index > first:
            step = self._steps[index - 1][1]
            if not (
                isinstance(step, Act) and step.do in ENTERING and self._player.is_ready(step, self._screen)
            ):
                break
            index -= 1
        return index

    def adopt_entries(self, end: int) -> None:
        """Have later steps check the fields that were filled by hand, as they would their own."""
        for number, step in self._steps[:end]:
            if number and isinstance(step, Act) and step.do in ENTERING:
                same = [d.node for d in self._deeds if (d.verb, d.value) == (step.do, step.value)]
                if same:
                    self._player.entered[number] = step, same[-1]
