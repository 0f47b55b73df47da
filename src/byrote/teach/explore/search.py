"""The best-first search: try the most promising lead, look, and queue what the new screen offers."""

import heapq
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from urllib.parse import urlsplit

from byrote.errors import ByroteError, Stop, UsageError
from byrote.locate.lists import turns_page
from byrote.locate.template import names_in
from byrote.screen.tree import Screen
from byrote.teach.drive import Drive
from byrote.teach.explore.aim import Aim
from byrote.teach.explore.answers import Expected, Place, places
from byrote.teach.explore.forms import search_leads
from byrote.teach.explore.links import link_leads
from byrote.teach.explore.moves import Lead, Move, look_of
from byrote.teach.explore.sign_in import password_field
from byrote.teach.explore.walker import FATAL, Walker
from byrote.teach.saving import Saved

Save = Callable[[str | None], Awaitable[Saved]]

_PATIENCE = 8  # leads to try for a better way, once a doubtful one is in hand
_MOST_PROOFS = 3


class Explorer:
    budget = {"steps": "400"}  # a replay's default is too small for a search

    def __init__(
        self, expect: Mapping[str, str], consts: Mapping[str, str], tell: Callable[[str], None]
    ) -> None:
        """`expect` maps each output, as `name` or `name:type`, to the text that the screen shows."""
        self._expected = [Expected.of(key, text) for key, text in expect.items()]
        self._consts = consts
        self._tell = tell

    def __str__(self) -> str:
        return "explorer"

    async def teach(self, drive: Drive, save: Save) -> Saved:
        journal = drive.journal
        for each in self._expected:
            if each.name in (*journal.inputs, *journal.secrets):
                raise UsageError("BAD_NAME", f"{each.name!r} names an input or secret. Rename the output.")

        def tell(text: str) -> None:
            self._tell(drive.session.redactor.private(text))

        drive.takes_pictures = False
        walker = Walker(drive, self._consts, tell)
        taken = await walker.sign_in()
        spare = {name: value for name, value in self._consts.items() if name not in taken}
        aim = Aim(journal, (each.name for each in self._expected), spare)
        aim.inputs -= taken
        return await _Search(drive, walker, aim, self._expected, tell, save).run()


@dataclass(frozen=True)
class _Sighting:
    place: Place
    moves: int  # that had been taken
    inputs: int  # that had been used


@dataclass(frozen=True)
class _Spot:
    """A screen, by the way that leads to it."""

    path: tuple[Move, ...] = ()
    used: frozenset[str] = frozenset()
    searched: bool = False
    scent: float = 0  # what the way here adds to the promise of its leads
    seen: Mapping[str, _Sighting] = field(default_factory=dict)  # by output

    @property
    def merit(self) -> float:
        return 10 * self.searched + sum(each.place.rank for each in self.seen.values()) - len(self.path) / 10


def _only_narrows(lead: Lead, before: Screen, after: Screen) -> bool:
    """Whether a link led from a list to the same list, filtered or sorted."""
    node = lead.moves[-1].node
    if lead.uses or turns_page(node) or "href" not in node.attrs:
        return False
    lists = [table.headings for table in node.page.tables if table.rows]
    path = urlsplit(node.page.document.url).path
    return any(
        table.headings in lists
        for page in after.pages
        if page not in before.pages and urlsplit(page.document.url).path == path
        for table in page.tables
    )


