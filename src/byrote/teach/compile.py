"""Turn a route through a journal into steps."""

from collections.abc import Sequence

from byrote.capability.formats import Formats
from byrote.capability.profile import KnownScreen
from byrote.capability.steps import ENTERING, Act, Answer, Read
from byrote.guard.effects import is_harmless
from byrote.guard.kinds import kind_of
from byrote.locate.example import Example
from byrote.locate.target import Target
from byrote.locate.template import Context, loosen, names_in
from byrote.replay.checkpoint import field_of
from byrote.screen.model import TOGGLE_ROLES, Node
from byrote.screen.request import Request
from byrote.session.entries import holds_entry, same_element, with_date_format
from byrote.teach.describing import Describer
from byrote.teach.entering import suggestion_pattern
from byrote.teach.identity import Identity
from byrote.teach.journal import ISO_DATE, Acted, Journal, Marked, Reading, Taught
from byrote.teach.reading import wording_around
from byrote.teach.route import Route

_MOST_LOADS = 6


class Compiler:
    def __init__(self, journal: Journal, route: Route, formats: Formats) -> None:
        self.journal = journal
        self.route = route
        self.task = route.task
        self.describer = Describer(journal, formats, [*route.sign_in, *route.task])
        self.cautions: list[str] = []
        self._identity = Identity(self.describer, route.task)
        self.selectors = self._identity.selectors
        self.given = self._identity.given
        self.steps: list[Act | Read] = []
        for index, entry in enumerate(route.task):
            self.steps.append(
                self._read(index, entry) if isinstance(entry, Reading) else self._act(index, entry)
            )

    def kinds(self, requests: list[Request]) -> tuple[str, ...]:
        ended = (r for r in requests if (r.done or r.navigation) and not (r.redirected and is_harmless(r)))
        kinds = [kind_of(request, self.journal.context, is_harmless(request)) for request in ended]
        # A few plain GETs are enough to say that the step loads something; the rest are free to vary.
        surplus = [kind for kind in dict.fromkeys(kinds) if kind.startswith("GET ")][_MOST_LOADS:]
        return tuple(kind for kind in dict.fromkeys(kinds) if kind not in surplus)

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

    def _bare_act(
        self, entry: Acted, target: Target | None, example: Example, following: Sequence[Taught]
    ) -> Act:
        assert target is not None
        wording = Example(
            self.journal.context.only(self.describer.inputs), True, example.record_words
        ).wording
        usual_dates = entry.date_format == (self.describer.formats.date or ISO_DATE)
        return Act(
            do=entry.verb,
            intent=wording(entry.intent) if entry.intent and example.context.values else entry.intent,
            target=_as_chosen(target),
            value=entry.value,
            date_format=None if usual_dates and entry.node.attrs.get("type") != "date" else entry.date_format,
            dialogs=tuple(
                Answer(text=wording(" ".join(dialog.text.split())), accept=accept, reply=reply)
                for dialog, accept, reply in entry.dialogs
            ),
            sends=self.kinds([request for request in entry.requests if request not in entry.writes]),
            optional=entry.optional and entry.effect == "read",
            reveals=not target.keys and any(_only_reveals(entry, after) for after in following),
            keep_focus=entry.keep_focus,
            pace=entry.pace,
        )

    def _act(self, index: int, entry: Acted) -> Act:
        identity, context = self._identity, self.describer.context_at(entry)
        if identity.wrote:  # such steps must also work before the write, so they know only the record's keys
            context = context.only(identity.submitted)
        example = self.describer.example(entry, context=context)
        earlier = self.task[index - 1] if index else None
        target = self.describer.target(entry, context)
        if target and (entry.node.role == "option" or (isinstance(earlier, Acted) and earlier.keep_focus)):
            target = _as_suggested(target, entry.node, context)
        step = self._bare_act(entry, target, example, self.task[index + 1 : index + 2])
        new_page = not isinstance(earlier, Acted) or bool(earlier.requests) or earlier.verb not in ENTERING
        checked = entry.effect == "write" or (new_page and example.about_record)
        entered = self._entered_before(index)
        submits = entry.requests or entry.effect == "write"
        hides_a_field = any(not same_element(each.node, entry.after) for each in entered.values())
        step = step.model_copy(
            update={
                "effect": entry.effect,
                "given": self.given(entry, entry.node, step.target) if checked else (),
                "holds": self._held(entered, entry)
                if (submits or hides_a_field) and entry.verb not in ENTERING
                else (),
                "turns": self.kinds(self.route.turns.get(entry, [])),
            }
        )
        identity.acted(entry, step, [*entered.values(), entry])
        return step

    def _read(self, index: int, entry: Reading) -> Read:
        identity, target = self._identity, self.describer.target(entry)
        given = self.given(entry, entry.node, target) if entry.node and target else ()
        if target and self.selectors and not (given or target.keys or identity.opened or identity.wrote):
            self.cautions.append(
                f"The screen that {entry.name} is read from does not show {', '.join(self.selectors)}, "
                "so the app is trusted to show the right record."
            )
        if target:
            identity.read(target)
        example = self.describer.example(entry)
        plain = entry.node is not None and entry.output.type != "table"
        just_entered = {n: each for n, each in self._entered_before(index).items() if n == index}
        return Read(
            do="read",
            intent=entry.intent and example.wording(entry.intent),
            given=given,
            holds=self._held(just_entered, entry),
            output=entry.name,
            target=target,
            pick=wording_around(entry, example)[1] if plain else None,
            turns=self.kinds(self.route.turns.get(entry, [])),
        )

    def _entered_before(self, end: int) -> dict[int, Acted]:
        """By step number, what had been entered since the page was last submitted."""
        entered: dict[int, Acted] = {}
        for number, entry in enumerate(self.task[:end], 1):
            if isinstance(entry, Acted) and entry.verb in ENTERING:
                entered[number] = entry
            elif isinstance(entry, Acted) and (entry.navigated or entry.writes):
                # A lookup in a popup or a frame leaves the form that opened it as it was.
                later = self.task[end].screen
                entered = {
                    n: e for n, e in entered.items() if not entry.writes and same_element(e.node, later)
                }
        return entered

    def _held(self, entered: dict[int, Acted], entry: Taught) -> tuple[int, ...]:
        """The steps whose entries were still in their fields, as entered, when this one came."""
        held = []
        for number, earlier in entered.items():
            step, value = self.steps[number - 1], earlier.value or ""
            assert isinstance(step, Act)
            context = with_date_format(value, earlier.date_format, self.journal.context)
            now = field_of(step, earlier.node, entry.screen, context)
            if now and holds_entry(earlier.verb, value, now, context):
                held.append(number)
        return tuple(held)


