"""Turn a route through a journal into steps."""

import re
from collections import Counter
from collections.abc import Sequence

from byrote.capability.formats import Formats
from byrote.capability.profile import KnownScreen
from byrote.capability.steps import ENTERING, Act, Answer, Read
from byrote.guard.effects import is_harmless
from byrote.guard.kinds import kind_of
from byrote.locate.example import Example
from byrote.locate.target import Target
from byrote.locate.template import loosen, names_in
from byrote.replay.checkpoint import field_of
from byrote.screen.model import WHOLE_PAGE, Node
from byrote.screen.request import Request
from byrote.session.entries import holds_entry, same_element, with_date_format
from byrote.teach.choices import for_any_choice, key_typed_before
from byrote.teach.describing import Describer
from byrote.teach.identity import Identity
from byrote.teach.journal import ISO_DATE, Acted, Journal, Marked, Reading, Taught
from byrote.teach.navigating import relative_address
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
        self._polls = _polls(journal)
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

    def plain_steps(self, entries: list[Acted], keyed: bool = False) -> tuple[Act, ...]:
        """Steps for the profile, which are about no record unless `keyed`."""
        steps = []
        for index, entry in enumerate(entries):
            describer = Describer(self.journal, self.describer.formats, [entry])
            example = Example(self.journal.context.only(self.selectors if keyed else ()))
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
        reads = [request for request in entry.requests if request not in entry.writes]
        aside = [r for r in reads if _address(r) in self._polls or not (r.navigation or 0 < r.status < 400)]
        return Act(
            do=entry.verb,
            intent=wording(entry.intent) if entry.intent and example.context.values else entry.intent,
            target=target,
            value=relative_address(entry.value or "", self.journal.context.base_url)
            if entry.verb == "navigate"
            else entry.value,
            date_format=None if usual_dates and entry.node.attrs.get("type") != "date" else entry.date_format,
            dialogs=tuple(
                Answer(text=wording(" ".join(dialog.text.split())), accept=accept, reply=reply)
                for dialog, accept, reply in entry.dialogs
            ),
            sends=self.kinds([r for r in reads if r not in aside]),
            tolerates=tuple(
                dict.fromkeys(kind_of(r, self.journal.context, False) for r in aside if not is_harmless(r))
            ),
            optional=entry.optional and entry.effect == "read",
            reveals=not target.keys and any(_only_reveals(entry, after) for after in following),
            keep_focus=entry.keep_focus and not any(_saves(entry, after) for after in following),
            pace=entry.pace,
        )

    def _act(self, index: int, entry: Acted) -> Act:
        identity, context = self._identity, self.describer.context_at(entry)
        if identity.wrote:  # such steps must also work before the write, so they know only the record's keys
            context = context.only(identity.submitted)
        example = self.describer.example(entry, context=context)
        earlier = self.task[index - 1] if index else None
        target = self.describer.target(entry, context)
        later = self.task[index + 1] if index + 1 < len(self.task) else None
        assert target is not None
        target = for_any_choice(target, entry, earlier, later, context)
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
                "listed": self.describer.listed_result(entry),
                "turns": self.kinds(self.route.turns.get(entry, [])),
            }
        )
        if key := key_typed_before(step.target, entry, earlier):
            self.cautions.append(f"Step {index + 1} always picks {step.target}, whatever {key} is typed.")
        if step.point:
            self.cautions.append(
                f"Step {index + 1} clicks a position in {step.target}. "
                "Only its size is checked, not what is drawn there."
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
            elif now and now.value and earlier.verb == "fill" and not earlier.keep_focus:
                self.cautions.append(
                    f"The app changed what step {number} typed, so that field is not checked."
                )
        return tuple(held)


def _address(request: Request) -> str:
    """A plain background GET's address, without the time stamp that keeps it from being cached."""
    return (
        re.sub(r"\d{10,}|0\.\d{6,}", "", request.url)
        if is_harmless(request) and not request.navigation
        else ""
    )


def _polls(journal: Journal) -> set[str]:
    """What the page asks for again and again, whatever is done. No step waits for that."""
    acts = (entry for entry in journal.entries if isinstance(entry, Acted))
    counts = (Counter(map(_address, entry.requests)) for entry in acts)
    return {address for count in counts for address, times in count.items() if address and times > 2}


def _saves(fill: Acted, following: Taught) -> bool:
    """Whether the next step is the form's own write, before which a formatter must have had its turn."""
    writes = isinstance(following, Acted) and following.effect == "write" and following.verb == "click"
    return writes and following.node is not None and same_element(following.node, fill.screen) is not None


def _only_reveals(entry: Acted, following: Taught) -> bool:
    """Whether the action did no more than open the menu that holds the next control."""
    if entry.verb not in ("click", "hover") or entry.requests or entry.dialogs or entry.effect == "write":
        return False
    if not isinstance(following, Acted) or entry.point or following.node.role == WHOLE_PAGE:
        return False
    if entry.node.role == "option" or entry.node.row:
        return False
    if entry.verb == "click" and (following.verb in ENTERING or following.effect == "write"):
        return False  # "New" also empties a form that is open already

    def marks(node: Node) -> object:
        return node.role, node.name, *(node.attrs.get(key) for key in ("href", "name", "id"))

    fields = (node for node in entry.screen.nodes if node.value is not None)
    changed_a_field = any((same_element(node, entry.after) or node).value != node.value for node in fields)
    return not changed_a_field and marks(following.node) not in map(marks, entry.screen.nodes)
