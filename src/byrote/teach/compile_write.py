"""For each write: what its request must carry, and what confirms it."""

import re
from typing import Any

from byrote.capability.steps import ENTERING, Act, ReadBack
from byrote.guard.kinds import IN_ADDRESS, kind_of, values_in
from byrote.locate.links import TOKEN_NAME
from byrote.locate.shown import Shown, where_shown
from byrote.locate.template import ANY, hole, names_in
from byrote.replay.confirmation import is_complaint
from byrote.screen.labels import is_labelled_value
from byrote.screen.messages import REFUSAL, SUCCESS, is_styled_as_message, news
from byrote.screen.model import Node
from byrote.screen.request import Request
from byrote.screen.words import COMMITS, has_digit, meaning, says
from byrote.teach.compile import Compiler
from byrote.teach.compile_read_back import ReadBackFinder, example_of
from byrote.teach.journal import Acted, Taught, is_write
from byrote.teach.unsaved import awaits_saving

_ASKS = re.compile(r"\b(confirm\w*|(p?re)view|verify|check|sure|yes)\b", re.I)
_DONE = re.compile(r"\b(saved|created|added|posted|updated|deleted|recorded|stored|success\w*)\b", re.I)
_ID_NAME = re.compile(r"(id|no|nr|num|number|key|pk)\]?$", re.I)


