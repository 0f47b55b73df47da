"""Someone who follows a run closely, and may stop it."""

from typing import TYPE_CHECKING

from byrote.capability.steps import Act, Read
from byrote.locate.template import Context
from byrote.screen.model import Node, Table
from byrote.screen.request import Request

if TYPE_CHECKING:
    from byrote.session.session import Session


class Witness:
    """This one sees nothing amiss. Others raise `Stop`."""

    def borrowed(self, session: "Session") -> None:
        """The run has been lent this session, and has not touched it yet."""

    def sending(self, request: Request) -> None:
        """A request that the rules allow is about to leave."""

    def using(self, step: Act | Read, used: Node | Table, context: Context) -> None:
        """The step is about to act on this, or to read it."""

    def turning(self, control: Node) -> None:
        """The run is about to turn a list's page with this."""

    def answering(self, code: str, message: str) -> None:
        """The run is about to give an outcome, or an empty table."""

    def stopping(self) -> None:
        """The run is about to end with a stop."""


NOBODY = Witness()
