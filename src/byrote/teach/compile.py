"""Turn a route through a journal into steps."""

from typing import Any

from byrote.capability.formats import Formats
from byrote.capability.profile import KnownScreen
from byrote.capability.steps import ENTERING, Act, Answer, Read
from byrote.guard.effects import is_harmless
from byrote.guard.kinds import kind_of
from byrote.locate.example import Example
from byrote.locate.find import find
from byrote.locate.shown import OPENED, Shown, where_shown
from byrote.locate.target import Found, Target
from byrote.locate.template import Binding, Context, loosen, names_in
from byrote.screen.model import Node
from byrote.screen.request import Request
from byrote.session.entries import holds_entry
from byrote.teach.describing import Describer
from byrote.teach.journal import Acted, Journal, Marked, Reading, Taught
from byrote.teach.reading import wording_around
from byrote.teach.route import Route


class Compiler:
    def __init__(self, journal: Journal, route: Route, formats: Formats) -> None:
        self.journal = journal
        self.route = route
        self.task = route.task
        self.describer = Describer(journal, formats, [*route.sign_in, *route.task])
        self.cautions: list[str] = []
        self.selectors: list[str] = list(names_in(journal.url))  # the inputs that choose the record
        self.steps: list[Act | Read] = []
        self._submitted: list[str] = list(self.selectors)
        self._opened: Node | None = None
        self._wrote = False
        for index, entry in enumerate(route.task):
            self.steps.append(self._read(entry) if isinstance(entry, Reading) else self._act(index, entry))

    def kinds(self, requests: list[Request]) -> tuple[str, ...]:
        ended = (r for r in requests if (r.done or r.navigation) and not (r.redirected and is_harmless(r)))
        kinds = [kind_of(request, self.journal.context, is_harmless(request)) for request in ended]
        # One plain GET is enough to say that the step loads something; the rest are free to vary.
        loads = [kind for kind in kinds if kind.startswith("GET ")]
        return tuple(dict.fromkeys(kind for kind in kinds if kind not in loads[6:] or kind in loads[:6]))

    def plain_steps(self, entries: list[Acted]) -> tuple[Act, ...]:
        """Steps for the profile, which are about no record."""
        steps = []
        for index, entry in enumerate(entries):
            describer = Describer(self.journal, self.describer.formats, [entry])
            example = Example(self.journal.context.only(()))
            target = describer.target(entry, example.context)
            steps.append(self._bare_act(entry, target, example, entries[index + 1 : index + 2]))
        return tuple(steps)

    def known_screen(self, marked: Marked, dismissal: list[Acted]) -> KnownScreen:
        text = loosen(self.journal.context.generalise(marked.node.name), lambda _: False)
        for name in names_in(text):
            text = text.replace(f"{{{name}}}", "{*}")
        return KnownScreen(kind=marked.kind, text=text, dismiss=self.plain_steps(dismissal))

    def _bare_act(self, entry: Acted, target: Target | None, example: Example, following: list[Any]) -> Act:
        assert target is not None
        wording = Example(self.journal.context.only(self.describer.inputs), True, example.record_words)
        reveals = entry.verb in ("click", "hover") and not (entry.requests or entry.dialogs or target.keys)
        after = following[0] if following else None
        if not (isinstance(after, Acted) and entry.effect == "read" and self._is_new(after.node, entry)):
            reveals = False
        return Act(
            do=entry.verb,
            intent=entry.intent and wording.wording(entry.intent)
            if entry.intent and example.context.values
            else entry.intent,
            target=target,
            value=entry.value,
            dialogs=tuple(
                Answer(text=wording.wording(" ".join(dialog.text.split())), accept=accept, reply=reply)
                for dialog, accept, reply in entry.dialogs
            ),
            sends=self.kinds([request for request in entry.requests if request not in entry.writes]),
            optional=entry.optional and entry.effect == "read",
            reveals=reveals and not self._picks_a_value(entry),
            keep_focus=entry.keep_focus,
            pace=entry.pace,
        )

    def _is_new(self, node: Node, entry: Acted) -> bool:
        def marks(each: Node) -> object:
            return each.role, each.name, *(each.attrs.get(key) for key in ("href", "name", "id"))

        return all(marks(other) != marks(node) for other in entry.screen.nodes)

    def _picks_a_value(self, entry: Acted) -> bool:
        """A click that changed a field, or closed what it was in, did more than open a menu."""

        def values(nodes: list[Node]) -> dict[int, str | None]:
            return {node.handle: node.value for node in nodes if node.value is not None}

        before, after = values(entry.screen.nodes), values(entry.after.nodes)
        changed = any(after.get(handle, value) != value for handle, value in before.items())
        return changed or entry.node.role == "option" or entry.node.row is not None

    def _context(self, entry: Taught) -> Context:
        """After a write, steps must also work before it is made, so they know only the record's keys."""
        context = self.describer.context_at(entry)
        return context.only(self._submitted) if self._wrote and isinstance(entry, Acted) else context

    def _act(self, index: int, entry: Acted) -> Act:
        context = self._context(entry)
        example = self.describer.example(entry, context=context)
        step = self._bare_act(
            entry, self.describer.target(entry, context), example, self.task[index + 1 : index + 2]
        )
        earlier = self.task[index - 1] if index else None
        new_page = not isinstance(earlier, Acted) or bool(earlier.requests) or earlier.verb not in ENTERING
        checked = entry.effect == "write" or (new_page and example.about_record)
        acts = bool(entry.requests or entry.effect == "write") and entry.verb not in ENTERING
        step = step.model_copy(
            update={
                "effect": entry.effect,
                "given": self.given(entry, entry.node, step.target) if checked else (),
                "holds": self._holds(index, entry) if acts else (),
                "turns": self.kinds(self.route.turns.get(entry, [])),
            }
        )
        self._note_use(index, entry, step)
        return step

    def _note_use(self, index: int, entry: Acted, step: Act) -> None:
        keys = [name for name in step.target.keys if name in self.describer.inputs]
        if keys and entry.verb == "click":
            self._opened = entry.node
        if entry.effect == "write":
            self._wrote, self._submitted = True, list(self.selectors)
            return
        sent = (
            bool(entry.requests)
            or entry.keep_focus
            or (entry.verb in ("click", "press") and not step.reveals)
        )
        entered = self._entered_since_last_page(index + 1, including=entry) if sent else []
        names = [
            name
            for _, each in entered
            for name in self.describer.entered(each)
            if name in self.describer.inputs
        ]
        self._submitted += [name for name in (*keys, *names) if name not in self._submitted]
        if not self._wrote:
            # What is submitted on the way to a review page is the write's data, and not a search.
            writes_later = any(isinstance(e, Acted) and e.effect == "write" for e in self.task[index:])
            searches = names if not (writes_later and self.selectors) else []
            self.selectors += [
                name for name in dict.fromkeys((*keys, *searches)) if name not in self.selectors
            ]

    def _read(self, entry: Reading) -> Read:
        target = self.describer.target(entry)
        given = self.given(entry, entry.node, target) if entry.node and target else ()
        plain = entry.node is not None and entry.output.type != "table"
        if target and self.selectors and not (given or target.keys or self._opened or self._wrote):
            self.cautions.append(
                f"The screen that {entry.name} is read from does not show {', '.join(self.selectors)}, "
                "so the app is trusted to show the right record."
            )
        if target and not self._wrote:
            self.selectors += [
                n for n in target.keys if n in self.describer.inputs and n not in self.selectors
            ]
        return Read(
            do="read",
            intent=entry.intent and self.describer.example(entry).wording(entry.intent),
            given=given,
            output=entry.name,
            target=target,
            pick=wording_around(entry, self.describer.example(entry))[1] if plain else None,
            turns=self.kinds(self.route.turns.get(entry, [])),
        )

    def given(
        self, entry: Taught, node: Node, target: Target | None, screen_of: Any = None
    ) -> tuple[Shown, ...]:
        """Where this node's screen shows the inputs that led to it."""
        screen = screen_of or entry.screen
        example = self.describer.example(entry, node, self.journal.context)
        pages = [node.page, *(page for page in screen.pages if page is not node.page)]
        typed = [e.node for e in self.task if isinstance(e, Acted) and e.verb in ENTERING]
        codes = {each.attrs.get("name", each.name) for each in typed}
        elements = {(each.page.document.id, each.handle) for each in typed}
        echoes = frozenset(
            other
            for page in pages
            for other in page.controls
            if other.value is not None
            and (
                (page.document.id, other.handle) in elements
                or (other.attrs.get("name", other.name) in codes and other.form is not node.form)
            )
        )
        proven = () if target is None or target.hit else target.keys
        names = [name for name in self._submitted if name not in proven]
        places = [
            next(filter(None, (where_shown(name, page, example, echoes) for page in pages)), None)
            for name in names
        ]
        if isinstance(entry, Reading) and entry.output.type == "table":
            places = [place for place in places if place is None or place.where != "column"]
        shown = tuple(filter(None, places))
        opened = self._opened
        if (
            not shown
            and not proven
            and opened
            and example.is_private(opened.name)
            and opened.page is not node.page
        ):
            example.context = Context({OPENED: Binding.of(opened.name)}, example.context.base_url)
            shown = tuple(filter(None, [where_shown(OPENED, node.page, example, echoes)]))
        return shown

    def _entered_since_last_page(self, end: int, including: Acted | None = None) -> list[tuple[int, Acted]]:
        entered = []
        for index in reversed(range(end)):
            entry = self.task[index]
            if isinstance(entry, Acted) and entry.verb in ENTERING:
                entered.append((index + 1, entry))
            elif isinstance(entry, Acted) and entry is not including and (entry.navigated or entry.writes):
                break
        return entered[::-1]

    def _holds(self, index: int, entry: Acted) -> tuple[int, ...]:
        """The entries that were still in their fields, as entered, when this step sent them."""
        held = []
        for number, earlier in self._entered_since_last_page(index):
            step = self.steps[number - 1]
            place = (earlier.node.page.document.id, earlier.node.handle)
            now = next(
                (n for p in entry.screen.pages for n in p.controls if (p.document.id, n.handle) == place),
                None,
            )
            if (
                now is None
                and step.target
                and isinstance(found := find(step.target, entry.screen, self.journal.context), Found)
            ):
                now = found.node
            if now and holds_entry(earlier.verb, earlier.value or "", now, self.journal.context):
                held.append(number)
        return tuple(held)
