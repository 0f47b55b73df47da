"""The ways in which a workspace has reached people. Each stays open until the workspace closes."""

from typing import TYPE_CHECKING, Literal, TypeAlias

from byrote.errors import UsageError

if TYPE_CHECKING:
    from byrote.session.operator import Handoff, Operator

HandoffChoice: TypeAlias = "Literal['console', 'terminal', 'none'] | Operator"


class _Named:
    """Stands for the console or the prompt, which are slow to import, until a run needs one."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._operator: Operator | None = None

    async def attend(self, handoff: "Handoff") -> None:
        from byrote.console import Console, Prompt

        self._operator = self._operator or (Console() if self._name == "console" else Prompt())
        await self._operator.attend(handoff)

    async def close(self) -> None:
        if self._operator:
            await self._operator.close()


class Operators:
    def __init__(self) -> None:
        self._used: dict[object, Operator] = {}

    def chosen(self, choice: HandoffChoice) -> "Operator | None":
        if choice == "none":
            return None
        if isinstance(choice, str) and choice not in ("console", "terminal"):
            raise UsageError("BAD_USAGE", f"There is no handoff {choice!r}. Use console, terminal or none.")
        return self._used.setdefault(choice, _Named(choice) if isinstance(choice, str) else choice)

    async def close(self) -> None:
        while self._used:
            await self._used.popitem()[1].close()