class WriteCompiler:
    def __init__(self, compiler: Compiler, index: int) -> None:
        self._compiler = compiler
        self._index = index
        self._context = compiler.journal.context
        self._keyed = self._context.only(compiler.selectors)
        self._example = example_of(compiler, self._context.only(compiler.journal.inputs))
        task, entry = compiler.task, compiler.task[index]
        assert isinstance(entry, Acted)
        self._entry = entry
        self._confirmed_by = _confirming_write(task, index)
        self.is_a_preliminary = _is_a_preliminary(task, index)
        writes = [(i, e) for i, e in enumerate(task[: index + 1]) if is_write(e)]
        start = max((i + 1 for i, _ in writes[:-1] if not _is_a_preliminary(task, i)), default=0)
        self._forms = {e.node.page.document.id for i, e in writes if i >= start and e.node}
        numbered = list(enumerate(task))[start : index + 1]
        self._entries = [(i, e) for i, e in numbered if isinstance(e, Acted) and self._is_written(e)]
        self._finder = ReadBackFinder(compiler, index, self._entries)

    def _is_written(self, entry: Acted) -> bool:
        """Whether this enters one of the write's values, as against choosing its record."""
        names = set(names_in(entry.value or ""))
        if entry.verb not in ("fill", "select", "upload") or self._compiler.journal.uses_secret(entry):
            return False
        on_its_form = entry.node.page.document.id in self._forms
        return names.isdisjoint(self._compiler.selectors) and (bool(names) or on_its_form)

    def step(self) -> Act:
        step = self._compiler.steps[self._index]
        assert isinstance(step, Act)
        writes = tuple(kind_of(r, self._keyed, False, self._carried(r)) for r in self._entry.writes)
        update = {"writes": writes, "then": self._confirmation(), "reviews": self.is_a_preliminary}
        return step.model_copy(update=update | {"given": (*step.given, *self._under_review(step))})

    def read_backs(self) -> list[ReadBack]:
        return [] if self.is_a_preliminary else self._finder.read_backs()

    def from_outputs(self, name: str, outputs: dict[str, Any]) -> ReadBack | None:
        return self._finder.from_outputs(name, outputs)

    def knows_its_record(self, step: Act) -> bool:
        compiler = self._compiler
        chained = any(
            s.target and s.target.keys and not s.target.hit for s in compiler.steps[: self._index + 1]
        )
        carried = any(hole(name) in kind for kind in step.writes for name in compiler.selectors)
        return not compiler.selectors or bool(
            step.given or chained or carried or names_in(compiler.journal.url)
        )

    def _under_review(self, step: Act) -> list[Shown]:
        """Where the page that commits shows the values that were entered on an earlier one."""
        page, example = self._entry.node.page, self._example
        checked = {name for shown in step.given for name in names_in(shown.text)}
        earlier = [e for _, e in self._entries if e.node.page.document.id != page.document.id]
        names = dict.fromkeys(n for e in earlier for n in names_in(e.value or "") if n not in checked)
        return [shown for name in names if (shown := where_shown(name, page, example, frozenset()))]

    def _carried(self, request: Request) -> dict[str, str]:
        """The request's fields that hold inputs, or the id of the open record."""
        typed = {e.node.attrs.get("name"): e.value or "" for _, e in self._entries if e.verb == "fill"}
        in_address = values_in(self._entry.node.page.document.url)
        # One that a person could edit may equal the key by chance, as a nickname does a login.
        editable = {n.attrs.get("name") for n in self._entry.node.page.controls if "readonly" not in n.attrs}
        step = self._compiler.steps[self._index]
        editable -= {shown.label for shown in step.given}
        editable -= {e.node.attrs.get("name") for e in self._entered_keys}
        carried = {}
        for field, value in request.fields():
            if field in typed:
                if names_in(typed[field]) and self._context.matches(typed[field], value):
                    carried[field] = typed[field]
            elif field in editable:
                continue
            elif field and (name := self._input_in(field, value)):
                carried[field] = hole(name)
            elif _ID_NAME.search(field) and not TOKEN_NAME.search(field) and has_digit(value):
                # 0 and 1 are in too many addresses by chance.
                carried |= {field: hole(IN_ADDRESS)} if value in in_address - {"0", "1"} else {}
        return carried

    @property
    def _entered_keys(self) -> list[Acted]:
        """Entries on the write's own form that the app was asked about, as for a dependent list."""
        return [
            entry
            for entry in self._compiler.task[: self._index]
            if isinstance(entry, Acted)
            and entry.verb in ("fill", "select")
            and entry.node.page.document.id in self._forms
            and set(names_in(entry.value or "")) & set(self._compiler.selectors)
        ]

    def _input_in(self, field: str, value: str) -> str | None:
        """Short values match by chance, so their field must be named like the input, or like an id."""
        selectors = self._compiler.selectors
        typed = [name for _, e in self._entries if e.verb == "fill" for name in names_in(e.value or "")]
        for name in (*selectors, *typed):
            binding = self._context.values[name]
            telling = name in selectors and len(binding.text) > (1 if _ID_NAME.search(field) else 3)
            if binding.means(value) and (telling or meaning(field) & meaning(name)):
                return name
        return None

    def _confirmation(self) -> tuple[Shown, ...]:
        """The sign of success, and then any warning that came with it, which is no cause for doubt."""
        if self._confirmed_by:
            return self._shown([self._confirmed_by.node])
        entry, task = self._entry, self._compiler.task[: self._index + 1]
        # An earlier write's message may come again, so only what stood before any write is ruled out.
        first = next(i for i, each in enumerate(task) if is_write(each))
        seen = {text for each in (*task[: first + 1], entry) for text in each.screen.texts}
        said = {
            n: self._example.wording(n.name) for n in news(entry.after, entry.screen) if len(n.name) < 200
        }
        warnings = [node for node, text in said.items() if is_complaint(node, text)]
        worded = [node for node, text in said.items() if REFUSAL.search(text) and node not in warnings]
        messages = [
            node
            for node in said
            if node.name not in seen and node not in (*warnings, *worded)
            if is_styled_as_message(node) or (SUCCESS.search(node.name) and not is_labelled_value(node))
        ]
        messages.sort(key=lambda node: (not SUCCESS.search(node.name), not is_styled_as_message(node)))
        landmarks = [
            node
            for node in entry.after.nodes
            if node.role in ("button", "heading", "columnheader") and node.name not in entry.screen.texts
            if not self._example.varies(node.name)
        ]
        sign = self._shown([*messages, *landmarks, *worded])[:1]
        return sign and sign + self._shown(warnings)

    def _shown(self, nodes: list[Node]) -> tuple[Shown, ...]:
        """Those that have words of their own, as any record's page would show them."""
        shown = []
        for node in nodes:
            text = self._example.wording(node.name)
            for name in set(names_in(text)) - set(self._compiler.selectors):
                text = text.replace(hole(name), ANY)  # an app may shorten or restyle what it echoes
            if meaning(text) - meaning(" ".join(names_in(text))):
                shown.append(Shown(text=text, frame=node.page.document.frame))
        return tuple(shown)


def _is_a_preliminary(task: list[Taught], index: int) -> bool:
    return bool(_confirming_write(task, index)) or awaits_saving(task, index)


def _confirming_write(task: list[Taught], index: int) -> Acted | None:
    """The write that follows, if this one only brought up the page that asks to confirm it."""
    entry = task[index]
    following = next((e for e in task[index + 1 :] if isinstance(e, Acted) and e.verb not in ENTERING), None)
    if not (isinstance(entry, Acted) and following and is_write(following)):
        return None
    said = " ".join(node.name for node in news(entry.after, entry.screen))
    only_proceeds = not says(entry.node.name, COMMITS) and _ASKS.search(f"{entry.node.name} {said}")
    is_new = following.node.name not in entry.screen.texts
    asks = only_proceeds or _ASKS.search(following.node.name)
    return following if is_new and asks and not _DONE.search(said) else None
