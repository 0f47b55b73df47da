"""Find ways to see a taught write in the record, from a fresh start."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from byrote.capability.bindings import as_text
from byrote.capability.steps import ENTERING, Act, Fact, ReadBack
from byrote.errors import Stop
from byrote.locate.describe import describe
from byrote.locate.example import Example
from byrote.locate.find import find
from byrote.locate.links import address
from byrote.locate.target import Found, Target
from byrote.locate.template import ANY, Binding, Context, escape, names_in
from byrote.screen.labels import is_labelled_value
from byrote.screen.messages import is_prose, is_styled_as_message
from byrote.screen.model import Node
from byrote.screen.tree import Screen
from byrote.screen.words import has_digit, has_letter, meaning, says
from byrote.session.entries import same_element
from byrote.teach.compile import Compiler
from byrote.teach.journal import Acted, Reading, is_write

_MOST_TRIED = 4  # each is tried against the app
_REMOVES = frozenset("delete del remove destroy erase purge löschen entfernen supprimer eliminar".split())


def example_of(compiler: Compiler, context: Context) -> Example:
    return Example(context, True, compiler.describer.record_words, compiler.journal.hints)


class ReadBackFinder:
    def __init__(self, compiler: Compiler, index: int, entries: list[tuple[int, Acted]]) -> None:
        """`index` is the write's place in the task, and `entries` are the steps that enter its values."""
        self._compiler = compiler
        self._index = index
        self._entries = entries
        self._context = compiler.journal.context
        self._keyed = self._context.only(compiler.selectors)
        self._written = [
            e.value for _, e in entries if e.value and (names_in(e.value) or has_letter(e.value))
        ]
        writes = [i for i, e in enumerate(compiler.task) if is_write(e)]
        self._end = min((i for i in writes if i > index), default=len(compiler.task))
        self._untouched = min([writes[0], *(i for i, _ in entries)])  # steps before anything is entered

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
        return [*found[:_MOST_TRIED], *self._by_its_form(), *self._by_its_absence()]

    def _acts(self, indexes: range) -> tuple[int, ...]:
        return tuple(i + 1 for i in indexes if isinstance(self._compiler.steps[i], Act))

    def _by_its_form(self) -> Iterator[ReadBack]:
        """A form that stays up once it has saved may show the same values when it is opened again."""
        steps, write = self._compiler.steps, self._compiler.task[self._index]
        assert isinstance(write, Acted)
        fields = [
            (i, e) for i, e in self._entries if e.value in self._written and e.verb in ("fill", "select")
        ]
        if (
            fields
            and fields[0][0] == self._untouched
            and all(same_element(e.node, write.after) for _, e in fields)
        ):
            shows = tuple(Fact(text=e.value or "", target=steps[i].target) for i, e in fields)
            yield ReadBack(
                path=self._acts(range(self._untouched)), given=steps[self._index].given, shows=shows
            )

    def _by_its_absence(self) -> Iterator[ReadBack]:
        """After a delete, the last step that picked the record finds none."""
        task, steps = self._compiler.task[: self._index + 1], self._compiler.steps[: self._untouched + 1]
        picking = [i for i, step in enumerate(steps) if step.target and step.target.keys]
        picking = picking or [i for i, step in enumerate(steps) if step.given][:1]
        if picking and any(isinstance(e, Acted) and says(e.node.name, _REMOVES) for e in task[picking[-1] :]):
            path = self._acts(range(picking[-1]))
            if max(path, default=0) == picking[-1]:
                yield ReadBack(path=path)

    def _earlier_screens(self) -> list[tuple[int, Screen]]:
        """The screens before anything was entered for a write, each with the count of steps that reach it."""
        return [(i, self._compiler.task[i].screen) for i in range(self._untouched + 1)]

    def _paths(
        self, position: int, screen: Screen, shows: tuple[Fact, ...], adds: dict[str, str]
    ) -> Iterator[tuple[int, ...]]:
        """By the steps that first led to that page, or by those and then the ones taught after the write."""
        for count, earlier in self._earlier_screens():
            path = self._acts(range(count))
            if self._is_same_page(earlier, screen, shows, adds) and self._opens_the_record(path, shows):
                yield path
                break
        for join in reversed(range(self._index + 1, position + 1)):
            step = self._compiler.steps[join]
            for count, earlier in self._earlier_screens() if isinstance(step, Act) else ():
                found = find(step.target, earlier, self._context) if step.target else None
                path = self._acts(range(count)) + self._acts(range(join, position + 1))
                if isinstance(found, Found) and found.exact and self._opens_the_record(path, shows):
                    yield path
                    return

    def _opens_the_record(self, path: tuple[int, ...], shows: tuple[Fact, ...]) -> bool:
        """A key that the task searched for must be searched for: the full list may show only a part."""
        compiler = self._compiler
        steps = [compiler.steps[number - 1] for number in path]
        if steps and isinstance(last := steps[-1], Act) and last.do in ENTERING and not last.sends:
            return False
        used = {*names_in(compiler.journal.url), *(name for step in steps for name in step.names)}
        before = compiler.steps[: self._untouched]
        typed = {name for step in before if isinstance(step, Act) for name in names_in(step.value or "")}
        used |= {name for fact in shows if fact.target for name in fact.target.keys} - typed
        return set(compiler.selectors[:1]) <= used

    def _is_same_page(
        self, earlier: Screen, later: Screen, shows: tuple[Fact, ...], adds: dict[str, str]
    ) -> bool:
        if not all(
            fact.target and isinstance(find(fact.target, earlier, self._context), Found) for fact in shows
        ):
            return False
        if adds and "" not in adds:
            return any(adds.keys() <= set(table.headings) for page in earlier.pages for table in page.tables)
        return bool(shows) or _address_parts(earlier) <= _address_parts(later)

    def _evidence(self, screen: Screen) -> tuple[tuple[Fact, ...], dict[str, str], Node | None]:
        """Where a screen shows what was written: as the record's own values, or as a new entry."""
        shows = {t: found for t in self._written if (found := self._fact(t, screen))}
        adds, entry = self._new_row(screen, list(shows)) or self._new_note(screen, list(shows)) or ({}, None)
        if not shows and not adds:
            return self._changed_state(screen)
        anchor = next((node for _, node in shows.values()), entry)
        return tuple(fact for fact, _ in shows.values()), adds, anchor

    def _fact(self, template: str, screen: Screen) -> tuple[Fact, Node] | None:
        typed_into = {(e.node.page.document.id, e.node.handle) for _, e in self._entries}
        names = meaning(" ".join([template, *(e.node.name for _, e in self._entries if e.value == template)]))
        matching = [
            node
            for node in screen.nodes[:5000]
            if node.text and self._context.matches(template, node.text)
            if (node.page.document.id, node.handle) not in typed_into
        ]
        matching.sort(key=lambda node: (not meaning(_caption(node)) & names, node.value is not None))
        for node in matching:
            if target := self._lasting_place(node, screen, self._keyed):
                return Fact(text=template, target=target), node
        return None

    def _new_row(self, screen: Screen, shown: list[str]) -> tuple[dict[str, str], Node] | None:
        found = []
        for row in (row for page in screen.pages for table in page.tables for row in table.rows[:500]):
            cells = {
                h: cell.name for h, cell in zip(row.table.headings, row.cells, strict=False) if cell and h
            }
            if patterns := self._entry_patterns(cells, skip=shown):
                found.append((patterns, next(filter(None, row.cells))))
        return max(found, key=lambda each: len(each[0]), default=None)

    def _new_note(self, screen: Screen, shown: list[str]) -> tuple[dict[str, str], Node] | None:
        notes = [
            n for n in screen.nodes[:5000] if is_prose(n) and len(n.name) > 3 and not is_labelled_value(n)
        ]
        for template in (t for t in self._written if t not in shown and names_in(t)):
            for node in notes:
                if not is_styled_as_message(node) and self._context.matches(template, node.name):
                    return {"": template}, node
        return None

    def _entry_patterns(self, cells: dict[str, str], skip: list[str] | None = None) -> dict[str, str]:
        """The cells of a row that show written inputs. A row that shows only a choice could be any row."""
        names = [
            name for template in self._written if template not in (skip or ()) for name in names_in(template)
        ]
        typed = {name for _, e in self._entries if e.verb != "select" for name in names_in(e.value or "")}
        example = example_of(self._compiler, self._context.only(name for name in names if name in typed))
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
            example = example_of(self._compiler, context)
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


def _address_parts(screen: Screen) -> set[object]:
    """A page that is shown again after a write may have gained a parameter, such as `saved=1`."""
    addresses = [address(page.document.url, "", "") for page in screen.pages]
    return {part for each in addresses for part in (each.path, *each.query)}