class _Search:
    def __init__(
        self,
        drive: Drive,
        walker: Walker,
        aim: Aim,
        expected: list[Expected],
        tell: Callable[[str], None],
        save: Save,
    ) -> None:
        self._drive, self._walker, self._aim = drive, walker, aim
        self._expected, self._tell, self._save = expected, tell, save
        self._queue: list[tuple[float, int, _Spot, Screen, Lead]] = []
        self._order = count()
        self._tried: set[object] = set()
        self._screens: set[object] = set()
        self._in_hand: _Spot | None = None  # the best way found, while a better one is looked for
        self._patience = _PATIENCE
        self._home = drive.screen
        self._titles: dict[str, None] = {}
        self._searches: dict[str, None] = {}
        self._glimpsed: set[str] = set()  # outputs that showed anywhere at all
        self._failures: list[str] = []

    async def run(self) -> Saved:
        self._survey(_Spot(used=self._aim.inputs & set(names_in(self._drive.journal.url))), None, None)
        meter = self._drive.meter
        try:
            while (self._queue or self._in_hand) and len(self._failures) < _MOST_PROOFS:
                found = self._in_hand
                is_late = found and meter.steps + 3 * len(found.path) + 10 > meter.budget.steps
                if found and (self._patience <= 0 or is_late or not self._queue):
                    self._in_hand, self._patience = None, _PATIENCE
                    if saved := await self._finish(found):
                        return saved
                else:
                    await self._follow(*heapq.heappop(self._queue)[2:])
        except Stop as stop:
            if stop.code != "BUDGET":
                raise
            raise Stop("BUDGET", f"{stop.message} {self._account()}") from None
        raise Stop("PROOF_FAILED" if self._failures else "NOT_DISCOVERED", self._account())

    async def _follow(self, spot: _Spot, screen: Screen, lead: Lead) -> None:
        if (lead.shape, spot.used) in self._tried:
            return
        self._tried.add((lead.shape, spot.used))
        self._patience -= self._in_hand is not None
        self._tell(f"Trying: {lead}")
        walker, path = self._walker, (*spot.path, *lead.moves)
        try:
            if spot.used or not await walker.jump(spot.path, lead.moves[0]):
                await walker.reach(spot.path, lead.moves[0])
                await walker.walk(lead.moves)
        except (Stop, UsageError) as error:
            self._pass_over(error)
            return
        if lead.searches:
            self._searches[next(f'"{m.node.name}"' for m in lead.moves if names_in(m.value or ""))] = None
        scent = 0.5 * spot.scent + 0.4 * min(lead.promise, 6) - 0.7
        reached = _Spot(path, spot.used | lead.uses, spot.searched or lead.searches, scent, spot.seen)
        self._survey(reached, screen, lead)

    def _pass_over(self, error: ByroteError) -> None:
        if error.code in FATAL:
            raise error
        self._tell(f"  Left alone: {error.message.partition(' Nothing was sent.')[0]}")

    def _survey(self, spot: _Spot, before: Screen | None, lead: Lead | None) -> None:
        screen, aim = self._drive.screen, self._aim
        state = (screen.content, spot.used, spot.searched)
        if state in self._screens or (before and password_field(screen) and not password_field(before)):
            return
        if before and lead and _only_narrows(lead, before, screen):
            return  # a filter that fits the example would hide other records, and call them not found
        self._screens.add(state)
        document = screen.pages[-1].document
        self._titles[document.title or urlsplit(document.url).path] = None
        spot = self._with_sightings(spot, screen)
        old = {look_of(node) for node in before.nodes if node.clickable} if before else set()
        after_search = lead is not None and lead.searches
        # A screen that has stopped showing the key has probably left the record.
        shown = aim.keys_in(node.name for node in screen.nodes)
        scent = spot.scent + (2 if spot.used & shown else -2 if spot.used else 0)
        for each in (
            *search_leads(screen, aim, aim.inputs - spot.used),
            *link_leads(screen, aim, after_search),
        ):
            is_old = look_of(each.moves[0].node) in old and not each.searches and each.shape != screen.content
            if is_old and not (lead and lead.uses):
                continue  # it is queued already, by a shorter way
            # The menu is worth another look only in an app that keeps the chosen record in its session.
            promise = each.promise + scent - 10 * is_old - 4 * ((each.shape, frozenset()) in self._tried)
            heapq.heappush(self._queue, (-promise, next(self._order), spot, screen, each))

    def _with_sightings(self, spot: _Spot, screen: Screen) -> _Spot:
        seen, used = dict(spot.seen), spot.used
        for each in self._expected:
            found = places(each, screen, self._aim, self._drive.formats)
            self._glimpsed |= {each.name} if found else set()
            best = next((place for place in found if self._counts(place, spot)), None)
            old = seen.get(each.name)
            if best and (old is None or (len(used), best.rank) > (old.inputs, old.place.rank)):
                seen[each.name] = _Sighting(best, len(spot.path), len(used))
        spot = replace(spot, seen=seen)
        used = used.union(*(each.place.keys for each in seen.values()))
        is_news = any(each.moves == len(spot.path) for each in seen.values())
        if is_news and len(seen) == len(self._expected) and used == self._aim.inputs:
            if self._in_hand is None or spot.merit > self._in_hand.merit:
                self._in_hand = spot
            # Lists grow and page, and a bare part of a text may be a coincidence.
            is_direct = spot.searched or not used or bool(names_in(self._drive.journal.url))
            if is_direct and all(s.place.part is None or s.place.fit >= 1 for s in seen.values()):
                self._in_hand, self._patience = spot, 0
        return spot

    def _counts(self, place: Place, spot: _Spot) -> bool:
        """Whether this can be the record's own value, and not a word that every page shows."""
        if place.keys or not self._aim.inputs:
            return True
        node = place.node
        twins = (n for n in self._home.nodes if (n.text, n.label) == (node.text, node.label))
        is_furniture = spot.path and any(look_of(twin) == look_of(node) for twin in twins)
        return bool(spot.used) and not is_furniture

    async def _finish(self, spot: _Spot) -> Saved | None:
        """Read the outputs and save. After any detour, the way is walked once more for a clean journal."""
        drive, walker, done = self._drive, self._walker, 0
        first = min(each.moves for each in spot.seen.values())
        self._tell(f"Found {', '.join(spot.seen)}. Proving it in a fresh session.")
        try:
            if walker.came_straight_by(spot.path[:first]):
                done = first
            else:
                await walker.go_home()
            drive.takes_pictures = True
            for each in sorted(self._expected, key=lambda each: spot.seen[each.name].moves):
                moves = spot.seen[each.name].moves
                await walker.walk(spot.path[done:moves], next(iter(spot.path[moves:]), None))
                await self._read(each, spot)
                done = moves
            return await self._save(None)
        except (Stop, UsageError) as error:
            self._pass_over(error)
            self._failures.append(error.message)
            drive.takes_pictures = False
            for each in self._expected:
                drive.journal.context.values.pop(each.name, None)
            await walker.go_home()
            return None

    async def _read(self, expected: Expected, spot: _Spot) -> None:
        drive = self._drive
        found = [p for p in places(expected, drive.screen, self._aim, drive.formats) if self._counts(p, spot)]
        problem: ByroteError = Stop("GONE", f'"{expected.text}" did not show a second time.')
        for place in found:
            try:
                ref = drive.refs.of(place.node, drive.screen)
                await drive.read(expected.name, ref, expected.type, value=place.part)
                return
            except (Stop, UsageError) as error:
                problem = error
        raise problem

    def _account(self) -> str:
        """Where the search looked, and what to try next."""
        titles = ", ".join(f'"{title}"' for title in list(self._titles)[:8]) + ", …" * (len(self._titles) > 8)
        fields = ", ".join(list(self._searches)[:6])
        searched = f"searched by {fields}" if fields else "found no search to use"
        unseen = [f'"{each.text}"' for each in self._expected if each.name not in self._glimpsed]
        if self._failures:
            cause = f"found the answer, but could not prove the way to it. {self._failures[-1]}"
            advice = "Try another example"
        elif password_field(self._home):
            cause = "did not get past the sign-in."
            advice = "Set BYROTE_SECRET_PASSWORD and pass --secret password"
        elif unseen:
            cause = f"never saw {' or '.join(unseen)}."
            advice = "Check that --expect is the text as shown, and name the app's own menus in --goal"
        else:
            cause = "saw the answer, but not on a screen that every input led to."
            advice = "Check the inputs, and name each as the app labels its field"
        looked = f"It looked at {len(self._screens)} screens ({titles}) and {searched}"
        return f"The explorer {cause} {looked}. {advice}, or teach the task with `byrote drive`."
