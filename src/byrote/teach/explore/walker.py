"""Take moves on a drive, and find the way back to a screen that was seen before."""

from collections.abc import Callable, Mapping, Sequence

from byrote.capability.steps import Effect
from byrote.errors import Stop
from byrote.locate.template import escape, names_in
from byrote.screen.messages import headline
from byrote.teach.drive import Drive
from byrote.teach.explore.moves import Move
from byrote.teach.explore.sign_in import SignIn, password_field

FATAL = ("BUDGET", "SURFACE_LOST", "SIGN_IN_FAILED", "UNREACHABLE")
_MOST_SIGN_IN_SCREENS = 4


class Walker:
    def __init__(self, drive: Drive, consts: Mapping[str, str], tell: Callable[[str], None]) -> None:
        self._drive = drive
        self._consts = consts
        self._tell = tell
        self._home: str | None = None  # where the sign-in led
        self._signed = 0  # the journal's entries that it took
        self._trail: tuple[Move, ...] | None = ()  # what was done since home; None after a mishap
        self._is_tidy = True  # the journal holds the trail, and nothing else

    async def sign_in(self) -> set[str]:
        """Returns the names of the values that it took."""
        drive, sign_in = self._drive, SignIn(self._drive.journal, self._consts)
        for _ in range(_MOST_SIGN_IN_SCREENS):
            before = drive.screen
            if not (moves := sign_in.next_moves(before)):
                break
            self._tell(f"Signing in: {', '.join(map(str, moves))}")
            for move in moves:
                await self._act(move)
            if sign_in.gave_password and (drive.screen.dialog or self._asks_again(moves)):
                said = drive.screen.dialog.text if drive.screen.dialog else headline(drive.screen, before)
                raise Stop(
                    "SIGN_IN_FAILED",
                    f'The app refused the sign-in ("{said}"). It was tried only once, to spare the account. '
                    "Check the secret, and give the form's other fields with --const NAME=VALUE.",
                )
        self._signed, self._trail = len(drive.journal.entries), ()
        if sign_in.gave_password and names_in(drive.journal.url):
            await drive.restart()
        elif sign_in.gave_password:
            self._home = drive.screen.url
        return sign_in.used

    def _asks_again(self, moves: Sequence[Move]) -> bool:
        asked = (move.node_on(self._drive.screen) for move in moves if move.verb == "fill")
        secret = [node for node in asked if node and (node.is_password or len(moves) == 2)]
        return bool(secret)

    async def go_home(self) -> None:
        drive, journal = self._drive, self._drive.journal
        await self._decline()
        del journal.entries[self._signed :]
        # An app's first page often asks for the password again, even of someone who is signed in.
        await drive.restart(self._home and escape(self._home))
        self._trail, self._is_tidy = (), True
        if self._signed and password_field(drive.screen):
            journal.entries.clear()
            await drive.restart()
            await self.sign_in()

    async def reach(self, path: tuple[Move, ...], then: Move) -> None:
        """Get to where `path` leads, so that `then` can be taken."""
        trail = self._trail
        if trail is None or trail != path[: len(trail)]:
            first, screen = (*path, then)[0], self._drive.screen
            frames = {page.document.url for page in screen.pages[1:]}
            if first.value is None and first.node.page.document.url in frames and first.node_on(screen):
                self._trail, self._is_tidy = (), False  # the menu's frame is still there
            else:
                await self.go_home()
        await self.walk(path[len(self._trail or ()) :], then)

    async def walk(self, moves: Sequence[Move], then: Move | None = None) -> None:
        drive = self._drive
        for move, following in zip(moves, (*moves[1:], then), strict=False):
            trail, self._trail = self._trail, None
            # A menu that is open already must be shut first: a fresh session will find it so.
            if move.verb == "hover" and not (trail and trail[-1].verb == "hover"):
                await self._point_away()
            was_open = following is not None and following.node_on(drive.screen) is not None
            await self._act(move)
            has_shut = was_open and following is not None and not following.node_on(drive.screen)
            if has_shut and move.verb == "click" and move.node_on(drive.screen):
                drive.journal.entries.pop()
                await self._act(move)
            if dialog := drive.screen.dialog:
                await self._decline()
                raise Stop("DIALOG", f'The app asked "{dialog.text}", which was declined.')
            self._trail = None if trail is None else (*trail, move)

    async def _point_away(self) -> None:
        texts = [node for node in self._drive.screen.nodes if not (node.clickable or node.row)]
        if texts:
            await self._act(Move("hover", texts[-1]))
            self._drive.journal.entries.pop()

    async def jump(self, path: tuple[Move, ...], move: Move) -> bool:
        """Take a plain link at the end of `path` from wherever the drive is, if it is there too."""
        href = move.node.attrs.get("href", "#")
        if (
            move.verb != "click"
            or href.startswith(("#", "javascript:"))
            or not move.node_on(self._drive.screen)
        ):
            return False
        self._is_tidy &= self._trail == path
        await self.walk([move])
        self._trail = (*path, move)
        return True

    def came_straight_by(self, path: tuple[Move, ...]) -> bool:
        return self._is_tidy and self._trail == path

    async def _act(self, move: Move) -> None:
        try:
            await self._try(move, None)
        except Stop as stop:
            if stop.code != "WRITE_REFUSED" or not move.only_searches:
                raise
            await self._try(move, "read")  # the guard still refuses whatever points to a write

    async def _try(self, move: Move, effect: Effect | None) -> None:
        drive = self._drive
        if (node := move.node_on(drive.screen)) is None:
            raise Stop("GONE", f'"{move.node.name}" is no longer on the screen.')
        await drive.act(move.verb, drive.refs.of(node, drive.screen), move.value, effect=effect)

    async def _decline(self) -> None:
        drive = self._drive
        while drive.screen.dialog:
            await drive.act("click", drive.refs.of(drive.screen.nodes[-1], drive.screen))
