"""For each write: what its request must carry, what confirms it, and how it can be read back."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from byrote.capability.bindings import as_text
from byrote.capability.steps import Act, Fact, ReadBack
from byrote.errors import Stop
from byrote.guard.kinds import kind_of
from byrote.locate.describe import describe
from byrote.locate.example import Example
from byrote.locate.find import find
from byrote.locate.shown import Shown
from byrote.locate.target import Found, Target
from byrote.locate.template import ANY, Binding, Context, escape, hole, names_in
from byrote.screen.labels import is_labelled_value
from byrote.screen.messages import REFUSAL, SUCCESS, is_prose, is_styled_as_message
from byrote.screen.model import Node
from byrote.screen.request import Request
from byrote.screen.tree import Screen
from byrote.screen.words import has_digit, has_letter, meaning
from byrote.teach.compile import Compiler
from byrote.teach.journal import Acted, Reading

_MOST_TRIED = 4  # read-backs; each is tried against the app


class WriteCompiler:
    def __init__(self, compiler: Compiler, index: int) -> None:
        self._compiler = compiler
        self._index = index
        self._context = compiler.journal.context
        task = compiler.task
        entry = task[index]
        assert isinstance(entry, Acted)
        self._entry = entry
        writes = [i for i, e in enumerate(task) if isinstance(e, Acted) and e.effect == "write"]
        self._start = max((i + 1 for i in writes if i < index), default=0)
        self._end = min((i for i in writes if i > index), default=len(task))
        self._first_write = writes[0]
        numbered = list(enumerate(task))[self._start : index + 1]
        self._entries = [(i, e) for i, e in numbered if isinstance(e, Acted) and self._is_written(e)]

    def _is_written(self, entry: Acted) -> bool:
        """Whether this enters one of the write's values, as against choosing its record."""
        names = set(names_in(entry.value or ""))
        if entry.verb not in ("fill", "select", "upload") or self._compiler.journal.uses_secret(entry):
            return False
        on_its_page = entry.node.page.document.id == self._entry.node.page.document.id
        return names.isdisjoint(self._compiler.selectors) and (bool(names) or on_its_page)

    def step(self) -> Act:
        step = self._compiler.steps[self._index]
        assert isinstance(step, Act)
        writes = tuple(kind_of(r, self._keyed(), False, self._carried(r)) for r in self._entry.writes)
        return step.model_copy(update={"writes": writes, "then": self._confirmation()})

    def knows_its_record(self, step: Act) -> bool:
        compiler = self._compiler
        chained = any(
            s.target and s.target.keys and not s.target.hit for s in compiler.steps[: self._index + 1]
        )
        carried = any(hole(name) in kind for kind in step.writes for name in compiler.selectors)
        return not compiler.selectors or bool(
            step.given or chained or carried or names_in(compiler.journal.url)
        )

    def _keyed(self) -> Context:
        return self._context.only(self._compiler.selectors)

    def _carried(self, request: Request) -> dict[str, str]:
        """The request's fields that hold inputs. Short values match by chance, so those need more."""
        typed = {e.node.attrs.get("name"): e.value or "" for _, e in self._entries if e.verb == "fill"}
        names = [name for _, e in self._entries if e.verb == "fill" for name in names_in(e.value or "")]
        carried = {}
        for field, value in request.fields():
            if names_in(template := typed.get(field, "")) and self._context.matches(template, value):
                carried[field] = template
                continue
            for name in (*self._compiler.selectors, *names):
                binding = self._context.values[name]
                named_alike = meaning(field) & meaning(name)
                is_own = name in self._compiler.selectors and len(binding.text) > 3
                if field and binding.means(value) and (named_alike or is_own) and field not in typed:
                    carried[field] = hole(name)
        return carried

    def _example(self, context: Context) -> Example:
        describer = self._compiler.describer
        return Example(context, True, describer.record_words, describer.journal.hints)

    def _confirmation(self) -> tuple[Shown, ...]:
        entry, example = self._entry, self._example(self._keyed())
        seen = {text for e in self._compiler.task[: self._index + 1] for text in e.screen.texts}
        fresh = [node for node in entry.after.nodes if node.name not in seen and is_prose(node)]
        messages = [
            node
            for node in fresh
            if len(node.name) < 200 and not REFUSAL.search(node.name)
            if is_styled_as_message(node) or (SUCCESS.search(node.name) and not is_labelled_value(node))
        ]
        messages.sort(key=lambda node: (not SUCCESS.search(node.name), not is_styled_as_message(node)))
        landmarks = [
            node
            for node in entry.after.nodes
            if node.role in ("button", "heading", "columnheader") and node.name not in entry.screen.texts
            if not example.varies(node.name)
        ]
        for node in (*messages, *landmarks):
            if meaning(text := example.wording(node.name)) - meaning(" ".join(names_in(text))):
                return (Shown(text=text, frame=node.page.document.frame),)
        return ()

    @property
    def _written(self) -> list[str]:
        return [e.value for _, e in self._entries if e.value and (names_in(e.value) or has_letter(e.value))]

    def from_outputs(self, name: str, outputs: dict[str, Any]) -> ReadBack | None:
        """A read-back by another capability, from what that returns now that the write is made."""
        shows = [
            Fact(text=template, output=output)
            for output, value in outputs.items()
            for template in self._written
            if not isinstance(value, list) and self._context.matches(template, as_text(value))
        ]
        rows = (row for value in outputs.values() if isinstance(value, list) for row in value)
        entries = (self._entry_patterns({h: as_text(cell) for h, cell in row.items()}) for row in rows)
        adds = max(entries, key=len, default={})
        return ReadBack(capability=name, shows=tuple(shows), adds=adds) if shows or adds else None

    def read_backs(self) -> list[ReadBack]:
        """Ways to see the write from a fresh start, likeliest first."""
        task, found = self._compiler.task, []
        for position in reversed(range(self._index, self._end)):
            entry = task[position]
            if isinstance(entry, Reading):
                continue
            shows, adds, anchor = self._evidence(entry.after)
            if anchor is None:
                continue
            given = tuple(
                shown
                for shown in self._compiler.given(
                    entry, anchor, shows[0].target if shows else None, entry.after
                )
                if set(names_in(shown.text)) <= set(self._compiler.selectors) and shown.where != "column"
            )
            for path in self._paths(position, entry.after, shows, adds):
                found.append(ReadBack(path=path, given=given, shows=shows, adds=adds))
        found.sort(key=lambda read_back: -len(read_back.shows) - len(read_back.adds))
        return found[:_MOST_TRIED]

    def _earlier_screens(self) -> list[tuple[int, Screen]]:
        """The screens before anything was entered for a write, each with the count of steps that reach it."""
        last = min([self._first_write, *(i for i, _ in self._entries)])
        return [(i, self._compiler.task[i].screen) for i in range(last + 1)]

    def _paths(
        self, position: int, screen: Screen, shows: tuple[Fact, ...], adds: dict[str, str]
    ) -> Iterator[tuple[int, ...]]:
        steps = self._compiler.steps

        def acts(numbers: range) -> list[int]:
            return [i + 1 for i in numbers if isinstance(steps[i], Act)]

        def asks_for_the_record(path: list[int]) -> bool:
            used = {name for number in path for name in steps[number - 1].names} | set(
                names_in(self._compiler.journal.url)
            )
            used |= {name for fact in shows if fact.target for name in fact.target.keys}
            loaded = not path or bool(
                getattr(steps[path[-1] - 1], "value", None) is None
                or getattr(steps[path[-1] - 1], "do", "") == "press"
            )
            return set(self._compiler.selectors[:1]) <= used and loaded

        for count, earlier in self._earlier_screens():
            if self._is_same_page(earlier, screen, shows, adds) and asks_for_the_record(
                path := acts(range(count))
            ):
                yield tuple(path)
                break
        for join in reversed(range(self._index + 1, position + 1)):
            step = steps[join]
            for count, earlier in self._earlier_screens() if isinstance(step, Act) else ():
                found = find(step.target, earlier, self._context) if step.target else None
                path = acts(range(count)) + acts(range(join, position + 1))
                if isinstance(found, Found) and found.exact and asks_for_the_record(path):
                    yield tuple(path)
                    return

    def _is_same_page(
        self, earlier: Screen, later: Screen, shows: tuple[Fact, ...], adds: dict[str, str]
    ) -> bool:
        if not all(
            fact.target and isinstance(find(fact.target, earlier, self._context), Found) for fact in shows
        ):
            return False
        if adds and "" not in adds:
            return any(adds.keys() <= set(table.headings) for page in earlier.pages for table in page.tables)
        urls = [[page.document.url.partition("#")[0] for page in screen.pages] for screen in (earlier, later)]
        return bool(shows) or urls[0] == urls[1]

    def _evidence(self, screen: Screen) -> tuple[tuple[Fact, ...], dict[str, str], Node | None]:
        """Where a screen shows what was written: as the record's own values, or as a new entry."""
        shows: dict[str, Fact] = {}
        anchor = None
        nodes = sorted(screen.nodes[:5000], key=lambda node: node.value is not None)
        typed_into = {(e.node.page.document.id, e.node.handle) for _, e in self._entries}
        for template in self._written:
            names = meaning(" ".join(e.node.name for _, e in self._entries if e.value == template))
            matching = [n for n in nodes if n.text and self._context.matches(template, n.text)]
            matching.sort(key=lambda n: not meaning(_caption(n)) & (names | meaning(template)))
            for node in matching:
                own = (node.page.document.id, node.handle) not in typed_into
                if own and (target := self._lasting_place(node, screen, self._keyed())):
                    shows[template], anchor = Fact(text=template, target=target), anchor or node
                    break
        adds: dict[str, str] = {}
        for row in (row for page in screen.pages for table in page.tables for row in table.rows[:500]):
            cells = {
                h: cell.name for h, cell in zip(row.table.headings, row.cells, strict=False) if cell and h
            }
            patterns = self._entry_patterns(cells, skip=list(shows))
            if len(patterns) > len(adds):
                adds, anchor = patterns, anchor or next(filter(None, row.cells))
        for template in (t for t in self._written if t not in shows and not adds and names_in(t)):
            prose = (
                n for n in nodes if is_prose(n) and not is_labelled_value(n) and not is_styled_as_message(n)
            )
            if note := next(
                (n for n in prose if len(n.name) > 3 and self._context.matches(template, n.name)), None
            ):
                adds, anchor = {"": template}, anchor or note
        if not shows and not adds:
            return self._changed_state(screen)
        return tuple(shows.values()), adds, anchor

    def _entry_patterns(self, cells: dict[str, str], skip: list[str] | None = None) -> dict[str, str]:
        """The cells of a row that show written inputs. A row that shows only a choice could be any row."""
        names = [
            name for template in self._written if template not in (skip or ()) for name in names_in(template)
        ]
        typed = {name for _, e in self._entries if e.verb != "select" for name in names_in(e.value or "")}
        example = self._example(self._context.only(name for name in names if name in typed))
        patterns = {}
        for heading, text in cells.items():
            pattern = example.key_pattern(text)
            if pattern and ANY not in pattern.removeprefix(ANY + " ").removesuffix(" " + ANY):
                patterns[heading] = pattern
        choices = [e.value for _, e in self._entries if e.verb == "select" and e.value] if patterns else []
        for heading, text in cells.items():
            if choice := next((each for each in choices if self._context.matches(each, text)), None):
                patterns.setdefault(heading, choice)
        return patterns

    def _lasting_place(self, node: Node, screen: Screen, context: Context) -> Target | None:
        """A value's place in the record: under a label, or in a row that was there before the write."""
        if not (node.value is not None or node is node.cell or is_labelled_value(node)):
            return None
        with suppress(Stop):
            example = self._example(context)
            example.searched = self._compiler.selectors[0] if self._compiler.selectors else None
            target = describe(node, screen, example, "")
            earlier = (find(target, each, self._context) for _, each in self._earlier_screens())
            if not target.in_row or (not target.hit and any(isinstance(found, Found) for found in earlier)):
                return target
        return None

    def _changed_state(self, screen: Screen) -> tuple[tuple[Fact, ...], dict[str, str], Node | None]:
        """For a write that enters nothing, such as a freeze: a word in the record that has changed."""
        before = {(_caption(n), n.text) for _, earlier in self._earlier_screens() for n in earlier.nodes}
        for node in screen.nodes[:2000]:
            if node.value is None and has_letter(node.name) and not has_digit(node.name) and _caption(node):
                is_new = (_caption(node), node.name) not in before
                is_state = meaning(_caption(node)) & {"statu", "state"}
                target = self._lasting_place(node, screen, self._context) if is_new or is_state else None
                for _, earlier in self._earlier_screens() if target else ():
                    found = find(target, earlier, self._context) if target else None
                    if isinstance(found, Found) and not Binding.of(node.name).means(found.node.text):
                        return (Fact(text=escape(node.name), target=target),), {}, node
        return (), {}, None


def _caption(node: Node) -> str:
    if node.row and node is node.cell:
        return node.row.table.headings[node.column] if node.column < len(node.row.table.headings) else ""
    return node.name if node.value is not None else node.label