def _as_chosen(target: Target) -> Target:
    """A radio button or checkbox that an input picks keeps no mark of the example's own choice."""
    if target.role not in TOGGLE_ROLES or target.in_row or not target.keys:
        return target
    marks = {key: getattr(target, key) for key in ("name", "choice", "id", "test_id")}
    kept = next((key for key, text in marks.items() if names_in(text or "")), None)
    if kept is None:
        return target
    dropped = dict.fromkeys((*marks.keys() - {kept}, "before", "after"))
    field = target.field if target.role == "radio" or target.choice else None
    return Target(
        **target.model_dump() | dropped | {"field": field, "unlike": (), "needs": ("field",) * bool(field)}
    )


def _as_suggested(target: Target, node: Node, context: Context) -> Target:
    """Suggestions all begin alike, so only the input and the figures around it may tell the right one."""
    if not names_in(target.name or "") or target.in_row:
        return target
    name = suggestion_pattern(node.name, context)
    return (
        Target(role=target.role, name=name, frame=target.frame)
        if context.matches(name, node.name)
        else target
    )


def _only_reveals(entry: Acted, following: Taught) -> bool:
    """Whether the action did no more than open the menu that holds the next control."""
    if entry.verb not in ("click", "hover") or entry.requests or entry.dialogs or entry.effect == "write":
        return False
    if not isinstance(following, Acted) or entry.node.role == "option" or entry.node.row:
        return False

    def marks(node: Node) -> object:
        return node.role, node.name, *(node.attrs.get(key) for key in ("href", "name", "id"))

    fields = (node for node in entry.screen.nodes if node.value is not None)
    changed_a_field = any((same_element(node, entry.after) or node).value != node.value for node in fields)
    return not changed_a_field and marks(following.node) not in map(marks, entry.screen.nodes)
