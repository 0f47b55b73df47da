"""Describe a journal's entries so that nothing in them depends on the example record."""

from functools import cached_property

from byrote.capability.formats import Formats
from byrote.capability.steps import ENTERING
from byrote.locate.describe import describe
from byrote.locate.describe_row import marks_for
from byrote.locate.example import Example
from byrote.locate.items import entry_around
from byrote.locate.links import address, shape_of
from byrote.locate.target import Target
from byrote.locate.template import Context, has_token, hole, names_in
from byrote.screen.labels import is_label, is_labelled_value
from byrote.screen.model import Node
from byrote.screen.tree import Screen
from byrote.screen.words import COMMITS, SEARCHES, has_digit, is_verb, meaning, words
from byrote.teach.journal import Acted, Journal, Reading, Taught, is_result
from byrote.teach.reading import table_at, wording_around

_SMALL_WORDS = frozenset("the and for from with has was not you your are this that yes all new".split())


class Describer:
    def __init__(self, journal: Journal, formats: Formats, route: list[Taught] | None = None) -> None:
        """`route` is the entries that count, sign-in included; by default, all of them."""
        self.journal = journal
        self.formats = formats
        self.route = route or [entry for entry in journal.entries if isinstance(entry, Acted | Reading)]
        typed = {name for entry in self.route for name in self.entered(entry)}
        self._passed_on = [e.name for e in self.route if isinstance(e, Reading) and e.name in typed]
        self.inputs = [*journal.inputs, *journal.called_outputs, *self._passed_on]

    def check(self, entry: Taught) -> str:
        """Describe an entry that is about to be added, so that the teacher hears at once if it cannot be."""
        self.route = [*self.route, entry]
        return str(self.target(entry) or "the downloaded file")

    def sign_in_length(self) -> int:
        """How many of the journal's entries it takes to sign in."""
        entries, end, typed = self.journal.entries, 0, False
        used_input = False
        for index, entry in enumerate(entries):
            if is_result(entry):
                break
            if not isinstance(entry, Acted):
                continue
            typed |= self.journal.uses_secret(entry)
            used_input |= any(name in self.inputs for name in names_in(entry.value or ""))
            posts_itself = typed and entry.requests and entry.node.name not in entry.after.texts  # a code box
            submits = entry.verb in ("click", "press") or entry.navigated or posts_itself
            if submits and (entry.requests or not entry.screen.texts <= entry.after.texts):
                if used_input and not typed and (end or not entry.node.form or len(entries) - index < 2):
                    break
                end, typed, used_input = index + 1 if typed else end, False, False
        return end

    def entered(self, entry: Taught) -> tuple[str, ...]:
        if isinstance(entry, Acted) and entry.verb in (*ENTERING, "navigate"):
            return names_in(entry.value or "")
        return ()

    def context_at(self, entry: Taught) -> Context:
        """The inputs that a node here may show. A short value yet to be typed is a coincidence."""
        index = self.route.index(entry)
        earlier = {name for each in self.route[:index] for name in self.entered(each)}
        later = {name for each in self.route[index:] for name in self.entered(each)} - earlier
        values = self.journal.context.values

        def counts(name: str) -> bool:
            if name in self._passed_on:  # an output that is typed later picks rows from then on
                return name in earlier
            distinctive = has_digit(values[name].text) and len(values[name].text) > 3
            is_data = self._type(name) in ("money", "decimal", "boolean", "file")
            return (name not in later or (distinctive and not is_data)) and self._type(name) != "boolean"

        return self.journal.context.only(name for name in self.inputs if name in values and counts(name))

    def _type(self, name: str) -> str:
        return (self.journal.inputs.get(name) or self.journal.called_outputs[name]).type

    @cached_property
    def first_use(self) -> int:
        """The index of the first entry after which the screen may be about one record."""
        if names_in(self.journal.url):
            return -1
        for index, entry in enumerate(self.route):
            if index < self.sign_in_length() or not isinstance(entry, Acted):
                continue
            if any(name in self.inputs for name in self.entered(entry)) or self._is_keyed(entry):
                return index
        return len(self.route)

    def _is_keyed(self, entry: Acted) -> bool:
        near = entry_around(entry.node)
        texts = [f"{each.name} {each.attrs.get('href', '')}" for each in near]
        return any(
            has_token(text, value) for value in self.context_at(entry).values.values() for text in texts
        )

    @cached_property
    def _furniture(self) -> set[tuple[str, str, str | None]]:
        """Nodes that were there before any record was asked for."""
        screens = [entry.screen for entry in self.route[: self.first_use + 1]]
        return {
            (n.role, n.name, n.attrs.get("href")) for screen in screens for n in screen.nodes if not n.row
        }

    def is_about_record(self, node: Node) -> bool:
        return (node.role, node.name, node.attrs.get("href")) not in self._furniture

    @cached_property
    def record_words(self) -> frozenset[str]:
        """Words that were seen as some record's values."""
        screens: list[Screen] = []
        for entry in self.route[max(0, self.first_use) :]:
            screens += [entry.screen, entry.after] if isinstance(entry, Acted) else [entry.screen]
        keys = [
            self.journal.context.values[name] for name in self.inputs if name in self.journal.context.values
        ]
        texts = [key.text for key in keys]
        wording = [name for _, name, _ in self._furniture]
        for page in dict.fromkeys(page for screen in screens for page in screen.pages):
            for table in page.tables:
                for row in table.rows[:200]:
                    cells = [cell.name for cell in row.cells if cell]
                    if len(table.rows) == 1 or any(has_token(text, key) for key in keys for text in cells):
                        texts += [text for text in cells if not is_verb(text)]
                wording += table.headings
            for node in page.nodes[:5000]:
                if node.role == "textbox" and not node.row:
                    texts.append(node.text)
                elif node.value is None and not node.row and is_labelled_value(node):
                    texts.append(node.name)
                if is_label(node) or node.role == "button" or node.value is not None:
                    wording.append(node.name)
        texts += [
            entry.value for entry in self.route if isinstance(entry, Reading) and isinstance(entry.value, str)
        ]
        texts += self._opened_names()
        found = {word for text in texts for word in words(text) if len(word) > 2 and not word.isdecimal()}
        found -= {word for text in wording for word in words(text)}
        return frozenset(found - _SMALL_WORDS - COMMITS - SEARCHES)

    def _opened_names(self) -> list[str]:
        """The names of links to one record that a search led to. Such a link is named after its record."""
        clicks = (
            e for e in self.route if isinstance(e, Acted) and e.node.role == "link" and self.searched(e)
        )
        return [
            entry.node.name
            for entry in clicks
            if self.is_about_record(entry.node)
            and has_digit(entry.node.attrs.get("href", "").rstrip("/").rpartition("/")[2])
            and not is_verb(entry.node.name)
            and self._names_next_page(entry)
            and not any(n.role == "link" and n.name == entry.node.name for n in entry.after.nodes)
        ]

    def _names_next_page(self, entry: Acted) -> bool:
        """A short name must stand there whole, and not be a tab's. A long one may be reworded."""
        name, texts = entry.node.name, (*entry.after.texts, entry.after.title)
        own = meaning(name)
        if len(own) > 3:
            return any(len(own & meaning(text)) * 2 > len(own) for text in texts if len(text) < 300)
        is_a_tab = own & (meaning(entry.node.attrs.get("href", "")) | self.journal.hints)
        return not is_a_tab and any(name in text for text in texts)

    def searched(self, entry: Taught) -> str | None:
        """The input whose search led straight to this entry's screen."""
        submits = 0
        for earlier in reversed(self.route[: self.route.index(entry)]):
            if isinstance(earlier, Acted):
                names = [name for name in self.entered(earlier) if name in self.inputs]
                if names and earlier.verb == "fill":
                    return names[0] if submits or earlier.keep_focus or earlier.requests else None
                submits += earlier.verb in ("click", "press", "navigate")
                if submits > 1 or earlier.effect == "write":
                    break
        return None

    def listed_result(self, entry: Acted) -> Target | None:
        """For a search that went straight to its record: the link to such a page, in a list of results."""
        following = self.route[self.route.index(entry) + 1 :][:1]
        landing = [r for r in entry.requests if r.navigation and r.redirected and r.method == "GET"]
        name = self.searched(following[0]) if following and landing else None
        if name is None or entry.effect == "write":
            return None
        context = self.journal.context.only([name])
        link = shape_of(address(landing[-1].url, "", context.base_url), context, has_digit)
        if names_in(link):
            return Target(role="link", link=link)
        return Target(role="link", link=link, row={"": hole(name)}) if "*" in link else None

    def example(self, entry: Taught, node: Node | None = None, context: Context | None = None) -> Example:
        node = node or entry.node
        after_first_use = self.route.index(entry) > self.first_use or (
            node is not None and node.row is not None
        )
        return Example(
            context or self.context_at(entry),
            about_record=after_first_use and (node is None or self.is_about_record(node)),
            record_words=self.record_words,
            record_names=frozenset(self._opened_names()),
            hints=self.journal.hints | meaning(f"{entry.intent or ''} {getattr(entry, 'name', '')}"),
            searched=self.searched(entry),
            key_columns=entry.key_columns,
        )

    def target(self, entry: Taught, context: Context | None = None) -> Target | None:
        node, example = entry.node, self.example(entry, context=context)
        if node is None:
            return None
        if isinstance(entry, Acted):
            return describe(node, entry.screen, example)
        if entry.output.type != "table":
            return describe(node, entry.screen, example, wording_around(entry, example)[0])
        table, headings = table_at(node), list(entry.output.columns)
        twins = [
            other for other in node.page.tables if other is not table and set(headings) <= set(other.headings)
        ]
        return Target(
            role="table",
            frame=node.page.document.frame,
            column_marks=marks_for(table, headings, example.context.base_url),
            unlike=tuple(heading for heading in table.headings if heading and heading not in headings),
            section=example.wording(table.section) if twins else None,
            needs=("section",) if twins else (),
        )
