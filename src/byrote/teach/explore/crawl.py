"""Chart an app: follow one link of each shape, nearest first, with the explorer's caution."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from byrote.errors import Stop, UsageError
from byrote.locate.links import Address, address, shape_of
from byrote.locate.lists import turns_page
from byrote.locate.template import loosen
from byrote.screen.model import Node, Page
from byrote.screen.words import has_digit
from byrote.teach.drive import Drive
from byrote.teach.explore.aim import Aim
from byrote.teach.explore.caution import may_follow
from byrote.teach.explore.chart import Chart, ChartedForm, ChartedLink, ChartedScreen
from byrote.teach.explore.forms import search_leads
from byrote.teach.explore.links import link_leads
from byrote.teach.explore.moves import Lead, Move, look_of
from byrote.teach.explore.sign_in import password_field
from byrote.teach.explore.walker import FATAL, Walker


@dataclass(frozen=True)
class _Turning:
    source: ChartedScreen
    path: tuple[Move, ...]  # to the source
    lead: Lead


def _kind_of(lead: Lead) -> object:
    """A scripted control that many screens share, such as a drop-down in the header, is tried once."""
    move = lead.moves[0]
    is_scripted = not (lead.searches or move.node.row or "href" in move.node.attrs)
    return (move.verb, look_of(move.node), move.node.section) if is_scripted else lead.shape


class Crawl:
    def __init__(self, drive: Drive, consts: Mapping[str, str], tell: Callable[[str], None]) -> None:
        self._drive = drive
        self._mask = drive.session.redactor.private
        self._tell: Callable[[str], None] = lambda text: tell(self._mask(text))
        self._walker = Walker(drive, consts, self._tell)
        self._aim = Aim(drive.journal, (), dict(consts))
        self._chart = Chart()
        self._screens: dict[tuple[str, str], ChartedScreen] = {}
        self._queue: deque[_Turning] = deque()
        self._met: set[object] = set()  # shapes of leads, forms, and names of links left alone

    async def run(self) -> Chart:
        drive = self._drive
        drive.takes_pictures = drive.actor.describes = False
        first = self._charted()
        taken = await self._walker.sign_in()
        self._aim.inputs -= taken
        self._aim.consts = {name: text for name, text in self._aim.consts.items() if name not in taken}
        self._arrive(first, "sign in", ())
        try:
            while self._queue:
                await self._follow(self._queue.popleft())
        except Stop as stop:
            if stop.code != "BUDGET":
                raise
            self._chart.untried = len(self._queue) + 1
        return self._chart

    async def _follow(self, turning: _Turning) -> None:
        walker, path, moves = self._walker, turning.path, turning.lead.moves
        label = self._mask(" > ".join(move.node.name for move in moves))
        self._tell(f"Trying: {turning.lead}")
        try:
            if not await walker.jump(path, moves[0]):
                await walker.reach(path, moves[0])
                await walker.walk(moves)
        except (Stop, UsageError) as error:
            if error.code in FATAL:
                raise
            turning.source.left_alone.append(f"{label} ({error.code})")
            return
        self._arrive(turning.source, label, (*path, *moves))

    def _arrive(self, source: ChartedScreen, label: str, path: tuple[Move, ...]) -> None:
        screen, entries = self._drive.screen, self._drive.journal.entries
        last = self._drive.actor.last[0] if path and entries and self._drive.actor.last else None
        only_opened_a_menu = last and not last.requests and last.screen.texts <= screen.texts
        here = source if only_opened_a_menu else self._charted()
        link = ChartedLink(source.id, here.id, label)
        if here is not source and link not in self._chart.links:
            self._chart.links.append(link)
        self._note_contents(here)
        fresh = [lead for lead in self._leads(path) if self._is_new(_kind_of(lead))]
        turnings = [_Turning(here, path, lead) for lead in fresh]
        if only_opened_a_menu:  # its entries are as near as it was, and cheapest to try now
            self._queue.extendleft(reversed(turnings))
        else:
            self._queue.extend(turnings)

    def _leads(self, path: tuple[Move, ...]) -> Iterator[Lead]:
        screen = self._drive.screen
        if path and password_field(screen):
            return
        searches = search_leads(screen, self._aim, self._aim.inputs)
        yield from sorted(searches, key=lambda lead: -lead.promise)[:1]
        for lead in link_leads(screen, self._aim, searched=False):
            move = lead.moves[0]
            only_lights_up = move.verb == "hover" and "@click" in move.node.attrs
            if not (only_lights_up or turns_page(move.node)):
                yield lead

    def _is_new(self, thing: object) -> bool:
        is_new = thing not in self._met
        self._met.add(thing)
        return is_new

    def _charted(self) -> ChartedScreen:
        """A screen is known by the frame that loaded last: the shape of its address, and its heading."""
        page = self._drive.screen.newest
        heading = next((node.name for node in page.nodes if node.role == "heading"), "")
        shape = self._shape(address(page.document.url, "", self._drive.journal.context.base_url))
        key = shape, loosen(heading, lambda _: False)
        if key not in self._screens:
            title = self._mask(page.document.title or heading or shape)
            self._screens[key] = ChartedScreen(f"s{len(self._screens) + 1}", title, shape)
            self._chart.screens.append(self._screens[key])
            self._note_contents(self._screens[key])
        return self._screens[key]

    def _shape(self, found: Address) -> str:
        return self._mask(shape_of(found, self._drive.journal.context, has_digit)).rstrip("?") or "./"

    def _note_contents(self, here: ChartedScreen) -> None:
        """What many screens share, such as a search box, is put on the first of them."""
        for page in self._drive.screen.pages:
            for form in self._forms(page):
                if self._is_new(repr(form)):
                    here.add(form)
            shunned = (n for n in page.controls if n.role == "link" and not may_follow(n))
            here.left_alone += [
                self._mask(n.name) for n in shunned if self._is_new(loosen(n.name, has_digit))
            ]

    def _forms(self, page: Page) -> Iterator[ChartedForm]:
        for form, run in groupby(page.controls, lambda control: control.form):
            controls = list(run)
            fields = self._names([control for control in controls if control.value is not None])
            buttons = self._names([control for control in controls if control.role == "button"])
            if fields and form:
                base_url = self._drive.journal.context.base_url
                action = address(form.attrs.get("action", ""), page.document.base, base_url)
                method = form.attrs.get("method", "get").lower()
                yield ChartedForm(method, self._shape(Address(action.path)), fields, buttons)
            elif fields:
                yield ChartedForm("script", "", fields, buttons)

    def _names(self, controls: list[Node]) -> list[str]:
        """A table's first row stands for the rest."""
        kept = (c for c in controls if not c.row or c.row not in c.row.table.rows[1:])
        return list(dict.fromkeys(self._mask(control.name) for control in kept))
