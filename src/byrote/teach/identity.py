"""Follow, step by step, which inputs choose the record, and say where each screen shows them."""

from byrote.capability.steps import ENTERING, Act
from byrote.locate.shown import OPENED, Shown, where_shown
from byrote.locate.target import Target
from byrote.locate.template import Binding, Context, names_in
from byrote.screen.model import TOGGLE_ROLES, Node, Page
from byrote.screen.tree import Screen
from byrote.teach.describing import Describer
from byrote.teach.journal import Acted, Reading, Taught


class Identity:
    def __init__(self, describer: Describer, task: list[Taught]) -> None:
        self._describer = describer
        self._task = task
        self.selectors: list[str] = list(names_in(describer.journal.url))  # the inputs that choose the record
        self.submitted: list[str] = list(self.selectors)  # all that the app has been told
        self.opened: Node | None = None  # the keyed link or row that was clicked last
        self.wrote = False

    def _inputs(self, names: tuple[str, ...]) -> list[str]:
        return [name for name in names if name in self._describer.inputs]

    def acted(self, entry: Acted, step: Act, entered: list[Acted]) -> None:
        """`entered` is what had been entered on the page, up to and including this step."""
        if entry.effect == "write":
            if not self.wrote and (step.target.in_row or step.target.item):  # it picks its own record
                _extend(self.selectors, self._inputs(step.target.keys))
            self.wrote, self.submitted = True, list(self.selectors)
            return
        is_choice = entry.node.role in TOGGLE_ROLES and not step.target.in_row
        keys = [] if is_choice else self._inputs(step.target.keys)
        writes_later = any(e.effect == "write" for e in self._acts[self._acts.index(entry) :])
        if entry.node.role == "option" and writes_later and self.selectors:
            return  # a value for the write's form
        if keys and entry.verb == "click":
            self.opened = entry.node
        sent = (
            entry.requests
            or entry.keep_focus
            or (entry.verb in ("click", "press", "navigate") and not step.reveals)
        )
        names = [n for each in entered if sent for n in self._inputs(self._describer.entered(each))]
        _extend(self.submitted, [*keys, *names])
        if not self.wrote:
            # What is submitted on the way to a review page is the write's data, and not a search.
            _extend(self.selectors, keys if writes_later and self.selectors else [*keys, *names])

    def read(self, target: Target) -> None:
        if not self.wrote:
            _extend(self.selectors, self._inputs(target.keys))

    @property
    def _acts(self) -> list[Acted]:
        return [entry for entry in self._task if isinstance(entry, Acted)]

    def given(
        self, entry: Taught, node: Node, target: Target | None, screen: Screen | None = None
    ) -> tuple[Shown, ...]:
        """Where this node's screen shows the inputs that led to it."""
        example = self._describer.example(entry, node, self._describer.journal.context)
        pages = [node.page, *(page for page in (screen or entry.screen).pages if page is not node.page)]
        echoes = self._echoes(node, pages)
        proven = () if target is None or target.hit or _is_a_records_own_link(target) else target.keys
        places = (
            next(filter(None, (where_shown(name, page, example, echoes) for page in pages)), None)
            for name in self.submitted
            if name not in proven
        )
        whole_table = isinstance(entry, Reading) and entry.output.type == "table"
        shown = tuple(place for place in places if place and not (whole_table and place.where == "column"))
        opened = self.opened
        if shown or proven or not opened or opened.page is node.page or not example.is_private(opened.name):
            return shown
        example.context = Context({OPENED: Binding.of(opened.name)}, example.context.base_url)
        return tuple(filter(None, [where_shown(OPENED, node.page, example, echoes)]))

    def _echoes(self, node: Node, pages: list[Page]) -> frozenset[Node]:
        """Fields that only show what was typed into them, which says nothing of the record."""
        typed = [entry.node for entry in self._acts if entry.verb in ENTERING]
        codes = {each.attrs.get("name", each.name) for each in typed}
        elements = {(each.page.document.id, each.handle) for each in typed}
        return frozenset(
            other
            for page in pages
            for other in page.controls
            if other.value is not None
            if (page.document.id, other.handle) in elements
            or (other.attrs.get("name", other.name) in codes and other.form is not node.form)
        )


def _is_a_records_own_link(target: Target) -> bool:
    """Such as "Edit" on a record's page, which has the key only in its address."""
    named = bool(target.name) and not names_in(target.name or "")
    return named and bool(names_in(target.link or "")) and not (target.in_row or target.item)


def _extend(names: list[str], more: list[str]) -> None:
    names += [name for name in dict.fromkeys(more) if name not in names]
