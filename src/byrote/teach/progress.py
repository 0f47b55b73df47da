"""Facts about whether teaching is getting anywhere. The teacher decides what to do about them."""

from dataclasses import dataclass, field

from byrote.screen.tree import Screen


@dataclass
class Progress:
    steps: int = 0
    screen_unchanged: bool = False
    steps_with_nothing_new: int = 0
    times_repeated: int = 0  # how often the last action has been taken on this same screen before
    _screens: set[int] = field(default_factory=set, repr=False)
    _actions: list[object] = field(default_factory=list, repr=False)

    def note(self, action: object, before: Screen, after: Screen) -> None:
        self.steps += 1
        self._screens.add(before.content)
        self.screen_unchanged = before.content == after.content
        self.steps_with_nothing_new = self.steps_with_nothing_new + 1 if after.content in self._screens else 0
        self._screens.add(after.content)
        self.times_repeated = self._actions.count((action, before.content))
        self._actions.append((action, before.content))

    def remarks(self) -> list[str]:
        remarks = ["The screen did not change."] * self.screen_unchanged
        if self.times_repeated:
            remarks.append("That action has been taken on that screen before.")
        if self.steps_with_nothing_new >= 3:
            remarks.append(f"The last {self.steps_with_nothing_new} actions led to no new screen.")
        return remarks
